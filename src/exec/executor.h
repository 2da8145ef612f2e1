/* What the target asks of each way to run a program. */
#pragma once

#include "exec/supervisor.h"
#include "exec/warm.h"

/* How many inputs were run, and how many needed a slower executor. Both fade. */
struct attempts {
    double ran, declined;
};

/* One executor's processes, for inputs of one file extension, with one instrumentation or none. */
struct engine {
    enum executor executor;
    char *extension;
    bool is_warm;
    struct warm_point point;
    struct target_setup setup;
    struct installation installation;
    double cost;         /* of starting up, in seconds; 0 if each run starts anew */
    double born, worked; /* when it was opened, and the seconds that its chunks have taken */
    bool is_random;      /* its start-up draws random bytes, which all its runs share */
    bool is_in_pipeline; /* its standard streams may be pipes, whose far ends have been killed */
    struct attempts warm_attempts;
    struct sandbox sandbox;
    struct supervisor *supervisor;
    void *state; /* the executor's own */
};

struct input_chunk {
    const struct input *inputs;
    size_t count;
    const struct run_options *options;
    struct run *runs;
    bool is_unfinished; /* a run after the last was begun, and what is recorded is of that one */
};

enum attempt {
    ATTEMPT_RAN,      /* `count` is now how many */
    ATTEMPT_DECLINED, /* the first input needs a slower executor; the error says why */
    ATTEMPT_REFUSED,  /* so does the program */
    ATTEMPT_FAILED    /* the engine is broken */
};

struct executor_methods {
    enum attempt (*run)(struct engine *engine, struct input_chunk *chunk, struct error *error);
    void (*close)(struct engine *engine); /* may be NULL */
};

extern const struct executor_methods spawn_methods, fork_methods, snapshot_methods;
