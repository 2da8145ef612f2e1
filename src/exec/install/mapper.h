/* Finds which modules a process has loaded, and maps overlays over them. */
#pragma once

#include "exec/process/remote.h"
#include "instrument/passes/probes.h"

struct loaded_module {
    struct code_module *code;
    uint64_t bias; /* from the file's addresses to the process's */
    const struct module *mapped;
};

/* An overlay in a process. */
struct placement {
    struct overlay *overlay;
    uint64_t bias; /* as above */
};

struct placements {
    struct placement *items;
    size_t count, capacity;
};

/* Empty when zeroed. */
struct process_code {
    bool has_run; /* the program has had the chance to change its own code */
    /* Changes are those that symfuzz's preloaded library makes to libFuzzer. Such pages stay as
     * they are. */
    bool keeps_changes;
    pid_t tid;
    struct maps maps;
    struct layout layout;
    LIST(struct loaded_module) modules; /* the program first */
};

#define AUTO_PROCESS_CODE CLEANUP(process_code_free) struct process_code

void process_code_read(struct process_code *process, pid_t tid);
void process_code_free(struct process_code *process);

/* The first five fields must be set, and `fd` must be -1. mapper_repeat needs no `process`. */
struct mapper {
    struct instrumentation *instrumentation;
    const struct probes *probes;
    struct process_code *process;
    const struct remote *remote;
    pid_t launcher;
    int64_t fd;    /* of the instrumentation's file, in the process */
    size_t mapped; /* overlays, so far */
};

/* The overlay that the module has, or now gets. NULL if it is to have none, or cannot. */
struct overlay *mapper_overlay(struct mapper *mapper, const struct loaded_module *loaded);
/* For a file that has just been loaded, in a process that has overlays already: maps one that was
 * made for it earlier. NULL if there is none, or no room for it. `annexes` has overlays whose annex
 * the process has already, by its address. */
struct overlay *mapper_repeat(struct mapper *mapper, const struct stat *file, uint64_t bias,
                              const struct table *annexes);
/* Maps a part of the instrumentation's file as shared memory, unless the process has it already. */
bool mapper_share(struct mapper *mapper, uint64_t start, size_t size, int protection,
                  uint64_t offset);
void mapper_close(struct mapper *mapper);
