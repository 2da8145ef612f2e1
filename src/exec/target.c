#include "exec/target.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "exec/executor.h"
#include "instrument/passes/heap.h"

/* An executor is first disabled for this long, then twice as long each time, and always for this
 * many times what the attempt cost. One that has then worked for this long has recovered. */
#define SETBACK_PAUSE 1.0
#define SETBACK_COST_FACTOR 50
#define RECOVERY_TIME 0.3

/* Copies of one process share what it drew or read at start-up: random bytes, its id, the time. So
 * engines are replaced now and then. One works for this many times what it cost to start, and the
 * shorter time if it is known to draw random bytes. Otherwise it also works for half as long as the
 * target has lived so far, up to a limit. */
#define ENGINE_LIFE_FACTOR 200
#define RANDOM_ENGINE_LIFE_FACTOR 30
#define USUAL_ENGINE_LIFE 30.0

/* Runs that a snapshot cannot do are repeated by the fork server. It is given up once there have
 * been this many and they outnumber the rest three to one, among about so many of the latest. */
#define SNAPSHOT_PATIENCE 8
#define ATTEMPT_MEMORY 1000.0

const char *const executor_names[EXECUTOR_COUNT] = {"spawn", "fork", "snapshot"};

static const struct executor_methods *const methods[EXECUTOR_COUNT] = {
    &spawn_methods, &fork_methods, &snapshot_methods};

struct target {
    struct target_setup setup;
    struct supervisor supervisor;
    struct engine *engines[EXECUTOR_COUNT][ENGINES_PER_EXECUTOR]; /* latest used first */
    struct setback setbacks[EXECUTOR_COUNT];
    double working_since[EXECUTOR_COUNT]; /* after a setback, or 0 */
    /* Of all whole snapshots together, as some only get the inputs that went wrong. */
    struct attempts attempts;
    struct engine *latest;
    struct breakpoints breakpoints;
    double born;
};

struct target *target_open(const struct target_setup *setup)
{
    struct target *target = memory_zeroed(1, sizeof *target);
    target->setup = *setup;
    target->born = clock_now();
    supervisor_open(&target->supervisor);
    scratch_sweep();
    return target;
}

static void close_engine(struct target *target, struct engine **slot)
{
    struct engine *engine = *slot;
    if (!engine)
        return;
    if (methods[engine->executor]->close)
        methods[engine->executor]->close(engine);
    sandbox_close(&engine->sandbox);
    installation_free(&engine->installation);
    if (target->latest == engine)
        target->latest = NULL;
    free(engine->extension);
    free(engine);
    *slot = NULL;
}

static void close_engines(struct target *target, enum executor executor)
{
    for (size_t i = 0; i < ENGINES_PER_EXECUTOR; i++)
        close_engine(target, &target->engines[executor][i]);
}

void target_restart(struct target *target)
{
    for (enum executor executor = 0; executor < EXECUTOR_COUNT; executor++) {
        close_engines(target, executor);
        free(target->setbacks[executor].reason);
        target->setbacks[executor] = (struct setback){0};
    }
    target->attempts = (struct attempts){0};
    breakpoints_close(&target->breakpoints);
}

void target_close(struct target *target)
{
    if (!target)
        return;
    target_restart(target);
    supervisor_close(&target->supervisor);
    free(target);
}

/* The extension matters only where it becomes part of the input's name, or picks a variation. */
static const char *extension_of(const struct target *target, const struct input *input)
{
    const struct program *program = target->setup.program;
    return input->extension && (!program->input_name || program->variations.count)
               ? input->extension
               : "";
}

static bool suits(const struct engine *engine, const char *extension,
                  const struct instrumentation *instrumentation, const struct warm_plan *warm)
{
    return !strcmp(engine->extension, extension) &&
           engine->installation.instrumentation == instrumentation &&
           (warm ? engine->is_warm && warm_is_same(engine->point, warm->point) : !engine->is_warm);
}

static bool has_expired(const struct target *target, const struct engine *engine)
{
    double life = engine->is_random
                      ? engine->cost * RANDOM_ENGINE_LIFE_FACTOR
                      : GREATER(engine->cost * ENGINE_LIFE_FACTOR,
                                LESSER((engine->born - target->born) / 2, USUAL_ENGINE_LIFE));
    return engine->cost > 0 && engine->worked > life;
}

/* NULL if the runs are of the code as it is. */
static bool choose_instrumentation(struct target *target, const struct run_options *options,
                                   struct instrumentation **chosen, struct error *error)
{
    struct heap_checker *heap = target->setup.program->heap;
    struct instrumentation *own = &target->breakpoints.instrumentation;
    *chosen = heap                ? &heap->instrumentation
              : options->counters ? &options->counters->instrumentation
              : options->coverage ? own
                                  : NULL;
    if (*chosen != own || own->coverage == options->coverage)
        return true;
    if (own->coverage)
        target_restart(target);
    if (breakpoints_open(&target->breakpoints, options->coverage, error))
        return true;
    breakpoints_close(&target->breakpoints);
    return false;
}

/* Leaves the engine first in its row, even one that failed to open. */
static bool choose_engine(struct target *target, enum executor executor, const char *extension,
                          struct instrumentation *instrumentation, const struct warm_plan *warm,
                          struct error *error)
{
    struct engine **row = target->engines[executor];
    size_t at = 0, vacant = ENGINES_PER_EXECUTOR - 1;
    for (; at < ENGINES_PER_EXECUTOR &&
           !(row[at] && suits(row[at], extension, instrumentation, warm));
         at++)
        vacant = row[at] ? vacant : at;
    if (at == ENGINES_PER_EXECUTOR)
        close_engine(target, &row[at = vacant]);
    else if (has_expired(target, row[at]))
        close_engine(target, &row[at]);
    struct engine *engine = row[at];
    memmove(row + 1, row, at * sizeof *row);
    row[0] = engine;
    if (engine)
        return true;
    row[0] = engine = memory_zeroed(1, sizeof *engine);
    *engine =
        (struct engine){executor,
                        text_copy(extension),
                        warm != NULL,
                        warm ? warm->point : (struct warm_point){0},
                        target->setup,
                        {instrumentation, &engine->sandbox, .hits = &target->breakpoints.hits},
                        .born = clock_now(),
                        .supervisor = &target->supervisor};
    engine->setup.code_fd = instrumentation ? instrumentation->fd : 0;
    struct counters *counters = instrumentation ? instrumentation->states[PASS_EDGES] : NULL;
    return sandbox_open(&engine->sandbox, &engine->setup, extension, error) &&
           (!counters || probes_open(&engine->installation.probes, counters, error));
}

static enum attempt run_engine(struct target *target, struct engine *engine,
                               struct input_chunk *chunk, struct error *error)
{
    const struct run_options *options = chunk->options;
    struct installation *installation = &engine->installation;
    struct breakpoints *breakpoints = &target->breakpoints;
    breakpoints_begin_run(breakpoints, &options->request, engine->is_warm);
    probes_begin_chunk(&installation->probes, options->recording);
    installation->watched_block = options->watched_block;
    chunk->is_unfinished = false;
    double start = clock_now();
    enum attempt attempt = methods[engine->executor]->run(engine, chunk, error);
    engine->worked += clock_now() - start;
    breakpoints_end_run(breakpoints);
    if (attempt != ATTEMPT_RAN || chunk->is_unfinished)
        return attempt;
    struct run *last = &chunk->runs[chunk->count - 1];
    if (engine->is_warm && last->end == RUN_EXITED && !options->counters)
        breakpoints_mute_hits(breakpoints);
    last->hits = breakpoints->hits.items;
    last->hit_count = breakpoints->hits.count;
    last->probes = installation->probes.area ? &installation->probes : NULL;
    return attempt;
}

static enum attempt count_attempt(struct attempts *attempts, enum attempt attempt, size_t count)
{
    double added = attempt == ATTEMPT_RAN ? (double)count : 1,
           fading = exp(-added / ATTEMPT_MEMORY);
    *attempts = (struct attempts){attempts->ran * fading, attempts->declined * fading};
    *(attempt == ATTEMPT_RAN ? &attempts->ran : &attempts->declined) += added;
    if (attempt == ATTEMPT_RAN || round(attempts->declined) < SNAPSHOT_PATIENCE ||
        attempts->declined < 3 * attempts->ran)
        return attempt;
    *attempts = (struct attempts){0};
    return ATTEMPT_REFUSED;
}

static bool is_stopping(const struct target *target)
{
    return target->setup.stop && atomic_load(target->setup.stop);
}

static enum attempt attempt_with(struct target *target, enum executor executor,
                                 struct input_chunk *chunk, struct error *error)
{
    const char *extension = extension_of(target, chunk->inputs);
    struct instrumentation *instrumentation;
    if (!choose_instrumentation(target, chunk->options, &instrumentation, error))
        return ATTEMPT_FAILED;
    struct engine **engine = &target->engines[executor][0];
    /* A run, or something outside, may have broken the engine. A new one gets one more try. */
    for (int tries = 0; tries < 2 && !is_stopping(target); tries++) {
        enum attempt attempt = ATTEMPT_FAILED;
        if (choose_engine(target, executor, extension, instrumentation, chunk->options->warm,
                          error)) {
            target->latest = *engine;
            attempt = run_engine(target, *engine, chunk, error);
        }
        if (executor == EXECUTOR_SNAPSHOT && attempt <= ATTEMPT_DECLINED)
            return count_attempt((*engine)->is_warm ? &(*engine)->warm_attempts : &target->attempts,
                                 attempt, chunk->count);
        if (attempt != ATTEMPT_FAILED)
            return attempt;
        close_engine(target, engine);
    }
    if (!is_stopping(target))
        return ATTEMPT_FAILED;
    chunk->runs[0] = (struct run){.end = RUN_CANCELLED};
    chunk->count = 1;
    return ATTEMPT_RAN;
}

static void disable(struct target *target, enum executor executor, bool is_failure, double started,
                    const char *reason)
{
    struct setback *setback = &target->setbacks[executor];
    double now = clock_now();
    double pause =
        GREATER(GREATER(SETBACK_PAUSE, 2 * setback->pause), (now - started) * SETBACK_COST_FACTOR);
    free(setback->reason);
    *setback = (struct setback){text_copy(reason), is_failure, now + pause, pause};
    target->working_since[executor] = 0;
    close_engines(target, executor);
    log_decision("the %s executor is disabled for %.0f s: %s", executor_names[executor], pause,
                 reason);
}

static void note_success(struct target *target, enum executor executor, double now)
{
    struct setback *setback = &target->setbacks[executor];
    if (!setback->reason)
        return;
    if (target->working_since[executor] == 0)
        target->working_since[executor] = now;
    if (now - target->working_since[executor] >= RECOVERY_TIME) {
        free(setback->reason);
        setback->reason = NULL;
    }
}

static size_t run_warm(struct target *target, struct input_chunk *chunk, struct error *error)
{
    enum attempt attempt = attempt_with(target, EXECUTOR_SNAPSHOT, chunk, error);
    if (attempt == ATTEMPT_REFUSED)
        close_engine(target, target->engines[EXECUTOR_SNAPSHOT]);
    if (attempt != ATTEMPT_RAN)
        return 0;
    for (size_t i = 0; i < chunk->count; i++)
        chunk->runs[i].executor = EXECUTOR_SNAPSHOT;
    return chunk->count;
}

bool target_is_warm(const struct target *target)
{
    return target->latest && target->latest->is_warm;
}

void target_cool(struct target *target, const struct warm_point *kept)
{
    struct engine **row = target->engines[EXECUTOR_SNAPSHOT];
    for (struct engine **slot = row; slot < row + ENGINES_PER_EXECUTOR; slot++) {
        if (*slot && (*slot)->is_warm && !(kept && warm_is_same((*slot)->point, *kept))) {
            close_engine(target, slot);
            breakpoints_unmute(&target->breakpoints);
        }
    }
}

size_t target_run_chunk(struct target *target, const struct input *inputs, size_t count,
                        const struct run_options *options, struct run *runs, struct error *error)
{
    struct input_chunk chunk = {inputs, 1, options, .runs = runs};
    const char *extension = extension_of(target, inputs);
    while (chunk.count < count && (inputs[chunk.count].extension == inputs->extension ||
                                   !strcmp(extension_of(target, &inputs[chunk.count]), extension)))
        chunk.count++;

    if (options->warm)
        return run_warm(target, &chunk, error);
    bool needs_spawn = options->plain || options->keep_stdout || options->watch ||
                       options->watched_block || options->on_call;
    enum executor executor = needs_spawn ? EXECUTOR_SPAWN : options->executor;
    if (options->sample)
        executor = LESSER(executor, EXECUTOR_FORK);
    for (;; executor--) {
        assert(executor < EXECUTOR_COUNT); /* spawn turns nothing down */
        double now = clock_now();
        if (now < target->setbacks[executor].disabled_until)
            continue;
        enum attempt attempt = attempt_with(target, executor, &chunk, error);
        if (attempt == ATTEMPT_RAN) {
            for (size_t i = 0; i < chunk.count; i++)
                runs[i].executor = executor;
            note_success(target, executor, now);
            return chunk.count;
        }
        if (executor == EXECUTOR_SPAWN)
            return 0;
        if (attempt == ATTEMPT_DECLINED)
            log_fallback("slower-run", 0, "an input needed a slower executor than %s: %s.",
                         executor_names[executor], error->text);
        else
            disable(target, executor, attempt == ATTEMPT_FAILED, now, error->text);
    }
}

bool target_run(struct target *target, const struct input *input, const struct run_options *options,
                struct run *run, struct error *error)
{
    return target_run_chunk(target, input, 1, options, run, error);
}

void target_output(struct target *target, size_t limit, struct buffer *out)
{
    buffer_resize(out, 0);
    if (target->latest && target->latest->executor != EXECUTOR_SNAPSHOT)
        sandbox_output(&target->latest->sandbox, limit, out);
}

bool target_read_input(struct target *target, struct buffer *out)
{
    return target->latest && sandbox_read_input(&target->latest->sandbox, out);
}

const struct setback *target_setback(const struct target *target, enum executor executor)
{
    return &target->setbacks[executor];
}

enum executor target_working_executor(const struct target *target, enum executor fastest)
{
    while (target->setbacks[fastest].reason)
        fastest--;
    return fastest;
}
