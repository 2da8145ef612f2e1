#include "exec/survey.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "binary/runtime.h"
#include "exec/process/tracee.h"
#include "exec/relay.h"
#include "exec/sandbox/companions.h"
#include "exec/sandbox/runtime_options.h"
#include "exec/supervisor.h"
#include "runtime/harness/protocol.h"
#include "runtime/launcher/protocol.h"

/* Each survey can find the files that the last one's files led to. */
#define SURVEY_ROUNDS 24
/* How long the processes that outlive the first are watched, to see whether they do any work. */
#define SURVEY_LINGER 1.0

enum {
    MOST_PATHS = 2000,
    KEPT_OUTPUT = 8192,
    LOADER_FAILED = 127
};

struct watcher {
    struct program *program;
    struct survey *survey;
    struct sandbox sandbox;
    struct file_needs needs;
    pid_t root;
    unsigned execs; /* by the root */
    /* When the root exited, and when a process that it left last made a call; or 0. */
    double root_exit, last_work;
    struct relay relay;
    unsigned workers; /* executables that were started, other than shells and common filters */
    bool found_code;  /* that was hidden from a guessed command */
    bool goes_on;     /* after that call, without waiting for anything but time */
};

static void note_path(struct words *paths, const char *path)
{
    if (paths->count < MOST_PATHS && !words_contain(paths, path))
        words_add(paths, path);
}

/* For a call that has opened it. The system's own files, and code, are not. */
static bool is_users_file(const struct program *program, const struct call *call, const char *path)
{
    static const char *const others[] = {
        "/usr/*",    "/lib*",       "/proc/*",    "/sys/*", "/dev/*", "/etc/ld.*", "/etc/local*",
        "/etc/nss*", "/etc/passwd", "/etc/group", "*.so",   "*.so.*", "*.pyc"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!fnmatch(others[i], path, 0))
            return false;
    struct stat status;
    return strcmp(path, program->path) != 0 &&
           !stat(proc_fd_path(call->tid, (int)call->result).text, &status) &&
           S_ISREG(status.st_mode);
}

/* A guessed command sees no home folder, so code there is missed until it is among its files. */
static void note_hidden_code(struct watcher *watcher, const char *path)
{
    struct stat status;
    char start[SELFMAG];
    struct words *files = &watcher->program->files;
    if (words_contain(files, path) || stat(path, &status) || !S_ISREG(status.st_mode) ||
        fnmatch("*.so?(.*)", path, FNM_EXTMATCH))
        return;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, start, SELFMAG) != SELFMAG || memcmp(start, ELFMAG, SELFMAG) != 0)
        return;
    note_path(files, path);
    watcher->found_code = true;
}

static void watch_path(struct watcher *watcher, const struct call *call, const struct file_use *use)
{
    bool missing = call->result == -ENOENT;
    bool denied = use->writes && (call->result == -EROFS || call->result == -EACCES);
    bool opened = text_starts_with(call->name, "open") && call->result >= 0 && !use->writes;
    if (!missing && !denied && !use->creates && !opened)
        return;
    AUTO_FREE char *whole = call_whole_path(call, use);
    AUTO_FREE char *path = file_simplify(whole);
    size_t length = strlen(watcher->sandbox.path);
    bool inside = text_starts_with(path, watcher->sandbox.path) && path[length] == '/';
    const char *name = inside ? path + length + 1 : path;
    if (opened && is_users_file(watcher->program, call, name))
        note_path(&watcher->survey->opened, name);
    if (denied)
        note_path(&watcher->survey->denied, name);
    if (!inside && missing && watcher->program->is_guessed)
        note_hidden_code(watcher, path);
    if (!inside)
        return;
    if (use->creates)
        note_path(&watcher->needs.made, name);
    if (missing || denied)
        note_path(use->writes ? &watcher->needs.changed : &watcher->needs.missing, name);
}

/* ASan and MSan reserve terabytes at fixed addresses for their shadow memory. */
static bool maps_shadow(const struct call *call)
{
    const uint64_t flags = MAP_FIXED | MAP_NORESERVE;
    return !strcmp(call->name, "mmap") && call->arguments[1] >> 40 &&
           (call->arguments[3] & flags) == flags;
}

static void note_code(struct program *program, const struct call *call)
{
    if (strcmp(call->name, "mmap") != 0 || !(call->arguments[2] & PROT_EXEC))
        return;
    AUTO_FREE char *path = realpath(proc_fd_path(call->tid, (int)call->arguments[4]).text, NULL);
    if (path && !runtime_is_module(file_base_name(path)))
        note_path(&program->files, path);
}

static void note_reader(const struct watcher *watcher, const struct call *call)
{
    struct program *program = watcher->program;
    program->is_wrapped = call->process != watcher->root || watcher->execs > 1;
    free(program->reader);
    program->reader = tracee_executable(call->tid);
    program->is_32_bit = call->is_32_bit;
    program->crash_exit[HARNESS_EXITED] |= harness_inspect(program->reader).kind != HARNESS_NONE;
    program->panic_status = runtime_panic_status(program->reader);
}

static void watch_leftovers(struct watcher *watcher, const struct call *call)
{
    if (call->process == watcher->root && !strcmp(call->name, "exit_group"))
        watcher->root_exit = clock_now();
    if (call->process == watcher->root)
        return;
    AUTO_FREE char *executable = tracee_executable(call->tid);
    if (runtime_is_plumbing(file_base_name(executable)))
        return;
    watcher->last_work = clock_now();
    watcher->goes_on = call->finished || strstr(call->name, "nanosleep");
}

/* Those that end by themselves are part of the run. Those that fall idle, as a server does, get
 * twice the time that their work took. */
static void learn_linger(const struct watcher *watcher, const struct run *run)
{
    double took = watcher->last_work - watcher->root_exit, *linger = &watcher->program->linger;
    if (watcher->root_exit == 0 || watcher->last_work == 0)
        return;
    if (run->left_running && run->end == RUN_EXITED &&
        (watcher->goes_on || took > SURVEY_LINGER / 2))
        watcher->survey->was_cut_short = true;
    else if (took > 0)
        *linger = fmax(*linger, run->left_running && run->end == RUN_EXITED ? 2 * took : INFINITY);
}

static void learn_pipeline(const struct watcher *watcher, const struct input *seed,
                           const struct run *run)
{
    struct program *program = watcher->program;
    program->is_piped = relay_is_whole(&watcher->relay, seed->size);
    program->needs_wrapper |= watcher->relay.has_arrived && !program->is_piped;
    program->is_alone =
        program->reader && watcher->workers == !runtime_is_sink(file_base_name(program->reader));
    program->usual_status = run->status;
}

static enum call_action watch_call(void *context, const struct call *call)
{
    struct watcher *watcher = context;
    struct survey *survey = watcher->survey;
    watch_leftovers(watcher, call);
    if (!call->finished)
        return CALL_CONTINUE;
    watcher->program->makes_pipe |= text_starts_with(call->name, "pipe");
    watcher->program->sanitized |= maps_shadow(call);
    if (!call->result && text_starts_with(call->name, "execve")) {
        AUTO_FREE char *helper = tracee_executable(call->tid);
        watcher->workers += !runtime_is_sink(file_base_name(helper));
        if (call->tid != watcher->root || ++watcher->execs > 1)
            note_path(&watcher->program->files, helper);
    }
    note_code(watcher->program, call);
    survey->wanted_network |= !strcmp(call->name, "socket") &&
                              (call->arguments[0] == AF_INET || call->arguments[0] == AF_INET6);
    survey->crossed_folders |=
        call->result == -EXDEV && watcher->sandbox.granted & LAUNCHER_HAS_FIRST_LANDLOCK;
    if (call->result == -EPERM && *call->name)
        snprintf(survey->refused_call, sizeof survey->refused_call, "%s", call->name);
    if (relay_follow(&watcher->relay, call))
        note_reader(watcher, call);
    struct file_use uses[CALL_MOST_FILES];
    size_t count = call_files(call, uses);
    for (size_t i = 0; i < count; i++) {
        bool worked = call->result >= 0 || call->result < -4095;
        if (uses[i].path[0]) {
            watch_path(watcher, call, &uses[i]);
        } else if (uses[i].reads && worked && !survey->read_input &&
                   call_uses_file(call, &uses[i], &watcher->sandbox.input.status)) {
            survey->read_input = true;
            note_reader(watcher, call);
            relay_begin(&watcher->relay, call);
        }
    }
    return CALL_CONTINUE;
}

static bool watch_run(struct watcher *watcher, const struct target_setup *setup,
                      const struct input *seed, const struct run_options *options, struct run *run,
                      struct error *error)
{
    struct supervision plan = {.sandbox = &watcher->sandbox,
                               .options = options,
                               .call_hook = watch_call,
                               .context = watcher,
                               .linger = SURVEY_LINGER};
    struct supervisor supervisor;
    supervisor_open(&supervisor);
    if (sandbox_open(&watcher->sandbox, setup, seed->extension ? seed->extension : "", error) &&
        tree_prepare(&supervisor.tree, error) && sandbox_prepare(&watcher->sandbox, seed, error))
        plan.root = sandbox_launch(&watcher->sandbox, LAUNCH_KEEP_STDOUT, error);
    watcher->root = plan.root;
    if (plan.root) {
        supervise(&supervisor, &plan, run);
        learn_linger(watcher, run);
        learn_pipeline(watcher, seed, run);
        sandbox_output(&watcher->sandbox, KEPT_OUTPUT, &watcher->survey->output);
    }
    table_free(&watcher->relay.written);
    supervisor_close(&supervisor);
    sandbox_close(&watcher->sandbox);
    return plan.root;
}

bool target_survey(struct program *program, const struct input *seed,
                   const struct run_options *options, const atomic_bool *stop,
                   struct survey *survey, struct error *error)
{
    struct target_setup setup = {.program = program, .stop = stop};
    struct run_options limits = {.seconds = options->seconds, .memory = options->memory};
    *survey = (struct survey){0};
    scratch_sweep();
    for (char **variable = environ; *variable; variable++)
        program->wants_leaks |= runtime_options_ask_for_leaks(*variable);
    for (unsigned round = 0; round < SURVEY_ROUNDS; round++) {
        survey_free(survey);
        struct watcher watcher = {.program = program, .survey = survey};
        struct run run;
        bool ran = watch_run(&watcher, &setup, seed, &limits, &run, error);
        bool learned = fixtures_learn(program, &watcher.needs) || watcher.found_code;
        survey->status = ran && run.end == RUN_EXITED ? run.status : -1;
        learned |= companions_learn(program, seed, &watcher.needs);
        LIST_EACH (path, &watcher.needs.missing)
            if (!words_contain(&watcher.needs.made, *path))
                words_add(&survey->missing, *path);
        file_needs_free(&watcher.needs);
        if (!ran || run.end == RUN_CANCELLED)
            return ran;
        program->wants_leaks |= run.wants_leaks;
        /* A symbol that is missing but never called stops only a program bound at once. */
        bool unbound =
            run.status == LOADER_FAILED || memmem(buffer_text(&survey->output), survey->output.size,
                                                  "undefined symbol", strlen("undefined symbol"));
        if (!learned && (program->lazy_binding || !unbound))
            break;
        program->lazy_binding |= !learned;
    }
    return true;
}

void survey_free(struct survey *survey)
{
    words_free(&survey->denied);
    words_free(&survey->opened);
    words_free(&survey->missing);
    buffer_free(&survey->output);
    *survey = (struct survey){0};
}
