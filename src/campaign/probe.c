#include "campaign/probe.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "campaign/tunables.h"
#include "mutate/mutant.h"

enum {
    /* Before a difference is laid at the other executor's door. Freed memory holds random bytes,
     * so a program that reads it may end either of two ways by a toss. */
    SPAWN_REPEATS = 12,

    COST_BATCH = 16,
    FLIP_DOUBLINGS = 5
};

static bool same_outcome(const struct outcome *a, const struct outcome *b)
{
    if (a->found || b->found)
        return a->found && b->found && !strcmp(a->identity.id, b->identity.id);
    return a->end == b->end && (a->end != RUN_EXITED || a->status == b->status);
}

static bool met_limit(const struct outcome *outcome)
{
    return outcome->end != RUN_EXITED && outcome->end != RUN_SIGNALLED;
}

enum verdict probe_disagrees(struct runner *runner, const struct input *input,
                             enum executor executor, double seconds, struct error *error)
{
    struct outcome truth, other;
    enum verdict verdict = runner_try(runner, input, EXECUTOR_SPAWN, seconds, &truth, error);
    if (verdict_halts(verdict) || met_limit(&truth))
        return verdict_halts(verdict) ? verdict : VERDICT_FINE;
    double ample = fmax(seconds * LIMIT_FACTOR, runner->options.seconds);
    verdict = runner_try(runner, input, executor, ample, &other, error);
    if (verdict_halts(verdict) || same_outcome(&truth, &other))
        return verdict_halts(verdict) ? verdict : VERDICT_FINE;
    for (int i = 0; i < SPAWN_REPEATS; i++) {
        verdict = runner_try(runner, input, EXECUTOR_SPAWN, seconds, &other, error);
        if (verdict_halts(verdict) || !same_outcome(&truth, &other))
            return verdict_halts(verdict) ? verdict : VERDICT_FINE;
    }
    return VERDICT_FOUND;
}

static struct input make_probe(struct mutant *mutant, const struct input *seed, unsigned number,
                               uint64_t flips)
{
    struct rng rng = rng_stream(UINT64_MAX, number);
    mutant_make(mutant, seed->data, seed->size, flips, &rng);
    return (struct input){mutant->bytes.data, seed->size, .extension = seed->extension};
}

/* Gives VERDICT_FOUND, with the reason, if the executor will not do. */
static enum verdict try_executor(struct runner *runner, const struct input *seed, double seconds,
                                 bool compare, struct buffer *reason, struct error *error)
{
    enum executor executor = runner->options.executor;
    struct outcome outcome;
    enum verdict verdict = runner_try(runner, seed, executor, seconds, &outcome, error);
    if (verdict_halts(verdict))
        return verdict;

    CLEANUP(mutant_free) struct mutant mutant = {0};
    double end = clock_now() + PROBE_TIME;
    unsigned tried = 0, differed = 0;
    verdict = VERDICT_FINE;
    while (compare && verdict == VERDICT_FINE && !target_refusal(runner->target, executor) &&
           tried < PROBE_COUNT && (tried < 2 || clock_now() < end)) {
        struct input input =
            tried ? make_probe(&mutant, seed, tried, 1U << tried % FLIP_DOUBLINGS) : *seed;
        verdict = probe_disagrees(runner, &input, executor, seconds, error);
        /* A mutant that makes the program read stray memory may end differently in any two kinds
         * of process. So one alone only calls for a longer look. */
        if (tried++ && verdict == VERDICT_FOUND && !differed++) {
            verdict = VERDICT_FINE;
            end += PROBE_TIME * LIMIT_FACTOR;
        }
    }
    const char *refusal = target_refusal(runner->target, executor);
    buffer_resize(reason, 0);
    if (refusal)
        buffer_printf(reason, "%s", refusal);
    else if (verdict == VERDICT_FOUND)
        buffer_printf(reason, "its result differs from that of a fresh process");
    else if (compare)
        buffer_printf(reason, "agrees with spawn on %u inputs", tried - differed);
    else
        buffer_printf(reason, "as asked");
    return refusal && !verdict_halts(verdict) ? VERDICT_FOUND : verdict;
}

enum verdict probe_executors(struct runner *runner, const struct input *seed, double seconds,
                             bool compare, struct buffer *why, struct error *error)
{
    enum executor wanted = runner->options.executor, *executor = &runner->options.executor;
    AUTO_BUFFER refused = {0};
    buffer_printf(why, "as asked");
    for (; *executor > EXECUTOR_SPAWN; --*executor) {
        enum verdict verdict = try_executor(runner, seed, seconds, compare, why, error);
        /* Copies of one process share its random bytes, so one rare draw shows in many runs. */
        if (verdict == VERDICT_FOUND && !target_refusal(runner->target, *executor)) {
            target_restart(runner->target);
            verdict = try_executor(runner, seed, seconds, compare, why, error);
        }
        if (verdict_halts(verdict))
            return verdict;
        if (verdict == VERDICT_FINE)
            break;
        /* One reason often rules out both. */
        if (!strstr(buffer_text(&refused), buffer_text(why)))
            buffer_printf(&refused, "%s%s: %s", refused.size ? "; " : "", executor_names[*executor],
                          buffer_text(why));
    }
    if (*executor == wanted)
        return VERDICT_FINE;
    notice("using the %s executor, as there is no faster one for this program (%s).",
           executor_names[*executor], buffer_text(&refused));
    if (!compare || *executor == EXECUTOR_SPAWN) {
        buffer_resize(why, 0);
        buffer_printf(why, "the fastest that works");
    }
    return VERDICT_FINE;
}

enum verdict probe_checksum(struct runner *runner, const struct input *seed, int status,
                            double seconds, struct error *error)
{
    CLEANUP(mutant_free) struct mutant mutant = {0};
    double end = clock_now() + PROBE_TIME * LIMIT_FACTOR;
    unsigned tried = 0, passed = 0;
    for (; tried < PROBE_COUNT && clock_now() < end; tried++) {
        struct input input = make_probe(&mutant, seed, tried, 1);
        struct outcome outcome;
        enum verdict verdict =
            runner_try(runner, &input, runner->options.executor, seconds, &outcome, error);
        if (verdict_halts(verdict))
            return verdict;
        passed += outcome.end != RUN_EXITED || outcome.status == status || outcome.found;
        /* Each that passes needs many rejections to outweigh it, and there may be no time for them.
         */
        double in_reach = fmin(PROBE_COUNT, PROBE_TIME * LIMIT_FACTOR / outcome.seconds);
        if (passed > (1 - CHECKSUM_REJECTED) * in_reach)
            return VERDICT_FINE;
    }
    if (tried >= CHECKSUM_LEAST_PROBES && tried - passed >= CHECKSUM_REJECTED * tried)
        notice("the program rejected %u of %u inputs that differ from the seed in one bit.\n"
               "It may be verifying a checksum, which few mutants will pass. Turn that check off, "
               "or repair each mutant with --fixup COMMAND.",
               tried - passed, tried);
    return VERDICT_FINE;
}

enum verdict probe_cost(struct runner *runner, const struct input *seed, double *cost,
                        struct error *error)
{
    /* The first run may start a process. A snapshot is timed by the clock, so after that a batch
     * spreads the hand-over, and any wait for a processor, over many runs. */
    struct input inputs[COST_BATCH];
    struct run runs[COST_BATCH];
    for (size_t i = 0; i < COST_BATCH; i++)
        inputs[i] = *seed;
    *cost = INFINITY;
    for (int round = 0; round < 2 || (round == 2 && *cost < BATCH_TIME); round++) {
        bool batch = round == 2 && runner->options.executor == EXECUTOR_SNAPSHOT;
        double start = clock_now();
        size_t count = target_run_batch(runner->target, inputs, batch ? COST_BATCH : 1,
                                        &runner->options, runs, error);
        if (!count || runs[count - 1].end == RUN_CANCELLED)
            return count ? VERDICT_CANCELLED : VERDICT_FAILED;
        double each = (clock_now() - start) / (double)count;
        *cost = fmin(*cost, runs->seconds > 0 ? runs->seconds : each);
    }
    return VERDICT_FINE;
}
