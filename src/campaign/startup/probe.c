#include "campaign/startup/probe.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "mutate/mutant.h"
#include "search/strategies/tunables.h"

/* The comparison of executors stops at this many inputs, or this much time. */
#define PROBE_COUNT 64
#define PROBE_TIME 0.2

enum {
    /* Before a difference is laid at the other executor's door. Freed memory holds random bytes,
     * so a program that reads it may end either of two ways by a toss. */
    SPAWN_REPEATS = 12,

    COST_CHUNK = 16,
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

bool probe_compare(struct runner *runner, const struct input *input, enum executor executor,
                   double seconds, bool *differs, struct error *error)
{
    struct outcome truth, other;
    *differs = false;
    if (!runner_try(runner, input, EXECUTOR_SPAWN, seconds, &truth, error))
        return false;
    if (met_limit(&truth))
        return true;
    double ample = fmax(seconds * LIMIT_FACTOR, runner->options.seconds);
    if (!runner_try(runner, input, executor, ample, &other, error))
        return false;
    *differs = !same_outcome(&truth, &other);
    if (*differs)
        log_decision("%s ended a run with status %d, and a fresh process with %d.",
                     executor_names[executor], other.end == RUN_EXITED ? other.status : -1,
                     truth.end == RUN_EXITED ? truth.status : -1);
    for (int i = 0; *differs && i < SPAWN_REPEATS; i++) {
        if (!runner_try(runner, input, EXECUTOR_SPAWN, seconds, &other, error))
            return false;
        *differs = same_outcome(&truth, &other);
    }
    return true;
}

static struct input make_probe(struct mutant *mutant, const struct input *seed, unsigned number,
                               uint64_t flips)
{
    struct rng rng = rng_stream(UINT64_MAX, number);
    mutant_make(mutant, seed->data, seed->size, flips, &rng);
    return (struct input){mutant->bytes.data, seed->size, .extension = seed->extension};
}

/* `suits` says whether the executor will do, and `reason` why. */
static bool try_executor(struct runner *runner, const struct input *seed, double seconds,
                         bool *suits, struct buffer *reason, struct error *error)
{
    enum executor executor = runner->options.executor;
    const struct setback *setback = target_setback(runner->target, executor);
    bool compare = runner->profile->automatic || runner->profile->program->is_wrapped,
         differs = false;
    struct outcome outcome;
    if (!runner_try(runner, seed, executor, seconds, &outcome, error))
        return false;
    CLEANUP(mutant_free) struct mutant mutant = {0};
    double end = clock_now() + PROBE_TIME;
    unsigned tried = 0, differed = 0;
    while (compare && !differs && !setback->reason && tried < PROBE_COUNT &&
           (tried < 2 || clock_now() < end)) {
        struct input input =
            tried ? make_probe(&mutant, seed, tried, 1U << tried % FLIP_DOUBLINGS) : *seed;
        if (!probe_compare(runner, &input, executor, seconds, &differs, error))
            return false;
        /* A mutant that makes the program read stray memory may end differently in any two kinds
         * of process. So one alone only calls for a longer look. */
        if (tried++ && differs && !differed++) {
            differs = false;
            end += PROBE_TIME * LIMIT_FACTOR;
        }
    }
    /* If it hands every input on to a slower one, it is given up here, and not by each worker. */
    for (unsigned i = 0;
         !differs && outcome.executor < executor && !setback->reason && i < PROBE_COUNT; i++) {
        struct input input = make_probe(&mutant, seed, i, 1U << i % FLIP_DOUBLINGS);
        if (!runner_try(runner, &input, executor, seconds, &outcome, error))
            return false;
    }
    *suits = !setback->reason && !differs;
    buffer_resize(reason, 0);
    if (setback->reason)
        buffer_printf(reason, "%s", setback->reason);
    else if (differs)
        buffer_printf(reason, "its result differs from that of a fresh process");
    else if (compare)
        buffer_printf(reason, "agrees with spawn on %u inputs", tried - differed);
    else
        buffer_printf(reason, "as asked");
    return true;
}

bool probe_executors(struct runner *runner, const struct input *seed, double seconds,
                     struct buffer *why, struct error *error)
{
    enum executor wanted = runner->options.executor, *executor = &runner->options.executor;
    AUTO_BUFFER refused = {0};
    buffer_printf(why, "as asked");
    for (; *executor > EXECUTOR_SPAWN; --*executor) {
        bool suits;
        if (!try_executor(runner, seed, seconds, &suits, why, error))
            return false;
        /* A failure may pass. And copies of one process share its random bytes, so one rare draw
         * shows in many runs. */
        const struct setback *setback = target_setback(runner->target, *executor);
        if (!suits && (!setback->reason || setback->is_failure)) {
            target_restart(runner->target);
            if (!try_executor(runner, seed, seconds, &suits, why, error))
                return false;
        }
        /* What the wrapper does before and after the reader may matter. */
        struct program *program = runner->profile->program;
        if (!suits && *executor == EXECUTOR_FORK && program->is_wrapped &&
            !program->needs_wrapper) {
            program->needs_wrapper = true;
            target_restart(runner->target);
            if (!try_executor(runner, seed, seconds, &suits, why, error))
                return false;
        }
        if (suits)
            break;
        /* One reason often rules out both. */
        if (!strstr(buffer_text(&refused), buffer_text(why)))
            buffer_printf(&refused, "%s%s: %s", refused.size ? "; " : "", executor_names[*executor],
                          buffer_text(why));
    }
    profile_set_executor(runner->profile, runner->executor = *executor);
    if (*executor == wanted)
        return true;
    log_fallback("unsuitable-executor", UINT64_MAX,
                 "using the %s executor, as there is no faster one for this program (%s).",
                 executor_names[*executor], buffer_text(&refused));
    if (!runner->profile->automatic || *executor == EXECUTOR_SPAWN) {
        buffer_resize(why, 0);
        buffer_printf(why, "the fastest that works");
    }
    return true;
}

bool probe_cost(struct runner *runner, const struct input *seed, double *cost, struct error *error)
{
    /* The first run may start a process. A snapshot is timed by the clock, so after that a chunk
     * spreads the hand-over, and any wait for a processor, over many runs. */
    struct input inputs[COST_CHUNK];
    struct run runs[COST_CHUNK];
    for (size_t i = 0; i < COST_CHUNK; i++)
        inputs[i] = *seed;
    *cost = INFINITY;
    for (int round = 0; round < 2 || (round == 2 && *cost < CHUNK_TIME); round++) {
        bool chunk = round == 2 && runner->options.executor == EXECUTOR_SNAPSHOT;
        double start = clock_now();
        size_t count = target_run_chunk(runner->target, inputs, chunk ? COST_CHUNK : 1,
                                        &runner->options, runs, error);
        if (!count || runs[count - 1].end == RUN_CANCELLED)
            return count && error_cancel(error);
        double each = (clock_now() - start) / (double)count;
        *cost = fmin(*cost, runs->seconds > 0 ? runs->seconds : each);
    }
    return true;
}
