#include "campaign/crashes.h"

#include <stdio.h>
#include <string.h>

#include "campaign/tunables.h"

bool finds_write(struct campaign *job, struct entry *entry, const struct buffer *input,
                 const struct seed *seed, struct error *error)
{
    entry_measure(entry, input, seed ? &seed->bytes : NULL);
    AUTO_BUFFER report = {0};
    job->listener->describe(&report, &job->settings, entry);
    if (!store_save_file(&job->store, entry, ENTRY_MINIMIZED, input, error) ||
        !store_save_file(&job->store, entry, ENTRY_REPORT, &report, error))
        return false;
    store_begin(&job->store);
    entry_write(entry, &job->store.database);
    return true;
}

static struct crash_record *save_new(struct worker *worker, struct entry *entry,
                                     const struct testcase *testcase, struct error *error)
{
    struct campaign *job = worker->job;
    const struct seed *seed = testcase->seed;
    snprintf(entry->extension, sizeof entry->extension, "%s", testcase->input.extension);
    snprintf(entry->seed, sizeof entry->seed, "%s", seed ? seed->record.digest : "");
    snprintf(entry->build, sizeof entry->build, "%s", job->programs.digest);
    entry->source = text_copy(testcase->source);
    entry->found_after = stats_progress(&job->stats).seconds;
    /* Only crashes are minimized: each try at anything else would cost a whole limit. */
    entry->minimized = entry->finding.identity.class != FINDING_CRASH;
    AUTO_BUFFER input = {0};
    buffer_assign(&input, testcase->input.data, testcase->input.size);
    if (!store_save_file(&job->store, entry, ENTRY_ORIGINAL, &input, error) ||
        !finds_write(job, entry, &input, seed, error))
        return NULL;

    struct crash_record *tally = stats_add(&job->stats, &entry->finding);
    *LIST_APPEND(&worker->work.hits) = tally;
    stats_settle(&job->stats, &worker->work);
    if (!stats_commit(&job->stats, error))
        return NULL;
    worker->new_bugs += entry->finding.identity.class == FINDING_CRASH;
    job->listener->announce(job->listener->context, entry);
    if (!entry->minimized)
        stats_defer(&job->stats, entry, 0);
    return tally;
}

/* A new build moves a bug and so changes its id. By its signature it keeps its old entry. */
static struct crash_record *find_carried(struct campaign *job, const struct finding *finding)
{
    LIST_EACH (old, &job->record.entries) {
        if (!finding->signature || !old->finding.signature ||
            strcmp(finding->signature, old->finding.signature) != 0 ||
            !strcmp(old->build, job->programs.digest))
            continue;
        struct crash_record *tally = stats_find(&job->stats, old->finding.identity.id);
        stats_alias(&job->stats, finding->identity.id, tally);
        return tally;
    }
    return NULL;
}

/* Counts a hit of a confirmed finding, which another worker may have saved meanwhile. */
static struct crash_record *count_confirmed(struct worker *worker, struct entry *entry,
                                            const struct testcase *testcase, struct error *error)
{
    struct stats *stats = &worker->job->stats;
    stats_lock_store(stats);
    struct crash_record *tally = stats_find(stats, entry->finding.identity.id);
    if (!tally)
        tally = find_carried(worker->job, &entry->finding);
    if (tally)
        *LIST_APPEND(&worker->work.hits) = tally;
    else
        tally = save_new(worker, entry, testcase, error);
    stats_unlock_store(stats);
    return tally;
}

/* A hang is stopped at many places within its loop, and each is worth confirming only once. */
static void learn_alias(struct worker *worker, struct sighting *place, const struct identity *seen,
                        struct crash_record *tally)
{
    place->agreements = place->candidate == tally ? place->agreements + 1 : 1;
    place->candidate = tally;
    if (seen->class == tally->identity.class &&
        (seen->class != FINDING_CRASH || place->agreements >= ALIAS_AGREEMENTS))
        stats_alias(&worker->job->stats, seen->id, tally);
}

/* An overflow that changes only part of a return address or a frame pointer can crash anywhere,
 * with its callers lost. Such crashes count as the smashed stack's while they are rare beside it.
 * That depends on the order of finds, so it is only for the strategy whose runs do too. */
static bool count_as_stray(struct worker *worker, struct sighting *place)
{
    struct campaign *job = worker->job;
    struct crash_record *smash = place && job->plan.strategy == &strategy_auto
                                     ? stats_find_smash(&job->stats, place->strays)
                                     : NULL;
    if (smash) {
        place->strays++;
        *LIST_APPEND(&worker->work.hits) = smash;
    }
    return smash;
}

enum verdict finds_count(struct worker *worker, const struct testcase *testcase,
                         const struct identity *seen, struct error *error)
{
    struct sighting *place = seen ? worker_place(worker, seen) : NULL;
    if (place && place->tally) {
        if (seen->class == FINDING_CRASH)
            worker->rarity += auto_rarity(++place->hits + 1);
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
    CLEANUP(entry_free) struct entry entry = {0};
    enum verdict verdict =
        triage_confirm(worker->runner.triage, &testcase->input, seen, &entry.finding, error);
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
    struct crash_record *tally = count_confirmed(worker, &entry, testcase, error);
    if (tally && place)
        learn_alias(worker, place, seen, tally);
    return tally ? VERDICT_FOUND : VERDICT_FAILED;
}
