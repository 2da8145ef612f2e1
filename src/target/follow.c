#include "target/follow.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "launcher/protocol.h"
#include "target/capture.h"
#include "target/idle.h"
#include "target/tracee.h"

enum {
    /* A thread deep in the kernel may never stop to be looked at. */
    TICKS_TO_AWAIT_A_STOP = 250,
    TICKS_PER_FOLDER_CHECK = 16
};

/* One run in progress. */
struct pursuit {
    struct follower *follower;
    struct tree *tree;
    const struct following *plan;
    struct run *run;
    struct meter meter;
    struct idle_watch idle;
    bool dismissed; /* it went idle */
    unsigned ticks;
    bool over;
    bool in_program; /* past the launcher's code */
    bool held;       /* see OBSERVE_HOLD */
    double deadline; /* for the other tasks, once the root is gone or held; else 0 */
    bool root_gone;
    pid_t interrupted;   /* told to stop, for a sample or for the last look */
    unsigned limit_tick; /* when a limit was passed, or 0 */
    enum run_end limit;
    pid_t handling;     /* took the latest caught fault */
    bool exit_captured; /* `last` is of an exit with a status that counts as a crash */
};

void follower_open(struct follower *follower)
{
    *follower = (struct follower){0};
    tree_open(&follower->tree);
}

void follower_close(struct follower *follower)
{
    tree_close(&follower->tree);
    capture_free(&follower->last);
    capture_free(&follower->called);
    for (size_t i = 0; i < CAUGHT_LIMIT; i++)
        capture_free(&follower->caught[i]);
    for (size_t i = 0; i < SAMPLE_LIMIT; i++)
        capture_free(&follower->samples[i]);
}

static void finish(struct pursuit *pursuit, enum run_end end)
{
    pursuit->run->end = end;
    pursuit->over = true;
}

static void resume(const struct pursuit *pursuit, pid_t tid, int signal)
{
    if (pursuit->plan->observe && pursuit->in_program)
        tracee_resume_to_call(tid, signal);
    else
        tracee_resume(tid, signal);
}

static bool capture_last(struct pursuit *pursuit, pid_t tid, const siginfo_t *signal)
{
    bool captured = capture(&pursuit->follower->last, tid, signal);
    if (captured)
        pursuit->run->last = &pursuit->follower->last;
    return captured;
}

static const bool *crash_exits(const struct pursuit *pursuit)
{
    return pursuit->plan->sandbox->setup->program->crash_exit;
}

/* A new task runs only once it has stopped and its parent has named it. One that is never named
 * was started by an earlier run as that was being killed. */
static void start_if_ready(struct pursuit *pursuit, const struct task *task)
{
    const struct following *plan = pursuit->plan;
    if (!task->stopped_once || !task->announced)
        return;
    if (task->tid == plan->root && plan->registers)
        cpu_set(task->tid, plan->registers);
    if (task->tid == plan->root && memchr(crash_exits(pursuit), true, 256))
        tracee_stop_at_exit(task->tid);
    if (plan->options->watch && pursuit->in_program)
        cpu_watch(task->tid, plan->options->watch);
    resume(pursuit, task->tid, 0);
}

static void on_birth(struct pursuit *pursuit, pid_t parent, int event)
{
    pid_t tid = (pid_t)tracee_event_message(parent);
    char status[2048] = "";
    if (!tid ||
        (!proc_read(tid, "status", status, sizeof status) && !tree_find(pursuit->tree, tid)))
        return;
    struct task *task = tree_add(pursuit->tree, tid);
    task->announced = true;
    if (event == PTRACE_EVENT_CLONE && *status)
        task->process = (pid_t)proc_field(status, "\nTgid:", 10);
    if (pursuit->tree->tasks.count > MOST_THREADS ||
        tree_count_processes(pursuit->tree) > MOST_PROCESSES)
        finish(pursuit, RUN_FLOODED);
    else
        start_if_ready(pursuit, task);
}

static void on_exec(struct pursuit *pursuit, pid_t tid)
{
    pid_t former = (pid_t)tracee_event_message(tid);
    if (former != tid)
        tree_remove(pursuit->tree, former);
    pursuit->in_program = true;
    if (pursuit->plan->options->watch)
        cpu_watch(tid, pursuit->plan->options->watch);
}

static void on_exiting(struct pursuit *pursuit, pid_t tid)
{
    int status = (int)tracee_event_message(tid);
    cpu_registers registers;
    if (tid == pursuit->handling) {
        capture_last(pursuit, tid, NULL);
    } else if (!pursuit->exit_captured && WIFEXITED(status) &&
               crash_exits(pursuit)[WEXITSTATUS(status)] && cpu_get(tid, &registers) &&
               cpu_is_exiting(&registers)) {
        /* The first to exit so is the cause; a script only passes the status on. */
        pursuit->exit_captured = capture_last(pursuit, tid, NULL);
    }
}

static void note_caught(struct pursuit *pursuit, pid_t tid, const siginfo_t *signal)
{
    struct stop *caught = pursuit->follower->caught;
    size_t *count = &pursuit->run->caught_count;
    if (*count == CAUGHT_LIMIT) {
        struct stop oldest = caught[0];
        memmove(caught, caught + 1, --*count * sizeof *caught);
        caught[*count] = oldest;
    }
    *count += capture(&caught[*count], tid, signal);
    pursuit->handling = tid;
    tracee_stop_at_exit(tid);
}

/* Returns the signal to deliver. */
static int on_signal(struct pursuit *pursuit, pid_t tid, int number)
{
    siginfo_t signal;
    char status[4096];
    if (!capture_is_fault(number) || ptrace(PTRACE_GETSIGINFO, tid, 0, &signal))
        return number;
    struct traps *traps = pursuit->plan->traps;
    if (traps && number == SIGTRAP && signal.si_code == SI_KERNEL && traps_spring(traps, tid))
        return 0;
    uint64_t watch = pursuit->plan->options->watch;
    if (watch && number == SIGTRAP && signal.si_code == TRAP_HWBKPT) {
        if (cpu_has_just_called(tid, watch) && capture(&pursuit->follower->called, tid, NULL))
            pursuit->run->called = &pursuit->follower->called;
        return 0;
    }
    proc_read(tid, "status", status, sizeof status);
    uint64_t bit = 1ULL << (number - 1);
    if (proc_field(status, "\nSigCgt:", 16) & bit) {
        if (!pursuit->plan->sandbox->setup->wrapper)
            note_caught(pursuit, tid, &signal);
    } else if (!(proc_field(status, "\nSigIgn:", 16) & bit) &&
               capture_last(pursuit, tid, &signal)) {
        finish(pursuit, RUN_SIGNALLED);
    }
    return number;
}

static void on_interrupted(struct pursuit *pursuit, pid_t tid)
{
    struct follower *follower = pursuit->follower;
    struct run *run = pursuit->run;
    pursuit->interrupted = 0;
    if (pursuit->plan->options->sample && run->sample_count < SAMPLE_LIMIT &&
        capture(&follower->samples[run->sample_count], tid, NULL))
        follower->samples[run->sample_count++].asleep = pursuit->meter.suspect_sleeps;
    if (pursuit->limit_tick && capture_last(pursuit, tid, NULL)) {
        follower->last.asleep = pursuit->meter.suspect_sleeps;
        finish(pursuit, pursuit->limit);
    }
}

/* Returns whether the task is to go on. */
static bool on_call(struct pursuit *pursuit, struct task *task)
{
    const struct following *plan = pursuit->plan;
    if (!plan->observe || !call_update(&task->call, task->tid))
        return true;
    task->call.process = task->process;
    enum observation observation = plan->observe(plan->context, &task->call);
    if (observation == OBSERVE_HOLD) {
        pursuit->held = true;
        pursuit->deadline = clock_now() + TEMPLATE_SETTLE_TIME;
    }
    if (observation == OBSERVE_ABANDON) {
        pursuit->held = false;
        pursuit->over = true;
    }
    return observation == OBSERVE_ON;
}

static void on_stop(struct pursuit *pursuit, pid_t tid, int status)
{
    struct task *task = tree_add(pursuit->tree, tid);
    int event = status >> 16, signal = 0;
    if (!task->stopped_once) {
        task->stopped_once = true;
        start_if_ready(pursuit, task);
        return;
    }
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        on_birth(pursuit, tid, event);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(pursuit, tid);
    else if (event == PTRACE_EVENT_EXIT)
        on_exiting(pursuit, tid);
    else if (event == PTRACE_EVENT_SECCOMP)
        tree_guard_signal(pursuit->tree, tid, pursuit->plan->original, pursuit->plan->root);
    else if (!event && WSTOPSIG(status) != TRACEE_CALL_STOP)
        signal = on_signal(pursuit, tid, WSTOPSIG(status));
    else if (!event && !on_call(pursuit, task))
        return;
    /* Any stop answers an interruption. */
    if (tid == pursuit->interrupted && !pursuit->over)
        on_interrupted(pursuit, tid);
    if (!pursuit->over)
        resume(pursuit, tid, signal);
}

static void on_death(struct pursuit *pursuit, pid_t tid, int status, const struct rusage *usage)
{
    const struct task *task = tree_find(pursuit->tree, tid);
    bool is_root = tid == pursuit->plan->root;
    if (task && task->process == tid)
        meter_settle(&pursuit->meter, task, is_root, usage);
    tree_remove(pursuit->tree, tid);
    if (tid == pursuit->interrupted)
        pursuit->interrupted = 0;
    if (is_root) {
        if (!pursuit->dismissed)
            pursuit->run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        pursuit->root_gone = true;
        pursuit->held = false;
    }
}

static bool has_flooded_folder(const struct pursuit *pursuit)
{
    const struct sandbox *sandbox = pursuit->plan->sandbox;
    size_t bytes = (LAUNCHER_FULL_FILES - 1) * sandbox->setup->program->file_limit;
    return pursuit->ticks % TICKS_PER_FOLDER_CHECK == 0 &&
           folder_exceeds(&sandbox->folder, bytes + sandbox->input.held.size, LAUNCHER_MOST_FILES);
}

static void check_limits(struct pursuit *pursuit)
{
    const struct run_options *options = pursuit->plan->options;
    const struct meter *meter = &pursuit->meter;
    double delay = pursuit->plan->traps ? pursuit->plan->traps->delay : 0;
    double time =
        options->seconds > 0 ? (meter->cpu + meter->asleep - delay) / options->seconds : 0;
    double memory = options->memory ? (double)meter->memory / (double)options->memory : 0;
    double used = GREATER(time, memory);
    if (used >= 1 && !pursuit->limit_tick) {
        pursuit->limit_tick = pursuit->ticks;
        pursuit->limit = memory >= 1 ? RUN_OUT_OF_MEMORY : RUN_TIMED_OUT;
    }
    /* Samples are spread over the second half. */
    bool sample_due =
        options->sample && 2 * used >= 1 + (double)pursuit->run->sample_count / SAMPLE_LIMIT;
    if ((pursuit->limit_tick || sample_due) && !pursuit->interrupted &&
        !ptrace(PTRACE_INTERRUPT, meter->suspect, 0, 0))
        pursuit->interrupted = meter->suspect;
    if (pursuit->limit_tick && pursuit->ticks > pursuit->limit_tick + TICKS_TO_AWAIT_A_STOP)
        finish(pursuit, pursuit->limit);
}

/* Ends the run of a windowed program as if it had exited. */
static void dismiss(struct pursuit *pursuit, double used)
{
    pursuit->dismissed = true;
    pursuit->over = !pursuit->plan->sandbox->setup->wrapper;
    pursuit->deadline = used + WRAPPER_CLOSING_TIME;
    LIST_EACH (task, &pursuit->tree->tasks)
        if (!pursuit->over && task->tid == task->process)
            kill(task->tid, SIGTERM);
}

static void on_tick(struct pursuit *pursuit, double now)
{
    const struct sandbox *sandbox = pursuit->plan->sandbox;
    const atomic_bool *stop = sandbox->setup->stop;
    pursuit->ticks++;
    meter_read(&pursuit->meter, pursuit->tree, now);
    double used = pursuit->meter.cpu + pursuit->meter.asleep;
    if (pursuit->root_gone && pursuit->deadline == 0)
        pursuit->deadline = used + STRAGGLER_TIME;

    if (stop && atomic_load(stop))
        finish(pursuit, RUN_CANCELLED);
    else if (has_flooded_folder(pursuit))
        finish(pursuit, RUN_FLOODED);
    else if (pursuit->deadline > 0)
        pursuit->over = (pursuit->held ? now : used) > pursuit->deadline;
    else if (sandbox->display.server &&
             idle_check(&pursuit->idle, sandbox, pursuit->tree, &pursuit->meter))
        dismiss(pursuit, used);
    else
        check_limits(pursuit);
}

static bool is_settled(const struct pursuit *pursuit)
{
    size_t left = pursuit->tree->tasks.count;
    return pursuit->held ? left == 1 : pursuit->root_gone && !left;
}

bool follow(struct follower *follower, const struct following *following, struct run *run)
{
    *run =
        (struct run){.end = RUN_EXITED, .caught = follower->caught, .samples = follower->samples};
    struct pursuit pursuit = {.follower = follower,
                              .tree = &follower->tree,
                              .plan = following,
                              .run = run,
                              .meter = {.last_reading = clock_now()},
                              .in_program = following->original};
    tree_add(pursuit.tree, following->root)->announced = true;
    double limit = following->options->seconds;
    double period = limit > 0 && limit < 2 * TICK ? TICK / 4 : TICK;
    tree_tick(pursuit.tree, period);
    while (!pursuit.over && !is_settled(&pursuit)) {
        int status;
        struct rusage usage;
        pid_t tid = wait4(-1, &status, __WALL | __WNOTHREAD, &usage);
        if (tid > 0 && WIFSTOPPED(status))
            on_stop(&pursuit, tid, status);
        else if (tid > 0)
            on_death(&pursuit, tid, status, &usage);
        else if (errno != EINTR)
            break;
        double now = clock_now();
        if (!pursuit.over && !is_settled(&pursuit) && now - pursuit.meter.last_reading > period / 2)
            on_tick(&pursuit, now);
    }
    tree_tick(pursuit.tree, 0);

    bool held = pursuit.held && !pursuit.over;
    if (held)
        pursuit.tree->tasks.count = 0;
    else if (!pursuit.root_gone && run->end == RUN_SIGNALLED)
        meter_read(&pursuit.meter, pursuit.tree, pursuit.meter.last_reading);
    tree_kill(pursuit.tree);
    if (run->end == RUN_EXITED && !run->caught_count && !crash_exits(&pursuit)[run->status])
        run->last = NULL;
    run->seconds = pursuit.meter.cpu + pursuit.meter.asleep;
    run->memory = pursuit.meter.peak_memory;
    return held;
}
