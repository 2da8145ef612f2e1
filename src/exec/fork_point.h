/* Runs a program as far as it can go and still be copied for any input. */
#pragma once

#include "exec/executor.h"

/* A copy has one thread. This is what to do with a program that has more by its input. */
enum hold {
    HOLD_AT_INPUT_ONLY,
    HOLD_BEFORE_THREADS
};

/* That is to its first touch of the batch's first input.
 * ATTEMPT_RAN means that `*held` is alone, entering a system call, and now the caller's. */
enum attempt fork_point_reach(struct engine *engine, const struct input_batch *batch,
                              enum hold hold, pid_t *held, struct error *error);
