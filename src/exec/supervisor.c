#include "exec/supervisor.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/kernel.h"
#include "exec/change_guard.h"
#include "exec/exec_guard.h"
#include "exec/idle.h"
#include "exec/install/objection.h"
#include "exec/leak_search.h"
#include "exec/process/capture.h"
#include "exec/process/limits.h"
#include "exec/process/tracee.h"
#include "runtime/launcher/protocol.h"

enum {
    /* A thread deep in the kernel may never stop to be looked at. */
    TICKS_TO_AWAIT_A_STOP = 250,
    TICKS_PER_FOLDER_CHECK = 16
};

/* One run in progress. */
struct live_run {
    struct supervisor *supervisor;
    struct tree *tree;
    const struct supervision *plan;
    struct run *run;
    struct usage usage;
    struct idle_watch idle;
    struct leak_search leak_search;
    bool dismissed; /* it went idle */
    unsigned ticks;
    bool over;
    bool in_program; /* past the launcher's code */
    pid_t held;      /* see CALL_HOLD */
    double deadline; /* for the other tasks, once the root is gone or held; else 0 */
    bool root_gone;
    pid_t interrupted;   /* told to stop, for a sample or for the last look */
    unsigned limit_tick; /* when a limit was passed, or 0 */
    enum run_end limit;
    pid_t handling;     /* took the latest caught fault */
    bool exit_captured; /* `last` is of an exit with a status that counts as a crash */
};

void supervisor_open(struct supervisor *supervisor)
{
    *supervisor = (struct supervisor){0};
    tree_open(&supervisor->tree);
}

void supervisor_close(struct supervisor *supervisor)
{
    tree_close(&supervisor->tree);
    capture_free(&supervisor->last);
    capture_free(&supervisor->called);
    capture_free(&supervisor->allocated);
    capture_free(&supervisor->freed);
    for (size_t i = 0; i < CAUGHT_LIMIT; i++)
        capture_free(&supervisor->caught[i]);
    for (size_t i = 0; i < SAMPLE_LIMIT; i++)
        capture_free(&supervisor->samples[i]);
}

static void finish(struct live_run *live, enum run_end end)
{
    live->run->end = end;
    live->over = true;
}

static void resume(const struct live_run *live, pid_t tid, int signal)
{
    if (live->plan->call_hook && live->in_program)
        tracee_resume_to_call(tid, signal);
    else
        tracee_resume(tid, signal);
}

static bool capture_last(struct live_run *live, pid_t tid, const siginfo_t *signal)
{
    bool captured = capture(&live->supervisor->last, tid, signal);
    if (captured)
        live->run->last = &live->supervisor->last;
    live->run->anchors = tree_add(live->tree, tid)->anchors;
    return captured;
}

static const struct program *program_of(const struct live_run *live)
{
    return live->plan->sandbox->setup->program;
}

static uint64_t watch_of(const struct live_run *live, pid_t tid)
{
    const struct run_options *options = live->plan->options;
    return anchors_move(options->watch, &options->anchors, &tree_add(live->tree, tid)->anchors);
}

static void set_watch(const struct live_run *live, pid_t tid)
{
    const struct run_options *options = live->plan->options;
    if (options->watch && live->in_program)
        cpu_watch(tid, watch_of(live, tid), options->watches_code);
}

/* A new task runs only once it has stopped and its parent has named it. One that is never named
 * was started by an earlier run as that was being killed. */
static void start_if_ready(struct live_run *live, const struct task *task)
{
    const struct supervision *plan = live->plan;
    if (!task->stopped_once || !task->announced)
        return;
    if (task->tid == plan->root && plan->registers)
        cpu_set(task->tid, plan->registers);
    const struct program *program = program_of(live);
    if (task->tid == plan->root && (program->panic_status || program_has_crash_exit(program)))
        tracee_stop_at_exit(task->tid);
    set_watch(live, task->tid);
    resume(live, task->tid, 0);
}

static void on_birth(struct live_run *live, pid_t parent, int event)
{
    pid_t tid = (pid_t)tracee_event_message(parent);
    char status[2048] = "";
    if (!tid || (!proc_read(tid, "status", status, sizeof status) && !tree_find(live->tree, tid)))
        return;
    struct task inherited = *tree_add(live->tree, parent);
    struct task *task = tree_add(live->tree, tid);
    task->announced = true;
    task->space = inherited.space;
    task->anchors = inherited.anchors;
    if (event == PTRACE_EVENT_CLONE && *status)
        task->process = (pid_t)proc_field(status, "\nTgid:", 10);
    if (live->tree->tasks.count > MOST_THREADS || tree_count_processes(live->tree) > MOST_PROCESSES)
        finish(live, RUN_FLOODED);
    else
        start_if_ready(live, task);
}

static void on_exec(struct live_run *live, pid_t tid)
{
    pid_t former = (pid_t)tracee_event_message(tid);
    if (former != tid)
        tree_remove(live->tree, former);
    struct task *task = tree_add(live->tree, tid);
    if (live->plan->installation)
        task->space = installation_exec(live->plan->installation, tid, !live->in_program);
    live->in_program = true;
    if (live->plan->options->watch)
        task->anchors = anchors_read(tid);
    set_watch(live, tid);
}

/* The program keeps root's capabilities when it becomes another user, so the kernel would agree. */
static void guard_identity(pid_t tid)
{
    char status[1024];
    const char *ids =
        proc_read(tid, "status", status, sizeof status) ? strstr(status, "\nUid:") : NULL;
    const char *root = ids ? strstr(ids, "\t0\t") : NULL;
    if (!root || root > strchr(ids + 1, '\n'))
        cpu_skip_call(tid, -EPERM);
}

static void on_filtered(struct live_run *live, pid_t tid)
{
    struct filtered_call call = call_filtered(tid);
    const struct program *program = program_of(live);
    if (call.mark == LAUNCHER_SIGNAL_TO_ID || call.mark == LAUNCHER_SIGNAL_TO_THREAD)
        tree_guard_signal(live->tree, &call, live->plan->original, live->plan->root);
    else if (call.mark == LAUNCHER_REGAIN_ROOT)
        guard_identity(tid);
    else if (call.mark >= LAUNCHER_CHANGE_PATH)
        change_guard(live->plan->sandbox, &call);
    else if (call.mark != LAUNCHER_EXEC)
        leak_search_serve(&live->leak_search, &call, program->checker == CHECKER_LEAKS);
    else if (live->in_program)
        live->run->wants_leaks |= exec_guard(program, &call);
}

static void on_exiting(struct live_run *live, pid_t tid)
{
    int status = (int)tracee_event_message(tid);
    cpu_registers registers;
    if (tid == live->handling) {
        capture_last(live, tid, NULL);
    } else if (!live->exit_captured && WIFEXITED(status) &&
               program_suspects_exit(program_of(live), WEXITSTATUS(status)) &&
               cpu_get(tid, &registers) && cpu_is_exiting(&registers)) {
        /* The first to exit so is the cause; a script only passes the status on. */
        live->exit_captured = capture_last(live, tid, NULL);
    }
}

static void note_caught(struct live_run *live, pid_t tid, const siginfo_t *signal)
{
    struct stop *caught = live->supervisor->caught;
    size_t *count = &live->run->caught_count;
    if (*count == CAUGHT_LIMIT) {
        struct stop oldest = caught[0];
        memmove(caught, caught + 1, --*count * sizeof *caught);
        caught[*count] = oldest;
    }
    *count += capture(&caught[*count], tid, signal);
    live->handling = tid;
    tracee_stop_at_exit(tid);
}

/* Returns whether the signal was the heap checker's doing. */
static bool on_heap_checker(struct live_run *live, pid_t tid, const siginfo_t *signal)
{
    struct supervisor *supervisor = live->supervisor;
    struct run *run = live->run;
    struct objection objection;
    switch (heap_explain(live->plan->installation, tree_add(live->tree, tid)->space, tid, signal,
                         &objection)) {
    case HEAP_STOP_OBJECTION:
        heap_capture(&supervisor->last, tid, &objection);
        capture_layout(&supervisor->last, tid);
        run->last = &supervisor->last;
        finish(live, RUN_SIGNALLED);
        return true;
    case HEAP_STOP_ALLOCATED:
        run->allocated = capture(&supervisor->allocated, tid, NULL) ? &supervisor->allocated : NULL;
        run->freed = NULL;
        return true;
    case HEAP_STOP_FREED:
        run->freed = capture(&supervisor->freed, tid, NULL) ? &supervisor->freed : NULL;
        return true;
    default:
        return false;
    }
}

/* Returns whether the thread was at a breakpoint of the instrumentation's. */
static bool on_breakpoint(struct live_run *live, pid_t tid)
{
    struct task task = *tree_add(live->tree, tid);
    if (!live->plan->installation ||
        !installation_serve(live->plan->installation, tid, &task.space, 0))
        return false;
    LIST_EACH (other, &live->tree->tasks)
        if (other->process == task.process)
            other->space = task.space;
    return true;
}

/* Returns the signal to deliver. */
static int on_signal(struct live_run *live, pid_t tid, int number)
{
    siginfo_t signal;
    char status[4096];
    if (!capture_is_fault(number) || ptrace(PTRACE_GETSIGINFO, tid, 0, &signal))
        return number;
    if (number == SIGTRAP && signal.si_code == SI_KERNEL && on_breakpoint(live, tid))
        return 0;
    if (program_of(live)->heap && live->plan->installation && on_heap_checker(live, tid, &signal))
        return 0;
    if (live->plan->watch_hook && number == SIGTRAP && signal.si_code == KERNEL_TRAP_WATCH) {
        live->plan->watch_hook(live->plan->context, tid);
        return 0;
    }
    uint64_t watch = live->plan->options->watch;
    if (watch && number == SIGTRAP && signal.si_code == KERNEL_TRAP_WATCH) {
        if ((live->plan->options->watches_code || cpu_has_just_called(tid, watch_of(live, tid))) &&
            capture(&live->supervisor->called, tid, NULL))
            live->run->called = &live->supervisor->called;
        return 0;
    }
    proc_read(tid, "status", status, sizeof status);
    uint64_t bit = 1ULL << (number - 1);
    if (proc_field(status, "\nSigCgt:", 16) & bit) {
        if (!live->plan->sandbox->setup->wrapper)
            note_caught(live, tid, &signal);
    } else if (!(proc_field(status, "\nSigIgn:", 16) & bit) && capture_last(live, tid, &signal)) {
        finish(live, RUN_SIGNALLED);
    }
    return number;
}

static void on_interrupted(struct live_run *live, pid_t tid)
{
    struct supervisor *supervisor = live->supervisor;
    struct run *run = live->run;
    live->interrupted = 0;
    if (live->plan->options->sample && run->sample_count < SAMPLE_LIMIT &&
        capture(&supervisor->samples[run->sample_count], tid, NULL))
        supervisor->samples[run->sample_count++].asleep = live->usage.suspect_sleeps;
    if (live->limit_tick && capture_last(live, tid, NULL)) {
        supervisor->last.asleep = live->usage.suspect_sleeps;
        finish(live, live->limit);
    }
}

/* Returns whether the task is to go on. */
static bool on_call(struct live_run *live, struct task *task)
{
    const struct supervision *plan = live->plan;
    if (!plan->call_hook || !call_update(&task->call, task->tid))
        return true;
    task->call.process = task->process;
    enum call_action action = plan->call_hook(plan->context, &task->call);
    if (action == CALL_HOLD) {
        live->held = task->tid;
        LIST_EACH (other, &live->tree->tasks)
            if (task->tid != plan->root && other->process != task->process)
                kill(other->tid, SIGKILL);
        live->deadline = clock_now() + FORK_SERVER_SETTLE_TIME;
    }
    if (action == CALL_ABANDON) {
        live->held = 0;
        live->over = true;
    }
    return action == CALL_CONTINUE;
}

static void on_stop(struct live_run *live, pid_t tid, int status)
{
    struct task *task = tree_add(live->tree, tid);
    int event = status >> 16, signal = 0;
    if (!task->stopped_once) {
        task->stopped_once = true;
        start_if_ready(live, task);
        return;
    }
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        on_birth(live, tid, event);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(live, tid);
    else if (event == PTRACE_EVENT_EXIT)
        on_exiting(live, tid);
    else if (event == PTRACE_EVENT_SECCOMP)
        on_filtered(live, tid);
    else if (!event && WSTOPSIG(status) != TRACEE_CALL_STOP)
        signal = on_signal(live, tid, WSTOPSIG(status));
    else if (!event && !on_call(live, task))
        return;
    /* Any stop answers an interruption. */
    if (tid == live->interrupted && !live->over)
        on_interrupted(live, tid);
    if (!live->over)
        resume(live, tid, signal);
}

static void on_death(struct live_run *live, pid_t tid, int status, const struct rusage *rusage)
{
    const struct task *task = tree_find(live->tree, tid);
    bool is_root = tid == live->plan->root;
    if (task && task->process == tid)
        usage_settle(&live->usage, task, is_root, rusage);
    tree_remove(live->tree, tid);
    if (tid == live->interrupted)
        live->interrupted = 0;
    if (is_root) {
        if (!live->dismissed)
            live->run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        live->root_gone = true;
    }
    if (tid == live->held)
        live->held = 0;
}

static bool has_flooded_folder(const struct live_run *live)
{
    const struct sandbox *sandbox = live->plan->sandbox;
    size_t bytes = (LAUNCHER_FULL_FILES - 1) * sandbox->setup->program->file_limit;
    return live->ticks % TICKS_PER_FOLDER_CHECK == 0 &&
           folder_exceeds(&sandbox->folder, bytes + sandbox->input.held.size, LAUNCHER_MOST_FILES);
}

static void check_limits(struct live_run *live)
{
    const struct run_options *options = live->plan->options;
    const struct usage *usage = &live->usage;
    const struct installation *installation = live->plan->installation;
    struct limits limits = {options->seconds, options->memory,
                            installation ? installation->delay : 0};
    double seconds = usage->cpu + usage->asleep;
    enum limit passed = limits_passed(&limits, seconds, usage->memory);
    if (passed && !live->limit_tick) {
        live->limit_tick = live->ticks;
        live->limit = passed == LIMIT_MEMORY ? RUN_OUT_OF_MEMORY : RUN_TIMED_OUT;
    }
    double used = limits_share(&limits, seconds, usage->memory);
    /* Samples are spread over the second half. */
    bool sample_due =
        options->sample && 2 * used >= 1 + (double)live->run->sample_count / SAMPLE_LIMIT;
    if ((live->limit_tick || sample_due) && !live->interrupted &&
        !ptrace(PTRACE_INTERRUPT, usage->suspect, 0, 0))
        live->interrupted = usage->suspect;
    if (live->limit_tick && live->ticks > live->limit_tick + TICKS_TO_AWAIT_A_STOP)
        finish(live, live->limit);
}

/* Ends the run of a windowed program as if it had exited. */
static void dismiss(struct live_run *live, double used)
{
    live->dismissed = true;
    live->over = !live->plan->sandbox->setup->wrapper;
    live->deadline = used + WRAPPER_CLOSING_TIME;
    LIST_EACH (task, &live->tree->tasks)
        if (!live->over && task->tid == task->process)
            kill(task->tid, SIGTERM);
}

static void on_tick(struct live_run *live, double now)
{
    const struct sandbox *sandbox = live->plan->sandbox;
    const atomic_bool *stop = sandbox->setup->stop;
    live->ticks++;
    usage_read(&live->usage, live->tree, now);
    double used = live->usage.cpu + live->usage.asleep;
    double linger = live->plan->linger > 0 ? live->plan->linger : program_of(live)->linger;
    if (live->root_gone && live->deadline == 0 && isfinite(linger))
        live->deadline = used + STRAGGLER_TIME + linger;

    if (stop && atomic_load(stop))
        finish(live, RUN_CANCELLED);
    else if (has_flooded_folder(live))
        finish(live, RUN_FLOODED);
    else if (live->deadline > 0)
        live->over = (live->held ? now : used) > live->deadline;
    else if (sandbox->display.server && idle_check(&live->idle, sandbox, live->tree, &live->usage))
        dismiss(live, used);
    else
        check_limits(live);
}

static bool is_settled(const struct live_run *live)
{
    size_t left = live->tree->tasks.count;
    return live->held ? left == 1 : live->root_gone && !left;
}

bool supervise(struct supervisor *supervisor, const struct supervision *plan, struct run *run)
{
    *run = (struct run){
        .end = RUN_EXITED, .caught = supervisor->caught, .samples = supervisor->samples};
    struct live_run live = {.supervisor = supervisor,
                            .tree = &supervisor->tree,
                            .plan = plan,
                            .run = run,
                            .usage = {.last_reading = clock_now()},
                            .in_program = plan->original};
    tree_add(live.tree, plan->root)->announced = true;
    if (plan->installation)
        installation_begin_run(plan->installation);
    double limit = plan->options->seconds;
    double period = limit > 0 && limit < 2 * TICK ? TICK / 4 : TICK;
    tree_tick(live.tree, period);
    while (!live.over && !is_settled(&live)) {
        int status;
        struct rusage rusage;
        pid_t tid = wait4(-1, &status, __WALL | __WNOTHREAD, &rusage);
        if (tid > 0 && WIFSTOPPED(status))
            on_stop(&live, tid, status);
        else if (tid > 0)
            on_death(&live, tid, status, &rusage);
        else if (errno != EINTR)
            break;
        double now = clock_now();
        if (!live.over && !is_settled(&live) && now - live.usage.last_reading > period / 2)
            on_tick(&live, now);
    }
    tree_tick(live.tree, 0);

    bool held = live.held && !live.over;
    if (held)
        live.tree->tasks.count = 0;
    else if (!live.root_gone && run->end == RUN_SIGNALLED)
        usage_read(&live.usage, live.tree, live.usage.last_reading);
    run->left_running = live.root_gone && live.tree->tasks.count;
    tree_kill(live.tree);
    if (run->end == RUN_EXITED && !run->caught_count &&
        !program_suspects_exit(program_of(&live), run->status))
        run->last = NULL;
    run->seconds = live.usage.cpu + live.usage.asleep;
    run->memory = live.usage.peak_memory;
    return held;
}
