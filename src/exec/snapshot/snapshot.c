/* One process runs input after input, and the agent inside it puts it back between them. */
#include <math.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "exec/process/capture.h"
#include "exec/process/maps.h"
#include "exec/process/tracee.h"
#include "exec/process/usage.h"
#include "exec/snapshot/agent_setup.h"
#include "exec/snapshot/monitor.h"

/* What stopping a snapshot's process to look at its clock costs. */
#define SNAPSHOT_LOOK_COST 20e-6
#define SNAPSHOT_SHORTEST_TICK 125e-6
/* A chunk's inputs should stay in the processor's cache. */
#define SNAPSHOT_CHUNK_BYTES ((size_t)256 * 1024)
/* A new process now and then bounds whatever leaks from run to run unnoticed. */
#define SNAPSHOT_LIFETIME 10.0

struct snapshot {
    struct fork_server server;
    struct agent_process agent;
    double born;
    struct held_input held;
    bool keep_output;
    bool fills_pipe;     /* so the command's status is that of a later process */
    struct stop usual;   /* has the layout of the snapshot */
    struct stop unusual; /* for a run that loaded more code */
    size_t stride;       /* how many runs a chunk gets through, lately */
    double last_timeout, timeout_gap;
};

static enum attempt open_snapshot(struct engine *engine, const struct input_chunk *chunk,
                                  struct error *error)
{
    const struct program *program = engine->sandbox.setup->program;
    if (program->windowed || program->is_32_bit) {
        error_format(error, program->windowed ? "its windows cannot be put back"
                                              : "it is a 32-bit program");
        return ATTEMPT_REFUSED;
    }
    struct snapshot *snapshot = engine->state = memory_zeroed(1, sizeof *snapshot);
    snapshot->timeout_gap = 1;
    enum attempt attempt = fork_server_open(&snapshot->server, engine, chunk, error);
    if (attempt != ATTEMPT_RAN)
        return attempt;
    if (program->sanitized && !agent_setup_knows_shadow(snapshot->server.pid)) {
        error_format(error, "its sanitizer's shadow memory is too large to put back");
        return ATTEMPT_REFUSED;
    }
    LIST_EACH (file, &snapshot->server.files)
        snapshot->fills_pipe |= file->fd == STDOUT_FILENO && file->is_of_pipeline;
    capture_layout(&snapshot->usual, snapshot->server.pid);
    return ATTEMPT_RAN;
}

static void snapshot_close(struct engine *engine)
{
    struct snapshot *snapshot = engine->state;
    if (!snapshot)
        return;
    agent_unload(&snapshot->agent);
    fork_server_close(&snapshot->server);
    capture_free(&snapshot->usual);
    capture_free(&snapshot->unusual);
    free(snapshot->held.changed.items);
    free(snapshot);
}

static bool copy_to_request(void *context, const struct input *input, size_t offset, size_t size)
{
    if (size)
        memcpy((uint8_t *)context + offset, input->data + offset, size);
    return true;
}

static void load_inputs(struct snapshot *snapshot, const struct input_chunk *chunk)
{
    struct agent_request *request = snapshot->agent.request;
    /* Inputs past a crash have to be handed over again, so where crashes are common, few go. */
    size_t most = LESSER(LESSER(chunk->count, AGENT_CHUNK), 2 * snapshot->stride + 4), used = 0;
    for (request->count = 0; request->count < most; request->count++) {
        const struct input *input = &chunk->inputs[request->count];
        if (!request->count)
            held_input_update(&snapshot->held, input, copy_to_request, request->data);
        else if (used + input->size <= SNAPSHOT_CHUNK_BYTES)
            copy_to_request(request->data + used, input, 0, input->size);
        else
            break;
        request->inputs[request->count].offset = (uint32_t)used;
        request->inputs[request->count].size = (uint32_t)input->size;
        used += (input->size + 63) / 64 * 64;
    }
}

/* Each tick costs a look, and each hang runs on for about a tick. This makes the sum least. */
static uint32_t choose_tick(const struct snapshot *snapshot, double limit, double now)
{
    double gap = GREATER(snapshot->timeout_gap, now - snapshot->last_timeout);
    double wanted = GREATER(sqrt(SNAPSHOT_LOOK_COST * gap), limit / 4);
    double tick = SNAPSHOT_SHORTEST_TICK;
    while (2 * tick <= LESSER(wanted, TICK))
        tick *= 2;
    return (uint32_t)(tick * 1e6);
}

static void start_chunk(struct snapshot *snapshot, const struct input_chunk *chunk, double now)
{
    struct agent_process *agent = &snapshot->agent;
    struct agent_request *request = agent->request;
    load_inputs(snapshot, chunk);
    request->tick = choose_tick(snapshot, chunk->options->seconds, now);
    request->keep_output = snapshot->keep_output;
    request->give_up = false;
    request->token = request->token * 0x9e3779b97f4a7c15 + 1;
    agent->reply->token = agent->reply->token_again = request->token;
    agent->reply->event = agent->reply->finished = 0;
    agent->reply->running = false;
    agent_resume_at(agent, &snapshot->server, agent->header.recover);
}

static struct run describe_stop(struct snapshot *snapshot, const struct monitor *monitor)
{
    const struct agent_process *agent = &snapshot->agent;
    bool signalled = monitor->end != MONITOR_TIMED_OUT;
    struct stop *stop = agent->reply->mapped_code ? &snapshot->unusual : &snapshot->usual;
    if (monitor->end == MONITOR_OBJECTED)
        heap_capture(stop, agent->pid, &monitor->objection);
    else
        capture_thread(stop, agent->pid, &monitor->registers, signalled ? &monitor->signal : NULL);
    if (stop == &snapshot->unusual)
        capture_layout(stop, agent->pid);
    if (!signalled) {
        double now = clock_now();
        snapshot->timeout_gap +=
            (LESSER(now - snapshot->last_timeout, 1) - snapshot->timeout_gap) / 4;
        snapshot->last_timeout = now;
    }
    return (struct run){.end = signalled ? RUN_SIGNALLED : RUN_TIMED_OUT, .last = stop};
}

static enum attempt decline(const struct monitor *monitor, struct error *error)
{
    AUTO_FREE char *call = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)monitor->call);
    if (monitor->cause)
        error_format(error, "%s", monitor->cause);
    else
        error_format(error, "it calls %s in a way that cannot be undone",
                     call ? call : "the kernel");
    return ATTEMPT_DECLINED;
}

static double processor_time(const struct agent_process *agent)
{
    return tracee_cpu(agent->pid) + clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static enum attempt snapshot_run(struct engine *engine, struct input_chunk *chunk,
                                 struct error *error)
{
    enum attempt opened = engine->state ? ATTEMPT_RAN : open_snapshot(engine, chunk, error);
    if (opened != ATTEMPT_RAN)
        return opened;
    struct snapshot *snapshot = engine->state;
    struct agent_process *agent = &snapshot->agent;
    double now = clock_now();
    if (!agent->pid || now - snapshot->born > SNAPSHOT_LIFETIME) {
        agent_unload(agent);
        snapshot->born = now;
        snapshot->held.base = NULL;
        table_free(&engine->installation.lasting_annexes);
        if (!agent_load(agent, &snapshot->server, &engine->sandbox, error))
            return ATTEMPT_FAILED;
    }

    double spent = chunk->options->is_timed ? processor_time(agent) : 0;
    installation_begin_run(&engine->installation);
    start_chunk(snapshot, chunk, now);
    struct monitor monitor = {.agent = agent,
                              .installation = &engine->installation,
                              .layout = &snapshot->usual.layout,
                              .sandbox = &engine->sandbox,
                              .program = engine->sandbox.setup->program,
                              .options = chunk->options,
                              .stop = engine->sandbox.setup->stop};
    monitor_watch(&monitor);
    size_t count = monitor.finished;
    for (size_t i = 0; i < count; i++)
        chunk->runs[i] = (struct run){.end = RUN_EXITED,
                                      .status = snapshot->fills_pipe ? monitor.program->usual_status
                                                                     : agent->reply->statuses[i]};
    if (chunk->options->is_timed)
        chunk->runs->seconds = processor_time(agent) - spent;
    size_t loaded_count = agent->request->count;
    if (count < loaded_count) {
        if (monitor.end == MONITOR_SIGNALLED || monitor.end == MONITOR_OBJECTED ||
            monitor.end == MONITOR_TIMED_OUT)
            chunk->runs[count++] = describe_stop(snapshot, &monitor);
        else if (monitor.end == MONITOR_CANCELLED)
            chunk->runs[count++] = (struct run){.end = RUN_CANCELLED};
    }
    if (monitor.end == MONITOR_BROKEN || monitor.end == MONITOR_CANCELLED)
        agent_unload(agent);
    /* What was recorded is of the run that ended the chunk, which may be for another executor. */
    chunk->is_unfinished = count < loaded_count && monitor.end > MONITOR_TIMED_OUT;
    bool learns_to_keep = monitor.end == MONITOR_READ_BACK && !snapshot->keep_output;
    snapshot->keep_output |= learns_to_keep;
    if (learns_to_keep && !count) {
        chunk->count = 1; /* the blocks that have been hit are that input's */
        probes_begin_chunk(&engine->installation.probes, chunk->options->recording);
        return snapshot_run(engine, chunk, error);
    }
    if (count < chunk->count)
        snapshot->stride = (3 * snapshot->stride + count + 2) / 4;
    if (!count)
        return decline(&monitor, error);
    chunk->count = count;
    return ATTEMPT_RAN;
}

const struct executor_methods snapshot_methods = {snapshot_run, snapshot_close};
