#include "fuzz/minimizer.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "fuzz/fixup.h"

/* The longest turn at minimizing one crash. */
#define MINIMIZE_TIME 10.0
/* The shares of time beyond which first turns wait, and later ones. */
#define MINIMIZE_SHARE 0.3
#define POLISH_SHARE 0.08
/* A turn ends in a confirmation, and must be worth that. Each is this much longer than the last. */
#define LEAST_TURN_TIME 0.03
#define LEAST_TURN_RUNS 100
#define TURN_GROWTH 3

static bool minimize(struct fuzzer *fuzzer, struct entry *entry, struct buffer *start, double end,
                     struct error *error)
{
    const struct fuzzer_setup *setup = fuzzer->setup;
    struct runner *runner = &fuzzer->runner;
    runner_refresh(runner);
    const struct seed *seed = seeds_find(setup->seeds, entry->seed);
    if (!seed && (seed = seeds_nearest(setup->seeds, entry->extension, start->size)))
        memcpy(entry->seed, seed->record.digest, sizeof entry->seed);
    struct input goal = seed ? seed_input(seed) : (struct input){0};
    if (fuzzer->fixer && seed && goal.size == start->size &&
        !fixup_minimize(fuzzer->fixer, runner, &goal, &entry->finding.identity,
                        (clock_now() + end) / 2, start, error))
        return false;

    struct input input = {start->data, start->size, .extension = entry->extension};
    struct aim aim = {seed ? &seed->bytes : NULL, setup->guided, end,
                      seed && seed->state == SEED_GOOD ? fuzzer_short_limit(fuzzer, seed->cost)
                                                       : runner->options.seconds};
    AUTO_BUFFER result = {0};
    return triage_minimize(runner->triage, &input, &aim, &entry->finding, &result,
                           &entry->minimized, error) &&
           results_update(setup->results, entry, &result, aim.seed, error);
}

/* The time that a share leaves the worker now. It is negative if the share is overdrawn. */
static double credit(const struct minimizer *minimizer, double share)
{
    return (clock_now() - minimizer->fuzzer->started) * share + CLOSING_TIME - minimizer->spent;
}

/* Most of an input goes in the first few runs, and the last bytes take most of the time. So against
 * the clock, every crash has a short turn before any has a longer one. */
static double turn_length(const struct minimizer *minimizer, const struct entry *entry, double last)
{
    const struct fuzzer_setup *setup = minimizer->fuzzer->setup;
    const struct budget *budget = setup->budget;
    if (budget->exact || (budget->closing && isinf(budget->hard_end)))
        return MINIMIZE_TIME;
    const struct seed *seed = seeds_find(setup->seeds, entry->seed);
    double least =
        fmax(LEAST_TURN_TIME, seed && seed->state == SEED_GOOD ? LEAST_TURN_RUNS * seed->cost : 0);
    return fmin(MINIMIZE_TIME,
                fmax(fmax(least, last * TURN_GROWTH), credit(minimizer, POLISH_SHARE) / 2));
}

/* `taken` says whether any crash had a turn. */
static bool take_turn(struct minimizer *minimizer, bool again, bool *taken, struct error *error)
{
    const struct fuzzer_setup *setup = minimizer->fuzzer->setup;
    struct minimize_queue *queue = &setup->results->unminimized;
    CLEANUP(entry_free) struct entry entry = {0};
    double start = clock_now(), left = setup->budget->hard_end - start, last;
    *taken = left >= CLOSING_TIME / 2 && minimize_queue_take(queue, again, &entry, &last);
    if (!*taken)
        return true;
    AUTO_FREE char *path = entry_path(&entry, ENTRY_MINIMIZED);
    AUTO_BUFFER input = {0};
    if (!store_read_file(setup->results->store->folder, path, &input, error)) {
        /* The user may have removed it. */
        log_fallback("unreadable-file", UINT64_MAX, "%s", error->text);
        return true;
    }
    double seconds = turn_length(minimizer, &entry, last);
    /* One slow crash must not take all of a short campaign. */
    double most = fmin(fmax(CLOSING_TIME, left * MINIMIZE_SHARE), left - CLOSING_TIME / 4);
    log_decision("minimizing %s for up to %.2f s, as its last turn was the shortest.",
                 entry.finding.identity.id, fmin(seconds, most));
    bool done = minimize(minimizer->fuzzer, &entry, &input, start + fmin(seconds, most), error);
    minimizer->spent += clock_now() - start;
    if (done && !entry.minimized && seconds < MINIMIZE_TIME)
        minimize_queue_add(queue, &entry, seconds);
    return done;
}

bool minimizer_step(struct minimizer *minimizer, struct error *error)
{
    bool taken;
    return credit(minimizer, MINIMIZE_SHARE) < 0 ||
           take_turn(minimizer, credit(minimizer, POLISH_SHARE) >= 0, &taken, error);
}

bool minimizer_finish(struct minimizer *minimizer, struct error *error)
{
    for (bool taken = true; taken;) {
        if (minimizer->fuzzer->setup->budget->stop)
            return error_cancel(error);
        if (!take_turn(minimizer, true, &taken, error))
            return false;
    }
    return true;
}
