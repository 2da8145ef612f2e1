/* The allocator's state, and how much may be touched at an address. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "runtime/bounds/protocol.h"

#define EXPORT __attribute__((visibility("default")))
#define ALIAS(name, target) EXPORT extern __typeof__(target)(name) __attribute__((alias(#target)))

struct state {
    struct heap_setup setup;
    /* A fork may come between any two writes of another thread, so their order matters. */
    volatile struct region {
        uint64_t used;   /* bytes, from its start */
        uint64_t mapped; /* beyond its first piece */
        uint64_t oldest_freed, newest_freed, freed_count;
    } regions[HEAP_POWERS];
};

_Static_assert(sizeof(struct state) <= HEAP_LOCK - HEAP_STATE, "the state fits its page");

#define STATE ((struct state *)HEAP_STATE)

/* In x86_64.S. A failure gives the negated errno. */
EXPORT void heap_trap(enum heap_event event, const void *address, size_t size, ...);
long system_call(long number, uint64_t a, uint64_t b, long c, long d);

/* In memory.c. They check nothing. */
void memory_move(void *to, const void *from, size_t size);
void memory_fill(void *to, int byte, size_t size);

/* In bounds.c. The variable at an address that the program has passed, if it is to be checked. */
struct passed {
    struct located found;
    size_t room; /* from the address to its end, or SIZE_MAX */
    uint64_t returns_to;
};
struct passed bounds_of_passed(enum heap_event access, const void *pointer);
/* Stops the process, for an access on the heap or off it. */
void object_to(enum heap_event access, const void *address, size_t size);

/* In scanning.c. Checks what a call of the scanf family has stored, given how many it assigned. */
void scanning_check(const char *format, va_list values, int assigned);

/* NULL if no slot that holds the address has been handed out. */
static inline struct heap_header *header_of(uint64_t address)
{
    uint64_t power = heap_power(address);
    if (power >= HEAP_POWERS || address - heap_region(power) >= STATE->regions[power].used)
        return NULL;
    return (struct heap_header *)(address >> power << power);
}

/* The bytes from here to the end of the block or the variable. SIZE_MAX if that is not known. */
static inline size_t room_for(enum heap_event access, const void *pointer)
{
    uint64_t address = (uint64_t)pointer;
    if (access == HEAP_READ && STATE->setup.ignores_reads)
        return SIZE_MAX;
    if (heap_power(address) >= HEAP_POWERS)
        return bounds_of_passed(access, pointer).room;
    const struct heap_header *header = header_of(address);
    return header && address >= header->start && address < header->end ? header->end - address : 0;
}

static inline size_t room_at(const void *pointer)
{
    return room_for(HEAP_READ, pointer);
}

static inline void check(enum heap_event access, const void *address, size_t size)
{
    if (size > room_for(access, address))
        object_to(access, address, size);
}
