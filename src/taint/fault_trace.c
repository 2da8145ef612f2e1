#include "taint/fault_trace.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/limits.h"

/* Limits for one run. They are far above what a small input needs, and keep a large one from taking
 * the machine. The wall clock allows for a busy one. */
#define SECONDS 20.0
#define WALL_SECONDS (4 * SECONDS)
#define WORK 400000000
#define MOST_EVENTS 16000000
#define MOST_PROCESSES 256
#define LINEAGE_MEMORY (512 * MEGABYTE)
#define RUN_MEMORY (2048 * MEGABYTE)

static bool switch_process(struct fault_trace *trace, uint32_t id)
{
    LIST_EACH (each, &trace->processes)
        if ((*each)->id == id)
            return (trace->last = *each);
    if (trace->processes.count == MOST_PROCESSES)
        return trace->is_over_budget = true;
    trace->last = *LIST_APPEND(&trace->processes) = memory_zeroed(1, sizeof *trace->last);
    trace->last->id = id;
    return true;
}

static void forget(struct watched_process *watched)
{
    process_free(&watched->process);
    free(watched->path.items);
    free(watched->reads.items);
    table_free(&watched->first_reads);
    *watched = (struct watched_process){.id = watched->id};
}

static bool take_payload(struct process *process, void *out, size_t size)
{
    bool fits = process->payload.size == size;
    if (fits)
        memcpy(out, process->payload.data, size);
    buffer_resize(&process->payload, 0);
    return fits;
}

static bool translate(const struct fault_trace *trace, uint32_t *set)
{
    return process_find_set(&trace->last->process, *set, trace->input_size, set);
}

static bool take_fault(struct fault_trace *trace)
{
    struct trace_fault *fault = &trace->fault;
    bool valid = take_payload(&trace->last->process, fault, sizeof *fault) &&
                 fault->role < OPERAND_COUNT && fault->count <= TRACE_REGISTERS &&
                 translate(trace, &fault->set) && translate(trace, &fault->size_set) &&
                 translate(trace, &fault->written_set);
    for (size_t i = 0; valid && i < fault->count; i++) {
        struct trace_register *each = &fault->registers[i];
        each->text[sizeof each->text - 1] = '\0';
        valid = translate(trace, &each->set) && translate(trace, &each->text_set);
    }
    return trace->has_fault = valid;
}

static bool take_event(struct fault_trace *trace, const struct event *event)
{
    struct watched_process *watched = trace->last;
    if (event->kind == EVENT_PROCESS || !watched)
        return event->kind == EVENT_PROCESS && switch_process(trace, event->value);
    struct process *process = &watched->process;
    switch (event->kind) {
    case EVENT_START:
        forget(watched);
        return true;
    case EVENT_DATA:
        buffer_append(&process->payload, &event->address, sizeof event->address);
        return true;
    case EVENT_MODULE:
        return process_add_module(process, &trace->code);
    case EVENT_SET:
        return process_add_set(process, &trace->sets, trace->input_size);
    case EVENT_CHOICE: {
        struct choice *choice = LIST_APPEND(&watched->path);
        choice->address = event->address;
        return process_find_set(process, event->value, trace->input_size, &choice->set);
    }
    case EVENT_WAY:
        if (watched->path.count)
            watched->path.items[watched->path.count - 1].way = event->address;
        return true;
    case EVENT_READ:
        table_put(&watched->first_reads, event->value - 1, watched->reads.count);
        return take_payload(process, LIST_APPEND(&watched->reads), sizeof *watched->reads.items);
    case EVENT_FAULT:
        return take_fault(trace);
    case EVENT_OUT_OF_WORK:
    case EVENT_OUT_OF_MEMORY:
        return trace->is_over_budget = true;
    default:
        return false;
    }
}

bool fault_trace_take(void *context, const struct event *events, size_t count)
{
    struct fault_trace *trace = context;
    trace->is_damaged |= !events;
    trace->is_over_budget |= (trace->events += count) > MOST_EVENTS;
    for (size_t i = 0; !trace->is_damaged && !trace->is_over_budget; i++) {
        /* After a fault the rest is let by, to learn how the run ends. */
        if (i == count || trace->has_fault)
            return !trace->has_fault || !trace->fault.is_certain;
        trace->is_damaged = !take_event(trace, &events[i]);
    }
    return false;
}

bool fault_trace_run(struct fault_trace *result, const struct program *program,
                     const struct input *input, const struct trace_watch *watch, bool exit_is_fault,
                     const atomic_bool *stop, struct error *error)
{
    *result = (struct fault_trace){.input_size = (uint32_t)input->size};
    CLEANUP(trace_free) struct trace trace;
    struct trace_options options = {.work = WORK,
                                    .lineage_memory = LINEAGE_MEMORY,
                                    .seconds = SECONDS,
                                    .memory = RUN_MEMORY,
                                    .watch = *watch};
    if (!trace_start(&trace, program, input, &options, error))
        return false;
    bool in_time = trace_follow(&trace, fault_trace_take, result, clock_now() + WALL_SECONDS, stop);
    bool ran = trace_finish(&trace, error);
    if (stop && *stop)
        return error_cancel(error);
    if (!ran)
        return false;
    result->signal = trace.signal;
    if (result->is_damaged)
        return FAIL(error, "the trace is damaged: the program may have overwritten the tracer.");
    if (result->has_fault && result->fault.is_certain)
        return true;
    if (!in_time || result->is_over_budget ||
        (trace.end != RUN_EXITED && trace.end != RUN_SIGNALLED))
        return FAIL(error, "the run is too long or too large to trace.");
    if (trace.signal == SIGILL)
        return FAIL(error, "the run stops at an instruction that Valgrind does not run.");
    result->has_fault &= trace.signal || exit_is_fault;
    return true;
}

void fault_trace_free(struct fault_trace *trace)
{
    LIST_EACH (each, &trace->processes) {
        forget(*each);
        free(*each);
    }
    free(trace->processes.items);
    code_free(&trace->code);
    sets_free(&trace->sets);
    *trace = (struct fault_trace){0};
}

const struct choice *fault_trace_last_test(const struct fault_trace *trace, struct byte_range bytes,
                                           size_t skipped)
{
    size_t length = trace->last ? trace->last->path.count : 0;
    for (size_t at = length - LESSER(skipped, length); at--;) {
        const struct choice *choice = &trace->last->path.items[at];
        struct byte_range spare;
        size_t count = 0;
        const struct byte_range *ranges =
            choice->set ? sets_ranges(&trace->sets, choice->set, &spare, &count) : NULL;
        for (size_t i = 0; i < count && ranges[i].first <= bytes.last; i++)
            if (ranges[i].last >= bytes.first)
                return choice;
    }
    return NULL;
}

struct byte_range fault_trace_stretch(const struct fault_trace *trace, const struct choice *test)
{
    struct byte_range spare;
    size_t count;
    const struct byte_range *ranges = sets_ranges(&trace->sets, test->set, &spare, &count);
    struct byte_range stretch = ranges[count - 1];
    for (const struct choice *each = test; count == 1 && each-- > trace->last->path.items;) {
        if (each->address != test->address)
            continue;
        if (!each->set)
            break;
        ranges = sets_ranges(&trace->sets, each->set, &spare, &count);
        if (count > 1 || ranges->last + 1 < stretch.first || ranges->last > stretch.last ||
            ranges->first > stretch.first)
            break;
        stretch.first = ranges->first;
    }
    return stretch;
}

const struct choice *fault_trace_parting(const struct fault_trace *trace,
                                         const struct fault_trace *other)
{
    if (trace->processes.count != 1 || other->processes.count != 1)
        return NULL;
    const struct choice *mine = trace->last->path.items, *theirs = other->last->path.items;
    size_t count = LESSER(trace->last->path.count, other->last->path.count);
    for (size_t i = 0; i < count && mine[i].address == theirs[i].address; i++)
        if (mine[i].way != theirs[i].way)
            return mine[i].way && theirs[i].way ? &mine[i] : NULL;
    return NULL;
}
