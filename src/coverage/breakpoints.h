/* Coverage that costs nothing once seen: a breakpoint at each block, taken out when it is hit.
 *
 * A block's first byte becomes int3. An edge's branch is pointed at an int3 of its own, in memory
 * added for that. Breakpoints are set in the fork server, so every copy has those that are left. A
 * library that a run loads gets its breakpoints then, and has none for edges. So does a program
 * that a run starts, if the fork server is only its wrapper. */
#pragma once

#include "base/table.h"
#include "coverage/coverage.h"
#include "process/x86_64.h"

struct armed_module {
    struct covered_module *covered;
    uint64_t bias;    /* from the file's addresses to the process's */
    uint64_t landing; /* an int3 for each block, or 0 if edges have none */
    bool is_late;     /* the fork server lacks it */
    bool is_mapped;   /* in this run */
    uint8_t *misses;  /* for each block: times hit without becoming seen */
};

/* There are none when zeroed. */
struct breakpoints {
    struct coverage *coverage;
    pid_t server;
    LIST(struct armed_module) modules;
    uint64_t loader_hook; /* an empty function that the loader calls after each change, or 0 */
    bool follows_exec;    /* the fork server is only a wrapper */
    struct table hooks;   /* the address of that in each loader's file, by its path */
    struct table foreign; /* the modules that each other program of this run has them in */
    struct coverage_request request; /* of this run */
    double delay;                    /* that breakpoints have added to this run */
    LIST(struct hit) hits;           /* in this run */
    LIST(struct hit) suspended;
    double allowance, allowed_at; /* the time that misses may still take, and as of when */
};

/* `at` is as for cpu_call. */
void breakpoints_set(struct breakpoints *breakpoints, struct coverage *coverage, pid_t server,
                     const cpu_registers *at, bool follows_exec);
void breakpoints_free(struct breakpoints *breakpoints);

/* In these, `copy` is a stopped copy of the fork server that will run again, or 0. */

/* Takes out for good what the last run hit and has since been marked as seen, puts the rest back,
 * and sets those that the request watches. */
void breakpoints_begin_run(struct breakpoints *breakpoints, pid_t copy,
                           const struct coverage_request *request);
/* For a copy that has gone on to its next run by itself, having hit no breakpoint. */
void breakpoints_next_run(struct breakpoints *breakpoints);
/* `hits` then lists what the run hit, until the next one begins. */
void breakpoints_end_run(struct breakpoints *breakpoints, pid_t copy);

/* For a thread stopped by SIGTRAP. If it is at a breakpoint, removes that and lets the thread go on
 * as if it had never been there. */
bool breakpoints_hit(struct breakpoints *breakpoints, pid_t tid);
/* For a process that has just begun another executable, and the same as above for one such. */
void breakpoints_exec(struct breakpoints *breakpoints, pid_t pid);
bool breakpoints_hit_foreign(struct breakpoints *breakpoints, pid_t tid);
/* Whether a thread at this address is on its way into a breakpoint. */
bool breakpoints_hold(const struct breakpoints *breakpoints, uint64_t address);
