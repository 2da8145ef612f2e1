/* Between the bounds pass and its part in the program. docs/internals/bounds.md gives the rules.
 *
 * The atlas says where variables lie. symfuzz adds to it as it copies functions, and each process
 * maps it to read. Its records name each other by their offsets in it, and 0 names none. */
#pragma once

#include "runtime/allocator/protocol.h"

#define BOUNDS_ATLAS 0x3f0080000000
#define BOUNDS_ATLAS_BITS 26
#define BOUNDS_STATE (HEAP_STATE + 0x2000)
#define BOUNDS_BINDING_BITS 8

enum {
    BOUNDS_MODULES = 511,
    BOUNDS_EXCUSES = 16,
    BOUNDS_SLOTS = 64, /* of a frame */
    /* A probe passes its point's offset, with these above it. */
    BOUNDS_WRITES = 1 << BOUNDS_ATLAS_BITS,
    BOUNDS_POWER_SHIFT = BOUNDS_ATLAS_BITS + 1 /* of the access's size */
};

struct atlas_variable {
    int32_t start; /* a global's address in its file, or a local's distance from its frame's base */
    uint32_t size;
    uint32_t padding; /* bytes after it that no valid access touches */
    enum atlas_sort {
        SORT_GLOBAL,
        SORT_LOCAL,
        SORT_SCALAR, /* a local that is not checked */
        SORT_FRAME   /* all that lies below the saved registers; only writes are checked */
    } sort;
};

/* An instruction that has a probe, or the return address of a call. A frame's base is the stack
 * pointer before the call that made it. */
struct atlas_point {
    uint32_t address;
    uint32_t module;
    int32_t base;     /* the distance to the frame's base from rsp, or rbp */
    int32_t saved_at; /* from that to the caller's rbp, or 0 if that is still in its register */
    uint32_t is_from_rbp;
    uint32_t frame, slot_count; /* a SORT_FRAME, and then so many locals */
    uint32_t named;             /* the variable that the address is worked out from, or 0 */
    /* An access that misses that variable by this much cannot be meant for another. */
    uint32_t sure_after, sure_before;
    uint64_t in_scope; /* a bit for each local */
};

struct atlas_function {
    uint32_t start;
    uint32_t calls; /* a count as 64 bits, and then the points, ascending */
};

struct atlas_module {
    uint32_t start, end;
    uint32_t globals, global_count;     /* ascending */
    uint32_t functions, function_count; /* ascending */
    uint32_t excuses[BOUNDS_EXCUSES];   /* points that are not checked */
};

/* The variable that an instruction has touched. `seal` is the other two words and its key, XORed,
 * so an entry that two threads wrote at once fits no key. */
struct binding {
    uint64_t start;
    uint32_t span; /* from there to the last address that the instruction may use */
    uint32_t variable;
    uint64_t seal, unused;
};

/* At BOUNDS_STATE. The tracer writes it anew whenever modules come or go. */
struct bounds_state {
    struct binding bindings[1 << BOUNDS_BINDING_BITS];
    uint64_t examine;    /* the address of bounds_examine */
    uint32_t has_locals; /* some module has debug information */
    uint32_t module_count;
    /* Each is a module's bias in pages, above the offset of its record. They ascend. */
    uint64_t modules[BOUNDS_MODULES];
};

/* A variable in a process. */
struct located {
    uint64_t variable, start;
};
