/* What the target asks of each way to run a program. */
#pragma once

#include "exec/supervisor.h"

/* One executor's processes, for inputs of one file extension, with coverage or without. */
struct engine {
    enum executor executor;
    char *extension;
    struct coverage *coverage;
    unsigned edition; /* of that, when the engine was opened */
    struct sandbox sandbox;
    struct supervisor *supervisor;
    void *state; /* the executor's own */
};

struct input_batch {
    const struct input *inputs;
    size_t count;
    const struct run_options *options;
    struct run *runs;
};

enum attempt {
    ATTEMPT_RAN,      /* `count` is now how many */
    ATTEMPT_DECLINED, /* the first input needs a slower executor; the error says why */
    ATTEMPT_REFUSED,  /* so does the program */
    ATTEMPT_FAILED    /* the engine is broken */
};

struct executor_methods {
    enum attempt (*run)(struct engine *engine, struct input_batch *batch, struct error *error);
    void (*close)(struct engine *engine); /* may be NULL */
};

extern const struct executor_methods spawn_methods, fork_methods, snapshot_methods;
