/* Runs a program as far as it can go and still be copied for any input. */
#pragma once

#include "target/executor.h"

/* That is to its first touch of the batch's first input. A copy has one thread, so for `fork` a
 * program that has others by then is held before the first of them starts.
 * ATTEMPT_RAN means that `*held` is alone, entering a system call, and now the caller's. */
enum attempt approach_input(struct engine *engine, const struct batch *batch, pid_t *held,
                            struct error *error);
