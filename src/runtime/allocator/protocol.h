/* Between the heap checker and the allocator that it plants in the program.
 *
 * Each block has a slot of its own, whose size is a power of two. Slots of one size lie in one
 * region, whose address holds that power. So two shifts lead from any address to its slot's header,
 * and no shadow memory is needed:
 *
 *     | header, redzone | the block | redzone, and the rest of the slot |
 *
 * The file exports checked_NAME to stand in for the C library's NAME, and wrapped_NAME to be called
 * in front of it. The program can write all of this memory, so the tracer trusts none of it. */
#pragma once

#include <stdint.h>

/* Linux puts nothing here unless asked. */
#define HEAP_CODE 0x3f0000000000
#define HEAP_STATE 0x3f0040000000
/* The page after the state. The kernel zeroes it in a child, where the thread that held it is gone.
 */
#define HEAP_LOCK (HEAP_STATE + 0x1000)
#define HEAP_REGIONS 0x400000000000
#define HEAP_REGION_BITS 38
#define HEAP_POWERS 64

enum {
    HEAP_REDZONE = 64,
    HEAP_LEAST_POWER = 8,
    /* Slots up to this size are mapped so many bytes at a time. The first piece of each region is
     * there from the start, so that a snapshot holds it and runs need not map it. */
    HEAP_PIECE_POWER = 20
};

struct heap_header {
    uint64_t start, end; /* of the block; `end` is 0 once it is freed */
    uint64_t size;
    uint64_t next_freed;
};

/* The functions that write or scan a caller's memory with no help from the string functions. */
/* clang-format off */
#define HEAP_SCANNERS(EACH, standard) EACH(standard##vsscanf) EACH(standard##vfscanf)
#define HEAP_WRAPPED(EACH) \
    EACH(read) \
    EACH(pread) \
    EACH(fread) \
    EACH(fread_unlocked) \
    EACH(fwrite) \
    EACH(write) \
    EACH(strtol) \
    EACH(strtoul) \
    EACH(__isoc23_strtol) \
    EACH(__isoc23_strtoul) \
    EACH(strtof) \
    EACH(strtod) \
    EACH(strtold) \
    HEAP_SCANNERS(EACH, ) \
    HEAP_SCANNERS(EACH, __isoc99_) \
    HEAP_SCANNERS(EACH, __isoc23_) \
    EACH(vsprintf) \
    EACH(vsnprintf) \
    EACH(__vsprintf_chk) \
    EACH(__vsnprintf_chk) \
    EACH(__errno_location)
/* clang-format on */

#define HEAP_INDEX(name) ORIGINAL_##name,
enum heap_original {
    HEAP_WRAPPED(HEAP_INDEX) HEAP_ORIGINALS
};

/* At HEAP_STATE. The tracer fills it in, and the allocator's own state follows it. */
struct heap_setup {
    uint64_t watched; /* a block whose allocation and free are to trap, or 0 */
    uint64_t ignores_reads;
    uint64_t originals[HEAP_ORIGINALS];
};

/* The first argument of heap_trap, which stops the process. An address and a size follow.
 * Outside the heap, so do the fields of a struct located, and where the call returns to. */
enum heap_event {
    HEAP_READ = 1,
    HEAP_WRITE,
    HEAP_WRITTEN, /* the C library has done it already */
    HEAP_FREE,
    HEAP_WATCHED_ALLOCATED, /* after these two the process goes on */
    HEAP_WATCHED_FREED
};

/* HEAP_POWERS or more if the address is not the allocator's. */
static inline uint64_t heap_power(uint64_t address)
{
    return (address - HEAP_REGIONS) >> HEAP_REGION_BITS;
}

static inline uint64_t heap_region(uint64_t power)
{
    return HEAP_REGIONS + (power << HEAP_REGION_BITS);
}
