#include "target/shift.h"

#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "target/capture.h"
#include "target/tracee.h"

enum {
    FROM_USER_DISPATCH = 2 /* SYS_USER_DISPATCH, as si_code */
};

static const char scribbled[] = "it writes over the agent's memory";

/* The run in progress, as of the first tick that found it. */
struct stopwatch {
    bool started;
    size_t run;
    double cpu, wall, memory_checked;
};

/* Each of these returns whether the shift is over. */

static bool end_with(struct shift *shift, enum shift_end end, const char *cause)
{
    shift->end = end;
    shift->cause = cause;
    return true;
}

static bool on_event(struct shift *shift)
{
    const struct implant *implant = shift->implant;
    struct agent_reply reply = *implant->reply;
    frame_to_registers(&reply.frame, &shift->registers);
    shift->registers.rip = patcher_origin(&implant->patcher, implant->pid, reply.frame.rip);
    shift->signal = (siginfo_t){.si_signo = SIGABRT, .si_code = SI_TKILL};
    shift->call = reply.detail;
    switch (reply.event) {
    case AGENT_IDLE:
        return end_with(shift, shift->finished ? SHIFT_DONE : SHIFT_BROKEN, scribbled);
    case AGENT_SIGNALLED:
        return end_with(shift, SHIFT_SIGNALLED, NULL);
    case AGENT_GAVE_UP:
        return end_with(shift, SHIFT_TIMED_OUT, NULL);
    case AGENT_UNSUPPORTED:
        return end_with(shift, SHIFT_DECLINED, NULL);
    case AGENT_READ_BACK:
        return end_with(shift, SHIFT_READ_BACK, NULL);
    default:
        return end_with(shift, SHIFT_BROKEN,
                        reply.detail ? "its state cannot be put back" : scribbled);
    }
}

static bool on_fault(struct shift *shift, int signal)
{
    struct implant *implant = shift->implant;
    if (!cpu_get(implant->pid, &shift->registers))
        return end_with(shift, SHIFT_BROKEN, "its process was killed");
    bool in_agent = implant_holds(implant, shift->registers.rip);
    if (signal == SIGTRAP && in_agent)
        return on_event(shift);
    ptrace(PTRACE_GETSIGINFO, implant->pid, 0, &shift->signal);
    if (!implant->reply->running)
        return end_with(shift, SHIFT_BROKEN, scribbled);
    if (in_agent)
        return end_with(shift, SHIFT_DECLINED, "it passes bad addresses to the kernel");
    if (signal == SIGTRAP && traps_spring(shift->traps, implant->pid)) {
        if (shift->traps->sprung.count) /* then this is to be the last run */
            implant->request->count = (uint32_t)shift->finished + 1;
        return false;
    }
    if (signal == SIGSYS && shift->signal.si_code == FROM_USER_DISPATCH) {
        if (shift->signal.si_arch != AUDIT_ARCH_X86_64)
            return end_with(shift, SHIFT_DECLINED, "it makes 32-bit system calls");
        patcher_redirect(&implant->patcher, implant->pid, shift->layout, shift->registers,
                         &implant->header);
        return false;
    }
    if (implant->reply->handled >> (signal - 1) & 1)
        return end_with(shift, SHIFT_DECLINED, "it handles its own faults");
    return end_with(shift, SHIFT_SIGNALLED, NULL);
}

static bool on_tick(struct shift *shift, struct stopwatch *watch)
{
    struct implant *implant = shift->implant;
    const struct run_options *options = shift->options;
    if (shift->stop && atomic_load(shift->stop))
        return end_with(shift, SHIFT_CANCELLED, NULL);
    double cpu = tracee_cpu(implant->pid), wall = clock_now();
    size_t run = 2 * shift->finished + !!implant->reply->running;
    if (!watch->started || watch->run != run) {
        *watch = (struct stopwatch){true, run, cpu, wall, wall};
        return false;
    }
    /* The fork server judges these two exactly: this process holds memory from earlier runs, and
     * its clock stands still while it waits. */
    if (options->memory && wall - watch->memory_checked > TICK / 2) {
        struct tracee_state state;
        watch->memory_checked = wall;
        if (tracee_state(implant->pid, &state) && state.resident > options->memory)
            return end_with(shift, SHIFT_BROKEN, "it uses too much memory");
    }
    if (wall - watch->wall > 4 * (options->seconds + shift->traps->delay) + 100 * TICK)
        return end_with(shift, SHIFT_BROKEN, "it waits for something");

    /* On average the run began half a tick before it was first seen. */
    double used = cpu - watch->cpu + implant->request->tick * 0.5e-6 - shift->traps->delay;
    if (used < options->seconds || !implant->reply->running ||
        !cpu_get(implant->pid, &shift->registers))
        return false;
    if (!implant_holds(implant, shift->registers.rip) &&
        !traps_hold(shift->traps, shift->registers.rip))
        return end_with(shift, SHIFT_TIMED_OUT, NULL);
    implant->request->give_up = true;
    return false;
}

void shift_watch(struct shift *shift)
{
    const struct implant *implant = shift->implant;
    const struct agent_request *request = implant->request;
    struct stopwatch watch = {0};
    for (int status; tracee_await(implant->pid, &status); tracee_resume(implant->pid, 0)) {
        size_t finished = implant->reply->finished;
        if (implant->reply->token != request->token ||
            implant->reply->token_again != request->token || finished < shift->finished ||
            finished > request->count) {
            shift->finished = 0;
            end_with(shift, SHIFT_BROKEN, scribbled);
            return;
        }
        if (finished > shift->finished)
            traps_next_run(shift->traps);
        shift->finished = finished;
        int signal = status >> 16 ? 0 : WSTOPSIG(status);
        if (signal == SIGALRM ? on_tick(shift, &watch)
                              : capture_is_fault(signal) && on_fault(shift, signal))
            return;
    }
    shift->finished = 0;
    end_with(shift, SHIFT_BROKEN, "its process was killed");
}
