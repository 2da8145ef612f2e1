/* Watches over the agent while it runs one batch. */
#pragma once

#include "target/implant.h"

enum shift_end {
    SHIFT_DONE,      /* no run is in progress */
    SHIFT_SIGNALLED, /* the rest are about the run after the finished ones */
    SHIFT_TIMED_OUT,
    SHIFT_DECLINED,  /* it needs a slower executor */
    SHIFT_READ_BACK, /* it needs its output kept */
    SHIFT_BROKEN,    /* it needs a slower executor, and the process is of no more use */
    SHIFT_CANCELLED
};

struct shift {
    struct implant *implant;
    struct traps *traps;
    const struct layout *layout; /* at the snapshot */
    const struct run_options *options;
    const atomic_bool *stop;

    enum shift_end end;
    size_t finished;
    /* With SHIFT_SIGNALLED and SHIFT_TIMED_OUT. */
    cpu_registers registers;
    siginfo_t signal;
    /* With SHIFT_DECLINED and SHIFT_BROKEN: what the program did, or NULL if it made `call`. */
    const char *cause;
    unsigned call;
};

/* Returns when the process, which must be running, has stopped for good reason. */
void shift_watch(struct shift *shift);
