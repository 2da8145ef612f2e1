#include "campaign/minimizer.h"

#include <math.h>

#include "base/clock.h"
#include "campaign/crashes.h"
#include "campaign/fixup.h"
#include "campaign/tunables.h"

/* Gives VERDICT_FINE if there is no input to work on. */
static enum verdict minimize(struct worker *worker, struct entry *entry, double end,
                             struct error *error)
{
    struct campaign *job = worker->job;
    AUTO_FREE char *path = entry_path(entry, ENTRY_MINIMIZED);
    AUTO_BUFFER start = {0};
    if (!store_read_file(job->store.folder, path, &start, error)) {
        notice("%s", error->text); /* the user may have removed it; the campaign can go on */
        return VERDICT_FINE;
    }

    const struct seed *seed = seeds_find(&job->seeds, entry->seed);
    struct input goal = seed ? seed_input(seed) : (struct input){0};
    enum verdict verdict = VERDICT_FOUND;
    if (worker->runner.fixer && seed && goal.size == start.size)
        verdict = fixup_minimize(&worker->runner, &goal, &entry->finding.identity,
                                 (end - clock_now()) / 2, &start, error);

    struct input input = {start.data, start.size, .extension = entry->extension};
    struct aim aim = {seed ? &seed->bytes : NULL, job->plan.strategy == &strategy_auto, end,
                      seed && seed->state == SEED_GOOD ? job_short_limit(job, seed->cost)
                                                       : job->run_seconds};
    AUTO_BUFFER result = {0};
    bool finished = true;
    worker->runner.options = job_run_options(job);
    if (verdict == VERDICT_FOUND)
        verdict = triage_minimize(worker->runner.triage, &input, &aim, &entry->finding, &result,
                                  &finished, error);
    if (verdict_halts(verdict))
        return verdict;
    entry->minimized = finished;
    stats_lock_store(&job->stats);
    bool saved = finds_write(job, entry, result.data ? &result : &start, seed, error) &&
                 stats_commit(&job->stats, error);
    stats_unlock_store(&job->stats);
    return saved ? VERDICT_FOUND : VERDICT_FAILED;
}

/* The time that a share leaves the worker now. It is negative if the share is overdrawn. */
static double credit(const struct worker *worker, double share)
{
    return (clock_now() - worker->started) * share + CLOSING_TIME - worker->minimizing_time;
}

/* Most of an input goes in the first few runs, and the last bytes take most of the time. So against
 * the clock, every crash has a short turn before any has a longer one. */
static double turn_length(const struct worker *worker, const struct entry *entry, double last)
{
    struct campaign *job = worker->job;
    if (job->exact || (job->closing && isinf(job->hard_end)))
        return MINIMIZE_TIME;
    const struct seed *seed = seeds_find(&job->seeds, entry->seed);
    double least = fmax(LEAST_TURN_TIME, seed ? LEAST_TURN_RUNS * seed->cost : 0);
    return fmin(MINIMIZE_TIME,
                fmax(fmax(least, last * TURN_GROWTH), credit(worker, POLISH_SHARE) / 2));
}

static enum verdict take_turn(struct worker *worker, bool again, struct error *error)
{
    struct campaign *job = worker->job;
    CLEANUP(entry_free) struct entry entry = {0};
    double start = clock_now(), left = job->hard_end - start, last;
    if (left < CLOSING_TIME / 2 || !stats_take(&job->stats, again, &entry, &last))
        return VERDICT_FINE;
    double seconds = turn_length(worker, &entry, last);
    /* One slow crash must not take all of a short campaign. */
    double most = fmin(fmax(CLOSING_TIME, left * MINIMIZE_SHARE), left - CLOSING_TIME / 4);
    enum verdict verdict = minimize(worker, &entry, start + fmin(seconds, most), error);
    worker->minimizing_time += clock_now() - start;
    if (verdict == VERDICT_FOUND && !entry.minimized && seconds < MINIMIZE_TIME)
        stats_defer(&job->stats, &entry, seconds);
    return verdict_halts(verdict) ? verdict : VERDICT_FOUND;
}

enum verdict minimizer_step(struct worker *worker, struct error *error)
{
    return credit(worker, MINIMIZE_SHARE) < 0
               ? VERDICT_FINE
               : take_turn(worker, credit(worker, POLISH_SHARE) >= 0, error);
}

enum verdict minimizer_finish(struct worker *worker, struct error *error)
{
    enum verdict verdict = VERDICT_FOUND;
    while (verdict == VERDICT_FOUND)
        verdict = *worker->job->options->stop ? VERDICT_CANCELLED : take_turn(worker, true, error);
    return verdict;
}
