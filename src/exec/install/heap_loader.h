/* Puts the heap checker's allocator into a process, before any of the program's code has run. A
 * process that cannot be checked runs as it is, and heap_obstacle says why. */
#pragma once

#include "exec/install/mapper.h"
#include "instrument/passes/heap.h"

/* For a process that has just begun an executable. Returns false if it cannot be checked. */
bool heap_admit(struct heap_checker *checker, const struct process_code *process);

enum heap_load {
    HEAP_LOADED, /* just now */
    HEAP_LOADED_BEFORE,
    HEAP_TOO_EARLY, /* the C library is still to come */
    HEAP_REFUSED
};

/* It fills in the originals of the setup. */
enum heap_load heap_load(struct heap_checker *checker, const struct process_code *process,
                         const struct remote *remote, const struct heap_setup *setup);
/* Leads the process's calls to the allocator. Do it last, as it writes to code. */
void heap_redirect(struct heap_checker *checker, const struct process_code *process);
/* These two are for each stop in the loader. They tell the allocator where variables lie. */
void heap_share_atlas(struct heap_checker *checker, struct mapper *mapper);
void heap_describe_modules(struct heap_checker *checker, pid_t tid,
                           const struct placements *placements);
