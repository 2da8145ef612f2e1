/* The registry of modules: each executable or library that a run has loaded, read once for all
 * workers and passes. Addresses are the file's own. */
#pragma once

#include <sys/stat.h>

#include "base/lock.h"
#include "binary/binary.h"

/* The name of each file that holds overlays, by which a process's maps show them. */
#define OVERLAY_FILE "symfuzz-overlay"

enum {
    CODE_PAGE = 4096
};

/* A place where a breakpoint shows that something new has run. */
struct block {
    /* A block's first byte; or, for an edge, a branch's 32-bit distance. */
    uint32_t address;
    /* Where that branch goes, which can be reached in other ways too. 0 for a block. */
    uint32_t target;
};

struct blocks {
    struct block *items;
    size_t count, capacity;
};

/* What the decoder has learned of a function. */
struct function {
    bool is_decoded;
    bool holds_data;      /* some code uses its inside as data, so it must stay as it is */
    uint8_t padding;      /* bytes after its end that nothing uses */
    unsigned edition;     /* grows when another function turns out to read it, or to jump inside */
    struct blocks blocks; /* ascending; none unless it is sure to be all code */
    LIST(uint32_t) ties;  /* the functions that must be instrumented before it runs */
};

/* It keeps its address. Only what follows the lock changes. */
struct code_module {
    char *path;
    const char *name;
    uint32_t key; /* 24 bits that stand for it in features */
    struct stat status;
    struct binary binary; /* its functions lie in `code`, and do not overlap */
    struct segment code;  /* from the start of a page; empty if none can be instrumented */
    const char *obstacle; /* why much of its code cannot be instrumented, or NULL */
    uint64_t loader_hook; /* an empty function that a dynamic loader calls after each change */
    struct extent go;     /* the functions that are in Go, whose stacks have no room for probes */

    pthread_mutex_t lock;
    struct function *functions; /* one for each of the binary's */
    bool *entries; /* for each byte of the code: control may come in here from elsewhere */
    bool has_pointer_entries;
};

void module_open(struct code_module *module, const char *path);
void module_close(struct code_module *module);
/* The index of the function that holds the address, or SIZE_MAX. */
size_t module_function_at(const struct code_module *module, uint64_t address);
/* Whether it was read from that file, as that is now. */
bool module_is_file(const struct code_module *module, const struct stat *file);

/* Modules stay in the registry for as long as anyone holds it. */
void modules_hold(void);
void modules_release(void);
/* Reads the file the first time. NULL if it is no file, or has changed since. */
struct code_module *modules_find(const char *path);
