/* Follows a run through all its processes until it ends, crashes or passes a limit. */
#pragma once

#include "target/sandbox.h"
#include "target/traps.h"
#include "target/tree.h"
#include "target/tunables.h"
#include "target/x86_64.h"

/* What lasts from run to run: the tree, and the stops that a struct run points to. */
struct follower {
    struct tree tree;
    struct stop last, called, caught[CAUGHT_LIMIT], samples[SAMPLE_LIMIT];
};

enum observation {
    OBSERVE_ON,
    OBSERVE_HOLD, /* leave the root stopped here, and let the other tasks finish */
    OBSERVE_ABANDON
};

struct following {
    const struct sandbox *sandbox;
    const struct run_options *options;
    pid_t root; /* new, with its first stop still to come */
    /* For a copy of a process: the original, and the registers that the copy starts with. */
    pid_t original;
    const cpu_registers *registers;
    struct traps *traps;
    /* If set, sees every system call of the program as it starts and as it finishes. */
    enum observation (*observe)(void *context, const struct call *call);
    void *context;
};

void follower_open(struct follower *follower);
void follower_close(struct follower *follower);

/* Returns true if the root is held and alone, and now the caller's. Otherwise no task is left. */
bool follow(struct follower *follower, const struct following *following, struct run *run);
