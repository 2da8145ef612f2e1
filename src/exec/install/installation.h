/* Puts an instrumentation's overlays into the processes of an engine's runs, and serves their
 * breakpoints.
 *
 * A breakpoint stops the dynamic loader each time that it has loaded or unloaded libraries, and a
 * static program at its entry. So a library that comes late, and a program that a run starts, are
 * like any other. */
#pragma once

#include "exec/install/mapper.h"
#include "exec/sandbox/sandbox.h"
#include "instrument/breakpoints.h"
#include "instrument/passes/probes.h"

/* What a process has mapped, as of its latest stop in the loader. Its children start with the same.
 */
struct address_space {
    struct placements placements;
    uint64_t stop;          /* the breakpoint at which overlays are put in, or 0 */
    uint8_t beneath;        /* the byte that it replaced */
    bool is_hook;           /* it is in the loader, and stays */
    uint64_t loader_record; /* the loader's struct r_debug, or 0 */
    uint64_t last_link;     /* in the loader's list of libraries, or 0 */
    uint64_t gate;          /* that remote calls have used */
};

/* It does nothing while it has no instrumentation. The first three fields must be set. */
struct installation {
    struct instrumentation *instrumentation;
    const struct sandbox *sandbox;     /* whose launcher holds the instrumentation's file */
    struct hits *hits;                 /* gets the blocks that runs hit */
    struct probes probes;              /* if the instrumentation is that of counters */
    LIST(struct address_space) spaces; /* the fork server's, and then those of this run */
    /* A snapshot's process keeps the annexes that its runs got. Their overlays, by address. */
    struct table lasting_annexes;

    /* Of this run. */
    uint64_t watched_block; /* see struct heap_setup */
    pid_t unloading;        /* a thread whose loader has begun to remove libraries */
    bool has_unloaded;      /* so a space's last link may have gone */
    double delay;           /* that breakpoints have added to it */
};

void installation_free(struct installation *installation);
void installation_begin_run(struct installation *installation);

/* For a process that has just begun an executable. Returns its space. */
size_t installation_exec(struct installation *installation, pid_t pid, bool is_first);
/* For a process that is held at the fork point, where `at` makes a system call. From now on its
 * copies have the space 0. */
void installation_settle(struct installation *installation, pid_t pid, const cpu_registers *at);

/* For a thread that is stopped by SIGTRAP. If it is at a breakpoint of ours, lets it go on as if
 * that had never been there. `space` may then change, for all threads of the process. `gate` is as
 * for remote_open. */
bool installation_serve(struct installation *installation, pid_t tid, size_t *space, uint64_t gate);
/* The overlay whose annex holds the address, or NULL. */
const struct placement *installation_annex_at(const struct installation *installation, size_t space,
                                              uint64_t address);
