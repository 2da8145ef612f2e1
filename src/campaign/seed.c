#include "campaign/seed.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "campaign/dry_run.h"
#include "campaign/probe.h"
#include "campaign/tunables.h"

#define WAIT_STEP 0.002

enum {
    SHOWN_SKIPS = 10
};

void prepare_skip(struct campaign *job, struct seed *seed, const struct error *reason)
{
    unsigned earlier = job->seeds_skipped++;
    if (earlier < SHOWN_SKIPS)
        notice("skipping %s: %.*s", seed->record.name, (int)strcspn(reason->text, "\n"),
               reason->text);
    else if (earlier == SHOWN_SKIPS)
        notice("skipping more seeds, without naming them.");
    seed->state = SEED_BAD;
}

void prepare_limits(struct campaign *job, const struct outcome *seed_run)
{
    job_raise_limits(job, fmax(LEAST_TIME_LIMIT, seed_run->seconds * LIMIT_FACTOR),
                     GREATER(LEAST_MEMORY_LIMIT, seed_run->memory * LIMIT_FACTOR));
}

static void tell_ratio(const struct campaign *job, const struct seed_record *seed)
{
    uint64_t bits = seed->size * 8;
    struct strategy_seed facts = {.size = seed->size, .mean_dependence = seed->mean_dependence};
    double ratio = strategy_paper.ratios(&job->plan, &facts).low;
    if (job->seeds.count <= FEW_SEEDS)
        notice("%s: mean dependence %.1f, so ratio %.4g: %" PRIu64 " of its %" PRIu64 " bits.%s",
               seed->name, seed->mean_dependence, ratio, model_flips(bits, ratio), bits,
               !job->plan.strategy->explores &&
                       model_ratio(bits, seed->mean_dependence) > fmin(0.5, ratio)
                   ? "\nThe program looks at little of this seed. A smaller one, or "
                     "--strategy range, may find more."
                   : "");
}

bool prepare_is_hopeless(const struct campaign *job)
{
    return job->analyses_failed >= ANALYSIS_TRIES && !job->analyses_made;
}

enum verdict prepare_analyse(struct campaign *job, struct seed *seed, struct measurement *result,
                             struct error *error)
{
    struct seed_record *record = &seed->record;
    struct input input = seed_input(seed);
    if (prepare_is_hopeless(job))
        return VERDICT_FINE;
    bool made =
        analyst_measure(&job->analyst, programs_traced(&job->programs), &input, result, error);
    /* An empty map would have every bit flipped, and so give the same mutant for ever. */
    if (made && !result->analysis.map.entries.count)
        made =
            FAIL(error, "it saw no branch on a byte of %s%s", record->name,
                 result->analysis.extent == ANALYSIS_WHOLE
                     ? "."
                     : " within its budget.\n--analysis-time and --analysis-memory give it more.");
    if (*job->options->stop)
        return VERDICT_CANCELLED;
    if (made) {
        job->analyses_made++;
        bool whole = result->analysis.extent == ANALYSIS_WHOLE;
        record->analysis = whole ? SEED_ANALYSED : SEED_PARTLY_ANALYSED;
        record->mean_dependence = result->mean_dependence;
        if (!whole && !atomic_exchange(&job->warned_partial, true))
            analyst_warn_partial(&job->analyst, record->name, result->analysis.extent);
    } else {
        record->analysis = SEED_ANALYSIS_FAILED;
        result->mean_dependence = 0;
        if (job->programs.program.sanitized && !job->programs.plain_build.path)
            error_add_line(error, "--analyze-with PROGRAM names a plain build for the analysis.");
        if (!job->analyses_failed++)
            notice("the analysis failed, so going on %s: %s",
                   job->plan.strategy->explores ? "without it" : "with the range strategy",
                   error->text);
    }
    stats_lock_store(&job->stats);
    bool saved = !made || job->maps_saved++ >= FEW_SEEDS ||
                 store_save_map(&job->store, record, &result->analysis.map, error);
    store_begin(&job->store);
    seed_record_write(record, &job->store.database);
    saved &= stats_commit(&job->stats, error);
    stats_unlock_store(&job->stats);
    if (made)
        tell_ratio(job, record);
    return saved ? VERDICT_FINE : VERDICT_FAILED;
}

/* Among many seeds, most end cleanly and well within the limits that earlier ones have set. Two
 * runs on the fast executor show that, and give VERDICT_FINE. */
static enum verdict check_quickly(struct runner *runner, struct seed *seed, struct error *error)
{
    struct input input = seed_input(seed);
    double seconds = runner->options.seconds / LIMIT_FACTOR;
    seed->cost = seconds;
    for (int i = 0; i < 2; i++) {
        struct outcome outcome;
        enum verdict verdict =
            runner_try(runner, &input, runner->options.executor, seconds, &outcome, error);
        if (verdict != VERDICT_FINE || outcome.end != RUN_EXITED)
            return verdict_halts(verdict) ? verdict : VERDICT_FOUND;
        seed->cost = fmin(seed->cost, outcome.seconds);
    }
    return VERDICT_FINE;
}

static enum verdict check_fully(struct campaign *job, struct runner *runner, struct seed *seed,
                                struct error *error)
{
    struct input input = seed_input(seed);
    struct outcome outcome;
    if (!seed->checked) {
        enum verdict verdict =
            check_seed(runner, &input, seed->record.name, &job->options->settings, &outcome, error);
        if (verdict != VERDICT_FINE)
            return verdict;
        prepare_limits(job, &outcome);
    }
    runner->options = job_run_options(job);
    return probe_cost(runner, &input, &seed->cost, error);
}

static enum verdict make_ready(struct campaign *job, struct runner *runner, struct seed *seed,
                               struct error *error)
{
    enum verdict verdict =
        job->seeds.count > FEW_SEEDS ? check_quickly(runner, seed, error) : VERDICT_FOUND;
    if (verdict == VERDICT_FOUND)
        verdict = check_fully(job, runner, seed, error);
    if (verdict == VERDICT_FOUND) {
        prepare_skip(job, seed, error);
        return VERDICT_FINE;
    }
    CLEANUP(measurement_free) struct measurement result = {0};
    if (verdict == VERDICT_FINE && job->plan.strategy->needs_analysis &&
        seed->record.analysis == SEED_NOT_ANALYSED)
        verdict = prepare_analyse(job, seed, &result, error);
    if (verdict == VERDICT_FINE)
        seed->state = SEED_GOOD;
    return verdict;
}

/* NULL if all are bad. */
static struct seed *first_not_bad(struct campaign *job, const struct plan *plan, uint64_t index)
{
    size_t count = job->seeds.count, at = strategy_pick_seed(plan, index, count);
    for (size_t tried = 0; tried < count; tried++, at = at + 1 < count ? at + 1 : 0)
        if (job->seeds.items[at].state != SEED_BAD)
            return &job->seeds.items[at];
    return NULL;
}

const struct seed *prepare_peek(struct campaign *job, const struct plan *plan, uint64_t index)
{
    const struct seed *seed = first_not_bad(job, plan, index);
    return seed && seed->state == SEED_GOOD ? seed : NULL;
}

static bool take(struct seed *seed)
{
    enum seed_state untried = SEED_UNTRIED;
    return atomic_compare_exchange_strong(&seed->state, &untried, SEED_BUSY);
}

/* Rather than wait for another worker, this one prepares a seed that will be needed soon. */
static struct seed *take_upcoming(struct campaign *job, const struct plan *plan, uint64_t index)
{
    uint64_t stride = job->seeds.count > FEW_SEEDS ? MUTANTS_PER_ANALYSED_SEED : 1;
    for (size_t ahead = 0; ahead < 2 * job->workers; ahead++) {
        struct seed *seed = first_not_bad(job, plan, index + ahead * stride);
        if (seed && take(seed))
            return seed;
    }
    return NULL;
}

enum verdict prepare_seed(struct campaign *job, const struct plan *plan, struct runner *runner,
                          uint64_t index, struct error *error)
{
    while (!prepare_peek(job, plan, index)) {
        if (*job->options->stop)
            return VERDICT_CANCELLED;
        if (!first_not_bad(job, plan, index)) {
            error_format(error, "no seed is left: each one crashes or hangs the program at times.\n"
                                "Use a seed that always runs cleanly.");
            return VERDICT_FAILED;
        }
        struct seed *seed = take_upcoming(job, plan, index);
        enum verdict verdict = seed ? make_ready(job, runner, seed, error) : VERDICT_FINE;
        if (verdict_halts(verdict))
            return verdict;
        if (!seed)
            clock_sleep(WAIT_STEP);
    }
    return VERDICT_FINE;
}
