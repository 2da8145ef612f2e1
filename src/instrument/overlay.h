/* An overlay is a module's code as some instrumentation has changed it, in memory that the tracer
 * shares with the program. A process maps it over the module's own code. So one write here reaches
 * every process at once, and a new process gets all that is done so far for two calls of mmap.
 *
 * At first each function has only a breakpoint at its start. When that is hit, the function is
 * decoded and instrumented: it is copied with the probes of the passes, or else its blocks get
 * breakpoints. Addresses are those of the module's file. */
#pragma once

#include "base/error.h"
#include "instrument/copier.h"
#include "instrument/coverage.h"

/* It keeps its address. */
struct overlay {
    struct instrumentation *owner;
    struct code_module *module;
    struct covered_module *covered; /* or NULL */
    uint64_t copied_end;            /* functions that start from here on are not copied */
    /* The code lies in the owner's file at `offset`, and the annex after it. The annex holds the
     * passes' stubs and the copies. With no pass, it holds a breakpoint for each edge to land on.
     */
    uint64_t offset;
    uint8_t *code, *annex;
    size_t code_size, annex_size; /* whole pages */
    uint64_t annex_address;
    uint64_t stubs[PASSES];
    atomic_bool suits_its_file; /* a process has had the module's code where the file says */

    /* The owner's lock guards the rest. */
    size_t annex_used;
    unsigned *editions; /* for each function: one more than its edition when instrumented, or 0 */
    struct table detours;
    struct probe_sites sites; /* ascending */
};

/* What to add to the code, and the overlays that have it. Workers may share one. */
struct instrumentation {
    void *states[PASSES]; /* a pass is on if it has one */
    struct coverage
        *coverage; /* or NULL; its unseen blocks get breakpoints, unless they are copied */
    struct coverage_request request;
    int fd;

    pthread_mutex_t lock;     /* guards the rest */
    uint64_t size;            /* of the file */
    struct table copied_ends; /* by module */
    LIST(struct overlay *) overlays;
};

/* The first two fields must be set, and the rest zero. Close it even if this fails. */
bool instrumentation_open(struct instrumentation *instrumentation, struct error *error);
void instrumentation_close(struct instrumentation *instrumentation);
/* Says that a module's code runs as it is, and why. */
void instrumentation_lacks(const struct instrumentation *instrumentation, const char *path,
                           const char *reason);

/* The caller of these four must hold the lock. */

/* Adds zeroed pages to the file, and maps them. NULL on failure. */
void *instrumentation_extend(struct instrumentation *instrumentation, size_t size,
                             uint64_t *offset);
/* Whether the module is to have an overlay. */
bool instrumentation_wants(struct instrumentation *instrumentation, struct code_module *module);
size_t overlay_annex_size(const struct instrumentation *instrumentation,
                          const struct code_module *module);
/* The annex must be within a jump's reach of all the code. NULL on failure. */
struct overlay *overlay_make(struct instrumentation *instrumentation, struct code_module *module,
                             uint64_t annex_address);

/* Instruments the function that holds the address, for a process that is already inside. */
void overlay_enter(struct overlay *overlay, uint64_t address);

/* What a breakpoint was for. */
struct trap {
    uint64_t resume;
    struct hit hit;                /* it has no module unless the block is unseen, or watched */
    struct extent patch, function; /* what has just changed, and the function that holds it */
    size_t instrumented;           /* bytes of functions, just now */
    bool stays;                    /* it will be hit each time */
};

/* Returns whether there is or was a breakpoint at the address, and lets the code go on past it. */
bool overlay_serve(struct overlay *overlay, uint64_t address, struct trap *trap);
/* Sets or removes a block's breakpoint, in each overlay that has instrumented its function. */
void instrumentation_switch(struct instrumentation *instrumentation, struct hit hit, bool is_set);
/* The instruction whose probe lies at that address of the annex, or 0. */
uint64_t overlay_origin(struct overlay *overlay, uint64_t address);
