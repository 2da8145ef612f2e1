#include "campaign/finds.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/tunables.h"
#include "campaign/fixup.h"

#define AUTO_ENTRY CLEANUP(entry_free) struct entry

/* Writes the smallest input so far, its report, and last its row. The store must be locked. */
static bool write_entry(struct job *job, struct entry *entry, const struct buffer *input,
                        const struct seed *seed, struct error *error)
{
    entry_measure(entry, input, seed ? &seed->bytes : NULL);
    AUTO_BUFFER report = {0};
    job->observer->describe(&report, &job->settings, entry);
    if (!store_save_file(&job->store, entry, ENTRY_MINIMIZED, input, error) ||
        !store_save_file(&job->store, entry, ENTRY_REPORT, &report, error))
        return false;
    store_begin(&job->store);
    entry_write(entry, &job->store.database);
    return true;
}

static struct tally *save_new(struct worker *worker, struct entry *entry,
                              const struct specimen *specimen, struct error *error)
{
    struct job *job = worker->job;
    const struct seed *seed = specimen->seed;
    snprintf(entry->extension, sizeof entry->extension, "%s", specimen->input.extension);
    snprintf(entry->seed, sizeof entry->seed, "%s", seed ? seed->record.digest : "");
    snprintf(entry->build, sizeof entry->build, "%s", job->subject.digest);
    entry->source = text_copy(specimen->source);
    entry->found_after = ledger_progress(&job->ledger).seconds;
    /* Only crashes are minimized: each try at anything else would cost a whole limit. */
    entry->minimized = entry->finding.identity.class != FINDING_CRASH;
    AUTO_BUFFER input = {0};
    buffer_assign(&input, specimen->input.data, specimen->input.size);
    if (!store_save_file(&job->store, entry, ENTRY_ORIGINAL, &input, error) ||
        !write_entry(job, entry, &input, seed, error))
        return NULL;

    struct tally *tally = ledger_add(&job->ledger, &entry->finding);
    *LIST_APPEND(&worker->work.hits) = tally;
    ledger_settle(&job->ledger, &worker->work);
    if (!ledger_commit(&job->ledger, error))
        return NULL;
    worker->new_bugs += entry->finding.identity.class == FINDING_CRASH;
    job->observer->announce(job->observer->context, entry);
    if (!entry->minimized)
        ledger_defer(&job->ledger, entry);
    return tally;
}

/* A new build moves a bug and so changes its id. By its signature it keeps its old entry. */
static struct tally *find_carried(struct job *job, const struct finding *finding)
{
    LIST_EACH (old, &job->record.entries) {
        if (!finding->signature || !old->finding.signature ||
            strcmp(finding->signature, old->finding.signature) != 0 ||
            !strcmp(old->build, job->subject.digest))
            continue;
        struct tally *tally = ledger_find(&job->ledger, old->finding.identity.id);
        ledger_alias(&job->ledger, finding->identity.id, tally);
        return tally;
    }
    return NULL;
}

/* Counts a hit of a confirmed finding, which another worker may have saved meanwhile. */
static struct tally *count_confirmed(struct worker *worker, struct entry *entry,
                                     const struct specimen *specimen, struct error *error)
{
    struct ledger *ledger = &worker->job->ledger;
    ledger_lock_store(ledger);
    struct tally *tally = ledger_find(ledger, entry->finding.identity.id);
    if (!tally)
        tally = find_carried(worker->job, &entry->finding);
    if (tally)
        *LIST_APPEND(&worker->work.hits) = tally;
    else
        tally = save_new(worker, entry, specimen, error);
    ledger_unlock_store(ledger);
    return tally;
}

/* A hang is stopped at many places within its loop, and each is worth confirming only once. */
static void learn_alias(struct worker *worker, struct place *place, const struct identity *seen,
                        struct tally *tally)
{
    place->agreements = place->candidate == tally ? place->agreements + 1 : 1;
    place->candidate = tally;
    if (seen->class == tally->identity.class &&
        (seen->class != FINDING_CRASH || place->agreements >= ALIAS_AGREEMENTS))
        ledger_alias(&worker->job->ledger, seen->id, tally);
}

/* An overflow that changes only part of a return address or a frame pointer can crash anywhere,
 * with its callers lost. Such crashes count as the smashed stack's while they are rare beside it.
 * That depends on the order of finds, so it is only for the strategy whose runs do too. */
static bool count_as_stray(struct worker *worker, struct place *place)
{
    struct job *job = worker->job;
    struct tally *smash = place && job->plan.strategy == &strategy_auto
                              ? ledger_find_smash(&job->ledger, place->strays)
                              : NULL;
    if (smash) {
        place->strays++;
        *LIST_APPEND(&worker->work.hits) = smash;
    }
    return smash;
}

enum verdict finds_count(struct worker *worker, const struct specimen *specimen,
                         const struct identity *seen, struct error *error)
{
    struct place *place = seen ? worker_place(worker, seen) : NULL;
    if (place && place->tally) {
        *LIST_APPEND(&worker->work.hits) = place->tally;
        return VERDICT_FOUND;
    }
    if (place && place->always_strays && count_as_stray(worker, place))
        return VERDICT_FOUND;
    /* Against the clock, what keeps failing to be confirmed is tried ever more rarely. */
    if (place && !worker->job->exact && seen->class != FINDING_HANG &&
        place->misses & (place->misses - 1)) {
        place->misses++;
        return VERDICT_FINE;
    }
    AUTO_ENTRY entry = {0};
    enum verdict verdict =
        triage_confirm(worker->runner.triage, &specimen->input, seen, &entry.finding, error);
    if (verdict != VERDICT_FOUND) {
        if (place)
            place->misses++;
        return verdict;
    }
    const struct finding *finding = &entry.finding;
    if (finding->is_adrift && finding->identity.class == FINDING_CRASH &&
        count_as_stray(worker, place)) {
        /* The same id with a sure cause would be a second smashed stack. */
        place->always_strays = strcmp(finding->kind, "smashed-stack") != 0;
        return VERDICT_FOUND;
    }
    struct tally *tally = count_confirmed(worker, &entry, specimen, error);
    if (tally && place)
        learn_alias(worker, place, seen, tally);
    return tally ? VERDICT_FOUND : VERDICT_FAILED;
}

/* One slow crash must not take all of a short campaign. */
static double minimize_until(const struct job *job)
{
    double now = clock_now(), left = job->hard_end - now;
    double seconds = fmin(MINIMIZE_TIME, fmax(CLOSING_TIME, left * MINIMIZE_SHARE));
    return now + fmin(seconds, left - CLOSING_TIME / 4);
}

/* A few changed bytes of the seed tell more than a file of another length does. So if the bug stays
 * when the input is cut or filled up to the seed's length, that is the input to minimize. */
static enum verdict fit_to_seed(struct runner *runner, const struct input *seed,
                                const struct identity *bug, struct buffer *input,
                                struct error *error)
{
    AUTO_BUFFER fitted = {0};
    buffer_assign(&fitted, seed->data, seed->size);
    memcpy(fitted.data, input->data, LESSER(input->size, seed->size));
    struct input trial = {fitted.data, fitted.size, .extension = seed->extension};
    struct outcome outcome;
    enum verdict verdict =
        runner_try(runner, &trial, EXECUTOR_SPAWN, runner->options.seconds, &outcome, error);
    if (outcome.found && !strcmp(outcome.identity.id, bug->id))
        buffer_assign(input, fitted.data, fitted.size);
    return verdict_halts(verdict) ? verdict : VERDICT_FOUND;
}

static enum verdict minimize(struct worker *worker, struct entry *entry, struct error *error)
{
    struct job *job = worker->job;
    AUTO_FREE char *path = entry_path(entry, ENTRY_MINIMIZED);
    AUTO_BUFFER start = {0};
    if (!store_read_file(job->store.folder, path, &start, error)) {
        notice("%s", error->text); /* the user may have removed it; the campaign can go on */
        return VERDICT_FOUND;
    }

    double end = minimize_until(job);
    const struct seed *seed = seeds_find(&job->seeds, entry->seed);
    struct input goal = seed ? seed_input(seed) : (struct input){0};
    enum verdict verdict = VERDICT_FOUND;
    if (job->plan.strategy == &strategy_auto && seed && start.size && goal.size != start.size)
        verdict = fit_to_seed(&worker->runner, &goal, &entry->finding.identity, &start, error);
    if (verdict == VERDICT_FOUND && worker->runner.fixer && seed && goal.size == start.size)
        verdict = fixup_minimize(&worker->runner, &goal, &entry->finding.identity,
                                 (end - clock_now()) / 2, &start, error);

    struct input input = {start.data, start.size, .extension = entry->extension};
    AUTO_BUFFER result = {0};
    bool finished = true;
    /* Many tries hang. For a crash that is itself slow, triage turns to its long limit. */
    if (seed && seed->state == SEED_GOOD)
        worker->runner.options.seconds = job_short_limit(job, seed->cost);
    if (verdict == VERDICT_FOUND)
        verdict = triage_minimize(worker->runner.triage, &input, seed ? &goal : NULL,
                                  end - clock_now(), &entry->finding, &result, &finished, error);
    worker->runner.options = job_run_options(job);
    if (verdict_halts(verdict))
        return verdict;
    entry->minimized = finished;
    ledger_lock_store(&job->ledger);
    bool saved = write_entry(job, entry, result.data ? &result : &start, seed, error) &&
                 ledger_commit(&job->ledger, error);
    ledger_unlock_store(&job->ledger);
    return saved ? VERDICT_FOUND : VERDICT_FAILED;
}

enum verdict finds_minimize_next(struct worker *worker, struct error *error)
{
    struct job *job = worker->job;
    AUTO_ENTRY entry = {0};
    double start = clock_now();
    if (start > job->hard_end - CLOSING_TIME / 2 || !ledger_take(&job->ledger, &entry))
        return VERDICT_FINE;
    enum verdict verdict = minimize(worker, &entry, error);
    worker->minimizing_time += clock_now() - start;
    return verdict;
}

enum verdict finds_minimize_all(struct worker *worker, struct error *error)
{
    enum verdict verdict = VERDICT_FOUND;
    while (verdict == VERDICT_FOUND)
        verdict =
            *worker->job->options->stop ? VERDICT_CANCELLED : finds_minimize_next(worker, error);
    return verdict;
}
