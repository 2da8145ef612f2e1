/* One traced run that watches for a known fault: its path, and what flowed into the fault. */
#pragma once

#include "taint/process.h"
#include "taint/trace.h"

/* A branch in the program's own code. */
struct choice {
    uint64_t address, way; /* the way is 0 if the trace ended first */
    set_id set;
};

struct watched_process {
    uint32_t id;
    struct process process;
    LIST(struct choice) path; /* from its first read of the input */
    LIST(struct trace_place) reads;
    struct table first_reads; /* from a byte's offset to an index of `reads` */
};

/* Empty when zeroed. */
struct fault_trace {
    struct code code;
    struct sets sets;
    LIST(struct watched_process *) processes;
    struct watched_process *last; /* the one with the fault, or else the last to speak; or NULL */
    bool has_fault;               /* the run did fail at the watched place */
    struct trace_fault fault;     /* its sets are numbers in `sets` */
    int signal;                   /* that ended the run, or 0 */

    uint32_t input_size;
    size_t events;
    bool is_damaged, is_over_budget;
};

#define AUTO_FAULT_TRACE CLEANUP(fault_trace_free) struct fault_trace

/* `exit_is_fault` counts any end of the process within the watched call. It fails, with the reason,
 * if the run cannot be traced to its fault or its end. */
bool fault_trace_run(struct fault_trace *result, const struct program *program,
                     const struct input *input, const struct trace_watch *watch, bool exit_is_fault,
                     const atomic_bool *stop, struct error *error);
/* Takes in events, and returns whether more are wanted. `context` is the struct fault_trace. */
bool fault_trace_take(void *context, const struct event *events, size_t count);
void fault_trace_free(struct fault_trace *trace);

/* The last branch whose condition was made from any of those bytes, or NULL. The last `skipped` of
 * the path do not count. */
const struct choice *fault_trace_last_test(const struct fault_trace *trace, struct byte_range bytes,
                                           size_t skipped);
/* The stretch of the input that this branch has gone through, in order and with no gap, up to and
 * with what it looks at now. */
struct byte_range fault_trace_stretch(const struct fault_trace *trace, const struct choice *test);
/* The first branch that went another way than in the other run. NULL if there is none, or if the
 * runs cannot be compared. */
const struct choice *fault_trace_parting(const struct fault_trace *trace,
                                         const struct fault_trace *other);
