#include "exec/fork_point.h"

#include <sched.h>
#include <string.h>

#include "process/tracee.h"

struct search {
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

static bool touches_input(const struct search *search, const struct call *call)
{
    struct file_use uses[CALL_MOST_FILES];
    size_t count = call_files(call, uses);
    for (size_t i = 0; i < count; i++)
        if (call_uses_file(call, &uses[i], &search->sandbox->input.status))
            return true;
    return false;
}

static enum call_action on_touch(struct search *search, const struct call *call)
{
    if (call->is_32_bit) {
        search->obstacle = "it is a 32-bit program";
        return CALL_ABANDON;
    }
    search->is_root_reader = call->process == search->root;
    search->obstacle = search->is_root_reader
                           ? "it has other threads or children when it opens its input"
                           : "a child process reads the input";
    return call->tid == search->root ? CALL_HOLD : CALL_ABANDON;
}

static enum call_action call_hook(void *context, const struct call *call)
{
    struct search *search = context;
    bool by_root = call->tid == search->root;
    if (call->finished) {
        if (by_root && !call->result && text_starts_with(call->name, "execve")) {
            search->stage++;
            search->has_threaded = false;
        }
        return CALL_CONTINUE;
    }
    if (by_root && starts_thread(call)) {
        search->has_threaded = true;
        if (search->stage == search->goal)
            return CALL_HOLD;
    }
    return touches_input(search, call) ? on_touch(search, call) : CALL_CONTINUE;
}

static enum attempt try_search(struct search *search, struct engine *engine,
                               const struct input_batch *batch, struct error *error)
{
    struct sandbox *sandbox = search->sandbox = &engine->sandbox;
    if (!tree_prepare(&engine->supervisor->tree, error) ||
        !sandbox_prepare(sandbox, batch->inputs, error))
        return ATTEMPT_FAILED;
    search->stage = 1;
    search->root = sandbox_launch(sandbox, 0, error);
    if (!search->root)
        return ATTEMPT_FAILED;
    struct run_options options = {.seconds =
                                      GREATER(batch->options->seconds, FORK_SERVER_START_TIME),
                                  .memory = batch->options->memory};
    struct supervision plan = {.sandbox = sandbox,
                               .options = &options,
                               .root = search->root,
                               .call_hook = call_hook,
                               .context = search};
    struct run run;
    if (supervise(engine->supervisor, &plan, &run))
        return ATTEMPT_RAN;
    error_format(error, "%s", search->obstacle);
    return run.end == RUN_CANCELLED ? ATTEMPT_FAILED : ATTEMPT_REFUSED;
}

enum attempt fork_point_reach(struct engine *engine, const struct input_batch *batch,
                              enum hold hold, pid_t *held, struct error *error)
{
    struct search search = {.obstacle = "it did not come to its input"};
    enum attempt attempt = try_search(&search, engine, batch, error);
    if (attempt == ATTEMPT_REFUSED && hold == HOLD_BEFORE_THREADS && search.is_root_reader &&
        search.has_threaded) {
        search = (struct search){.goal = search.stage, .obstacle = search.obstacle};
        attempt = try_search(&search, engine, batch, error);
    }
    *held = attempt == ATTEMPT_RAN ? search.root : 0;
    return attempt;
}
