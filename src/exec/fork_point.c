#include "exec/fork_point.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "binary/runtime.h"
#include "exec/process/tracee.h"

enum way {
    AT_THE_INPUT,
    BEFORE_THREADS, /* and timers, of the reader */
    BEFORE_CHILDREN /* of the first process */
};

struct search {
    enum way way;
    const struct program *program;
    struct sandbox *sandbox;
    pid_t root, held;
    bool has_threaded, has_forked, has_timer;
    unsigned draws; /* see count_draws */
    const char *obstacle;
    struct warm_up pass;
    struct warm_point point;
    bool serves_pipes; /* a snapshot's agent will stand in for the rest of a pipeline */
};

static bool starts_task(const struct call *call)
{
    return strstr(call->name, "fork") || text_starts_with(call->name, "clone");
}

/* A pipe that the fork server held open would never end for a run. */
static bool prepares_child(const struct call *call)
{
    return starts_task(call) || text_starts_with(call->name, "pipe") ||
           !strcmp(call->name, "socketpair");
}

static bool starts_thread(const struct call *call)
{
    uint64_t flags = 0;
    if (!strcmp(call->name, "clone"))
        flags = call->arguments[0];
    else if (!strcmp(call->name, "clone3"))
        tracee_read(call->tid, call->arguments[0], &flags, sizeof flags);
    return flags & CLONE_THREAD;
}

static bool makes_timer(const struct call *call)
{
    return !strcmp(call->name, "setitimer") || !strcmp(call->name, "timer_create");
}

/* A timer of a second or more is a watchdog. Runs that it would stop meet our own limit first, and
 * are then tried in fresh processes. */
static void note_timer(struct search *search, const struct call *call)
{
    struct itimerspec timer = {0}; /* a struct itimerval has the same shape */
    size_t argument = !strcmp(call->name, "setitimer")       ? 1
                      : !strcmp(call->name, "timer_settime") ? 2
                                                             : 0;
    if (argument && tracee_read(call->tid, call->arguments[argument], &timer, sizeof timer))
        search->has_timer = !timer.it_value.tv_sec && timer.it_value.tv_nsec;
}

/* The C library's allocator makes one small draw in every program, so that counts half. */
static unsigned count_draws(const struct call *call)
{
    struct file_use uses[CALL_MOST_FILES];
    if (!strcmp(call->name, "getrandom"))
        return call->arguments[1] == sizeof(long) && call->arguments[2] == GRND_NONBLOCK ? 1 : 2;
    return text_starts_with(call->name, "open") && call_files(call, uses) &&
                   !fnmatch("/dev/*random", uses->path, 0)
               ? 2
               : 0;
}

static bool touches_input(const struct search *search, const struct call *call)
{
    struct file_use uses[CALL_MOST_FILES];
    size_t count = call_files(call, uses);
    struct stat input = search->sandbox->input.status;
    if (count && search->serves_pipes && search->program->is_piped &&
        stat(proc_fd_path(call->tid, STDIN_FILENO).text, &input))
        return false;
    for (size_t i = 0; i < count; i++)
        if (call_uses_file(call, &uses[i], &input))
            return true;
    return false;
}

static bool is_reader(const struct search *search, const struct call *call)
{
    if (!search->program->is_wrapped)
        return call->process == search->root;
    AUTO_FREE char *executable = tracee_executable(call->tid);
    return !strcmp(executable, search->program->reader);
}

/* Whether it needs some other process at the far end of a descriptor. */
static bool has_partner(const struct search *search, pid_t pid)
{
    AUTO_WORDS names = {0};
    file_list(AT_FDCWD, proc_path(pid, "fd").text, &names);
    LIST_EACH (name, &names) {
        struct stat status;
        int fd = (int)strtol(*name, NULL, 10);
        bool is_served = search->serves_pipes && fd <= STDERR_FILENO &&
                         (fd != STDIN_FILENO || search->program->is_piped);
        if (!stat(proc_fd_path(pid, fd).text, &status) &&
            ((S_ISFIFO(status.st_mode) && !is_served) || S_ISSOCK(status.st_mode)))
            return true;
    }
    return false;
}

static enum call_action hold(struct search *search, const struct call *call)
{
    search->obstacle = "it has other threads or children when it opens its input";
    if (call->tid != call->process)
        return CALL_ABANDON;
    if (call->tid != search->root && has_partner(search, call->tid)) {
        search->obstacle = "the process that reads the input is part of a pipeline";
        return CALL_ABANDON;
    }
    search->held = call->tid;
    return CALL_HOLD;
}

static enum call_action follow_pass(struct search *search, const struct call *call)
{
    note_timer(search, call);
    if (call->tid == call->process && is_reader(search, call))
        warm_up_on_call(&search->pass, call->tid,
                        search->pass.phase == PASS_ENTERED && touches_input(search, call));
    return CALL_CONTINUE;
}

static void watch_hook(void *context, pid_t tid)
{
    warm_up_on_watch(&((struct search *)context)->pass, tid);
}

static enum call_action call_hook(void *context, const struct call *call)
{
    struct search *search = context;
    bool is_passing = search->point.function && search->pass.phase != PASS_OVER;
    if (search->held ||
        (search->point.is_late && !is_passing && touches_input(search, call) &&
         warm_passes_call(call)) ||
        call->finished)
        return CALL_CONTINUE;
    search->draws += count_draws(call);
    if (is_passing)
        return follow_pass(search, call);
    if (search->way == BEFORE_CHILDREN)
        return prepares_child(call) || makes_timer(call) || touches_input(search, call)
                   ? hold(search, call)
                   : CALL_CONTINUE;
    bool threads = starts_task(call) && starts_thread(call);
    bool is_early = threads || makes_timer(call);
    search->has_forked |= starts_task(call) && !threads;
    note_timer(search, call);
    if (!is_early && !touches_input(search, call))
        return CALL_CONTINUE;
    if (!is_reader(search, call))
        return search->program->is_wrapped || makes_timer(call) ? CALL_CONTINUE : CALL_ABANDON;
    search->has_threaded |= threads;
    if (search->way == BEFORE_THREADS)
        return hold(search, call);
    if (is_early)
        return CALL_CONTINUE;
    search->obstacle = "it sets a timer before it opens its input";
    return search->has_timer ? CALL_ABANDON : hold(search, call);
}

static enum attempt try_search(struct search *search, struct engine *engine,
                               const struct input_chunk *chunk, struct error *error)
{
    struct sandbox *sandbox = search->sandbox = &engine->sandbox;
    const struct warm_plan *warm = chunk->options->warm;
    if (!tree_prepare(&engine->supervisor->tree, error) ||
        !sandbox_prepare(sandbox, warm ? warm->seed : chunk->inputs, error))
        return ATTEMPT_FAILED;
    search->held = 0;
    search->draws = 0;
    search->root = sandbox_launch(sandbox, 0, error);
    if (!search->root)
        return ATTEMPT_FAILED;
    struct run_options options = {.seconds =
                                      GREATER(chunk->options->seconds, FORK_SERVER_START_TIME),
                                  .memory = chunk->options->memory};
    struct supervision plan = {.sandbox = sandbox,
                               .options = &options,
                               .root = search->root,
                               /* The heap checker must see every block. */
                               .installation = search->program->heap ? &engine->installation : NULL,
                               .call_hook = call_hook,
                               .watch_hook = engine->point.function ? watch_hook : NULL,
                               .context = search};
    struct run run;
    if (supervise(engine->supervisor, &plan, &run))
        return ATTEMPT_RAN;
    error_format(error, "%s", search->obstacle);
    return run.end == RUN_CANCELLED ? ATTEMPT_FAILED : ATTEMPT_REFUSED;
}

enum attempt fork_point_reach(struct engine *engine, const struct input_chunk *chunk, pid_t *held,
                              struct error *error)
{
    const struct program *program = engine->sandbox.setup->program;
    struct search search = {AT_THE_INPUT, program, .obstacle = "it did not come to its input",
                            .pass = {chunk->options->warm, .file = &engine->sandbox.input},
                            .point = engine->point};
    /* A status that counts as a crash may be the word of a later process, such as grep. */
    search.serves_pipes = engine->executor == EXECUTOR_SNAPSHOT && program->is_alone &&
                          !program_has_crash_exit(program);
    bool needs_wrapper = program->is_wrapped &&
                         (program->needs_wrapper || (program->is_piped && !search.serves_pipes) ||
                          runtime_is_filter(file_base_name(program->reader)));
    enum attempt attempt = ATTEMPT_REFUSED;
    if (needs_wrapper)
        error_format(error, "its result depends on more than the process that reads the input");
    else
        attempt = try_search(&search, engine, chunk, error);
    if (attempt == ATTEMPT_REFUSED && !engine->point.function &&
        (search.has_timer ? engine->executor == EXECUTOR_FORK : search.has_threaded)) {
        search.way = BEFORE_THREADS;
        attempt = try_search(&search, engine, chunk, error);
    }
    if (attempt == ATTEMPT_REFUSED && engine->executor == EXECUTOR_FORK &&
        (needs_wrapper || search.has_forked)) {
        search.way = BEFORE_CHILDREN;
        attempt = try_search(&search, engine, chunk, error);
    }
    *held = attempt == ATTEMPT_RAN ? search.held : 0;
    engine->is_in_pipeline = search.serves_pipes && search.held != search.root;
    engine->is_random = search.draws > 1;
    return attempt;
}
