/* Coverage that costs nothing once seen: a breakpoint at each point, taken out when it is hit.
 *
 * A block's first byte becomes int3. An edge's branch is pointed at an int3 of its own, in memory
 * added for that. Traps are set in the template, so every copy has those that are left. A
 * library that a run loads gets its traps then, and has none for edges. */
#pragma once

#include "code/coverage.h"
#include "target/target.h"
#include "target/x86_64.h"

struct trapped_module {
    struct covered_module *covered;
    uint64_t bias;    /* from the file's addresses to the process's */
    uint64_t landing; /* an int3 for each point, or 0 if edges have none */
    bool is_late;     /* the template lacks it */
    bool is_mapped;   /* in this run */
    uint8_t *misses;  /* for each point: times reached by runs that were of no use */
};

/* There are none when zeroed. */
struct traps {
    struct coverage *coverage;
    pid_t template;
    LIST(struct trapped_module) modules;
    uint64_t loader_hook; /* an empty function that the loader calls after each change, or 0 */
    const struct run_options *options; /* of this run */
    double delay;                      /* that traps have added to this run */
    LIST(struct reach) sprung;         /* in this run */
};

/* `at` is as for cpu_call. */
void traps_set(struct traps *traps, struct coverage *coverage, pid_t template,
               const cpu_registers *at);
void traps_free(struct traps *traps);

/* In these, `copy` is a stopped copy of the template that will run again, or 0. */

/* Sets the traps of the run's witnesses. */
void traps_begin_run(struct traps *traps, pid_t copy, const struct run_options *options);
/* For a copy that has gone on to its next run by itself, having sprung no trap. */
void traps_next_run(struct traps *traps);
/* Fills in what the run reached. What a run that did not exit reached is left to be found again. */
void traps_end_run(struct traps *traps, pid_t copy, struct run *run);

/* For a thread stopped by SIGTRAP. If it is at a trap, removes that and lets the thread go on as if
 * it had never been there. */
bool traps_spring(struct traps *traps, pid_t tid);
/* Whether a thread at this address is on its way into a trap. */
bool traps_hold(const struct traps *traps, uint64_t address);
