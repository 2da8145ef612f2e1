/* One process runs input after input, and the agent inside it puts it back between them. */
#include <math.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "target/capture.h"
#include "target/maps.h"
#include "target/shift.h"

struct snapshot {
    struct template template;
    struct implant implant;
    double born;
    struct held_input held;
    bool keep_output;
    struct stop usual;   /* has the layout of the snapshot */
    struct stop unusual; /* for a run that loaded more code */
    size_t stride;       /* how many runs a batch gets through, lately */
    double last_timeout, timeout_gap;
    uint64_t ran, declined;
};

static enum attempt open_snapshot(struct engine *engine, const struct batch *batch,
                                  struct error *error)
{
    const struct program *program = engine->sandbox.setup->program;
    if (program->sanitized || program->windowed) {
        error_format(error, program->sanitized
                                ? "a sanitizer's shadow memory is too large to put back"
                                : "its windows cannot be put back");
        return ATTEMPT_REFUSED;
    }
    struct snapshot *snapshot = engine->state = memory_zeroed(1, sizeof *snapshot);
    snapshot->timeout_gap = 1;
    enum attempt attempt =
        template_open(&snapshot->template, engine, batch, HOLD_AT_INPUT_ONLY, error);
    if (attempt == ATTEMPT_RAN)
        capture_layout(&snapshot->usual, snapshot->template.pid);
    return attempt;
}

static void snapshot_close(struct engine *engine)
{
    struct snapshot *snapshot = engine->state;
    if (!snapshot)
        return;
    implant_close(&snapshot->implant);
    template_close(&snapshot->template);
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

static void load_inputs(struct snapshot *snapshot, const struct batch *batch)
{
    struct agent_request *request = snapshot->implant.request;
    /* Inputs past a crash have to be handed over again, so where crashes are common, few go. */
    size_t most = LESSER(LESSER(batch->count, AGENT_BATCH), 2 * snapshot->stride + 4), used = 0;
    for (request->count = 0; request->count < most; request->count++) {
        const struct input *input = &batch->inputs[request->count];
        if (!request->count)
            held_input_update(&snapshot->held, input, copy_to_request, request->data);
        else if (used + input->size <= SNAPSHOT_BATCH_BYTES)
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

static void start_batch(struct snapshot *snapshot, const struct batch *batch, double now)
{
    struct implant *implant = &snapshot->implant;
    struct agent_request *request = implant->request;
    load_inputs(snapshot, batch);
    request->tick = choose_tick(snapshot, batch->options->seconds, now);
    request->keep_output = snapshot->keep_output;
    request->give_up = false;
    request->token = request->token * 0x9e3779b97f4a7c15 + 1;
    implant->reply->token = implant->reply->token_again = request->token;
    implant->reply->event = implant->reply->finished = 0;
    implant->reply->running = false;
    implant_enter(implant, &snapshot->template, implant->header.recover);
}

static struct run describe_stop(struct snapshot *snapshot, const struct shift *shift)
{
    const struct implant *implant = &snapshot->implant;
    bool signalled = shift->end == SHIFT_SIGNALLED;
    struct stop *stop = implant->reply->mapped_code ? &snapshot->unusual : &snapshot->usual;
    capture_thread(stop, implant->pid, &shift->registers, signalled ? &shift->signal : NULL);
    if (stop == &snapshot->unusual)
        capture_layout(stop, implant->pid);
    if (!signalled) {
        double now = clock_now();
        snapshot->timeout_gap +=
            (LESSER(now - snapshot->last_timeout, 1) - snapshot->timeout_gap) / 4;
        snapshot->last_timeout = now;
    }
    return (struct run){.end = signalled ? RUN_SIGNALLED : RUN_TIMED_OUT, .last = stop};
}

static enum attempt decline(struct snapshot *snapshot, const struct shift *shift,
                            struct error *error)
{
    if (++snapshot->declined < SNAPSHOT_PATIENCE || snapshot->declined < 3 * snapshot->ran)
        return ATTEMPT_DECLINED;
    AUTO_FREE char *call = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)shift->call);
    if (shift->cause)
        error_format(error, "%s", shift->cause);
    else
        error_format(error, "it calls %s in a way that cannot be undone",
                     call ? call : "the kernel");
    return ATTEMPT_REFUSED;
}

static enum attempt snapshot_run(struct engine *engine, struct batch *batch, struct error *error)
{
    enum attempt opened = engine->state ? ATTEMPT_RAN : open_snapshot(engine, batch, error);
    if (opened != ATTEMPT_RAN)
        return opened;
    struct snapshot *snapshot = engine->state;
    struct implant *implant = &snapshot->implant;
    double now = clock_now();
    if (!implant->pid || now - snapshot->born > SNAPSHOT_LIFETIME) {
        implant_close(implant);
        snapshot->born = now;
        snapshot->held.base = NULL;
        if (!implant_open(implant, &snapshot->template, &engine->sandbox, error))
            return ATTEMPT_FAILED;
    }

    struct traps *traps = &snapshot->template.traps;
    traps_begin_run(traps, implant->pid, batch->options);
    start_batch(snapshot, batch, now);
    struct shift shift = {.implant = implant,
                          .traps = traps,
                          .layout = &snapshot->usual.layout,
                          .options = batch->options,
                          .stop = engine->sandbox.setup->stop};
    shift_watch(&shift);
    size_t count = shift.finished;
    for (size_t i = 0; i < count; i++)
        batch->runs[i] = (struct run){.end = RUN_EXITED, .status = implant->reply->statuses[i]};
    size_t implant_count = implant->request->count;
    if (count < implant_count) {
        if (shift.end == SHIFT_SIGNALLED || shift.end == SHIFT_TIMED_OUT)
            batch->runs[count++] = describe_stop(snapshot, &shift);
        else if (shift.end == SHIFT_CANCELLED)
            batch->runs[count++] = (struct run){.end = RUN_CANCELLED};
    }
    if (shift.end == SHIFT_BROKEN || shift.end == SHIFT_CANCELLED)
        implant_close(implant);
    traps_end_run(traps, implant->pid, count == implant_count ? &batch->runs[count - 1] : NULL);
    snapshot->keep_output |= shift.end == SHIFT_READ_BACK;
    if (count < batch->count)
        snapshot->stride = (3 * snapshot->stride + count + 2) / 4;
    snapshot->ran += count;
    if (!count)
        return decline(snapshot, &shift, error);
    batch->count = count;
    return ATTEMPT_RAN;
}

const struct executor_methods snapshot_methods = {snapshot_run, snapshot_close};
