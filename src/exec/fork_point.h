/* Runs a program as far as it can go and still be copied for any input. */
#pragma once

#include "exec/executor.h"

struct fork_point {
    pid_t held;         /* alone, entering a system call, and now the caller's */
    bool starts_reader; /* each run is still to start the process that reads the input */
};

/* That is to where the reader first touches the batch's first input; or else to before it starts a
 * thread; or else, unless that is a snapshot's to run, to before the command starts a process. */
enum attempt fork_point_reach(struct engine *engine, const struct input_batch *batch,
                              struct fork_point *point, struct error *error);
