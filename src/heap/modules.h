/* What the heap checker has worked out about the program's files, and where it has put their
 * checked copies. All workers share it. */
#pragma once

#include "allocator/protocol.h"
#include "base/error.h"
#include "base/lock.h"
#include "base/table.h"
#include "heap/checks.h"

/* A place in a file that is to lead to a function of the allocator. */
struct redirection {
    enum {
        REDIRECT_FUNCTION, /* the start of malloc, say */
        REDIRECT_RESOLVER, /* of a function that picks a strlen for this processor */
        REDIRECT_SLOT,     /* a linkage table's entry, if it leads to the C library */
        REDIRECT_WRAPPED   /* the same, or if it is not bound yet */
    } kind;
    uint64_t address, target;
};

/* It keeps its address, and does not change. */
struct heap_module {
    char *path;
    struct binary binary;
    bool is_loader;
    bool has_c_library; /* it is the shared one, or a static program with symbols */
    bool has_own_allocator;
    uint64_t originals[HEAP_ORIGINALS];
    LIST(struct redirection) redirections;
    struct checked_copy checked;
};

/* Processes that load a module at one address all have its copy at one address too. No two copies
 * overlap, so an address alone tells which it is in. */
struct placement {
    const struct heap_module *module;
    uint64_t bias, start;
};

struct heap_checker {
    char *path; /* of the allocator's file */
    struct binary allocator;
    struct table exports; /* its functions' addresses in the program, by name */
    uint64_t trap;
    bool skips_interpreter; /* whose code costs most to check, and only runs a fixed script */

    pthread_mutex_t lock; /* guards the rest */
    LIST(struct heap_module *) modules;
    size_t code_size;
    bool has_static; /* a static program, in which Memcheck cannot replace malloc */
    LIST(struct placement) placements;
    struct table breakpoints; /* see heap_serve */
    struct table obstacles;   /* see heap_obstacle */
};

/* Close it even if this fails. */
bool heap_open(struct heap_checker *checker, struct error *error);
void heap_close(struct heap_checker *checker);

/* Reads the file the first time. */
const struct heap_module *heap_module(struct heap_checker *checker, const char *path);
/* Where the module's copy goes, within a jump's reach. Its `start` is 0 if there is no room. */
struct placement heap_place(struct heap_checker *checker, const struct heap_module *module,
                            uint64_t bias);
/* The copy that holds the address. It has no module if there is none. */
struct placement heap_placement_at(struct heap_checker *checker, uint64_t address);
