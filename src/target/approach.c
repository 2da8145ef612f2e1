#include "target/approach.h"

#include <sched.h>
#include <string.h>

#include "target/tracee.h"

struct approach {
    struct sandbox *sandbox;
    pid_t root;
    unsigned stage;      /* 1 in the first program that the root runs, 2 after an exec, and so on */
    unsigned goal;       /* the stage whose first thread is not to start, or 0 */
    bool has_threaded;   /* in this stage */
    bool is_root_reader; /* one of the root's threads touched the input */
    const char *obstacle;
};

static bool starts_thread(const struct call *call)
{
    uint64_t flags = 0;
    if (!strcmp(call->name, "clone"))
        flags = call->arguments[0];
    else if (!strcmp(call->name, "clone3"))
        tracee_read(call->tid, call->arguments[0], &flags, sizeof flags);
    return flags & CLONE_THREAD;
}

static bool touches_input(const struct approach *approach, const struct call *call)
{
    struct file_use uses[CALL_MOST_FILES];
    size_t count = call_files(call, uses);
    for (size_t i = 0; i < count; i++)
        if (call_uses_file(call, &uses[i], &approach->sandbox->input.status))
            return true;
    return false;
}

static enum observation on_touch(struct approach *approach, const struct call *call)
{
    if (call->is_32_bit) {
        approach->obstacle = "it is a 32-bit program";
        return OBSERVE_ABANDON;
    }
    approach->is_root_reader = call->process == approach->root;
    approach->obstacle = approach->is_root_reader
                             ? "it has other threads or children when it opens its input"
                             : "a child process reads the input";
    return call->tid == approach->root ? OBSERVE_HOLD : OBSERVE_ABANDON;
}

static enum observation observe(void *context, const struct call *call)
{
    struct approach *approach = context;
    bool by_root = call->tid == approach->root;
    if (call->finished) {
        if (by_root && !call->result && text_starts_with(call->name, "execve")) {
            approach->stage++;
            approach->has_threaded = false;
        }
        return OBSERVE_ON;
    }
    if (by_root && starts_thread(call)) {
        approach->has_threaded = true;
        if (approach->stage == approach->goal)
            return OBSERVE_HOLD;
    }
    return touches_input(approach, call) ? on_touch(approach, call) : OBSERVE_ON;
}

static enum attempt try_approach(struct approach *approach, struct engine *engine,
                                 const struct batch *batch, struct error *error)
{
    struct sandbox *sandbox = approach->sandbox = &engine->sandbox;
    if (!sandbox_prepare(sandbox, batch->inputs, error))
        return ATTEMPT_FAILED;
    approach->stage = 1;
    approach->root = sandbox_launch(sandbox, 0, error);
    if (!approach->root)
        return ATTEMPT_FAILED;
    struct run_options options = {.seconds = GREATER(batch->options->seconds, TEMPLATE_START_TIME),
                                  .memory = batch->options->memory};
    struct following following = {.sandbox = sandbox,
                                  .options = &options,
                                  .root = approach->root,
                                  .observe = observe,
                                  .context = approach};
    struct run run;
    if (follow(engine->follower, &following, &run))
        return ATTEMPT_RAN;
    error_format(error, "%s", approach->obstacle);
    return run.end == RUN_CANCELLED ? ATTEMPT_FAILED : ATTEMPT_REFUSED;
}

enum attempt approach_input(struct engine *engine, const struct batch *batch, enum hold hold,
                            pid_t *held, struct error *error)
{
    struct approach approach = {.obstacle = "it did not come to its input"};
    enum attempt attempt = try_approach(&approach, engine, batch, error);
    if (attempt == ATTEMPT_REFUSED && hold == HOLD_BEFORE_THREADS && approach.is_root_reader &&
        approach.has_threaded) {
        approach = (struct approach){.goal = approach.stage, .obstacle = approach.obstacle};
        attempt = try_approach(&approach, engine, batch, error);
    }
    *held = attempt == ATTEMPT_RAN ? approach.root : 0;
    return attempt;
}
