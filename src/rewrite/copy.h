/* A copy of a binary's code with probes put in, such as checks or counters.
 *
 * Jumps planted in the original code lead into the copy. Calls are still made from the original, so
 * the stack holds the return addresses that it always did, and exceptions and backtraces work. A
 * function is left as it is unless it is sure to be all code, as for coverage. */
#pragma once

#include "arch/x86_64/access.h"
#include "base/buffer.h"
#include "binary/listing.h"

enum {
    COPY_JUMP_SIZE = 5
};

/* Copies lie below their modules, clear of the agent's detours. A program at a low address has its
 * copy above the room that the agent keeps for its heap. */
#define COPY_PLACEMENT_RANGE 0x20000000

static inline uint64_t copy_lowest_place(uint64_t module_start)
{
    return module_start >> 32 ? module_start - 0x20000000 - COPY_PLACEMENT_RANGE
                              : module_start + 0x48000000;
}

/* A place in the original, by the file's address, and its counterpart, by its offset in the copy.
 */
struct copy_point {
    uint32_t address, offset;
};

struct copy {
    struct buffer code;
    /* The offsets of 32-bit distances to the original. They are right if the copy lies at the
     * file's address 0. */
    LIST(uint32_t) links;
    LIST(struct copy_point) jumps; /* to plant; ascending */
};

/* An instruction of the function at hand. */
struct line {
    const struct instruction *instruction;
    const uint8_t *bytes;
    struct anatomy anatomy;
    const struct line *target; /* that it branches or jumps to, if that is in the function */
    bool has_probe;

    uint32_t offset;    /* in the copy */
    uint32_t target_at; /* of its distance to `target`, or 0 */
    bool gets_jump, is_overwritten;
};

struct lines {
    struct line *items;
    size_t count, capacity;
};

/* Those that add code append it to the copy's. */
struct prober {
    void *context;
    /* Says which lines have probes. A function with none is not copied. */
    void (*choose)(void *context, struct lines *lines);
    void (*add_before)(void *context, const struct lines *lines, const struct line *line);
    /* For each way out of a branch that has a probe. May be NULL. */
    void (*add_edge)(void *context, const struct lines *lines, const struct line *branch,
                     bool is_taken);
};

/* Appends the functions that start below `end`. */
void copy_make(struct copy *copy, const struct binary *binary, uint64_t end,
               const struct prober *prober);
/* Makes the distance at `at`, of the instruction that the copy ends with, lead to the original. */
void copy_link(struct copy *copy, size_t at, uint64_t address);
/* The code as it must be at `start`, for a module that lies `bias` above its file's addresses. */
void copy_place(const struct copy *copy, uint64_t start, uint64_t bias, struct buffer *code);
/* The part of the file's code that jumps are planted in. It is empty if there are none. */
struct segment copy_planted_code(const struct copy *copy, const struct binary *binary);
/* Plants the jumps in `now`, which is that part as a process has it, wherever it is unchanged. */
void copy_plant(const struct copy *copy, struct segment planted, uint64_t start, uint64_t bias,
                uint8_t *now);
void copy_free(struct copy *copy);
