/* A copy of a binary's code in which every access through a pointer is checked first.
 *
 * Jumps planted in the original code lead into the copy. Calls are still made from the original, so
 * the stack holds the return addresses that it always did, and exceptions and backtraces work. A
 * function is left as it is unless it is sure to be all code, as for coverage. */
#pragma once

#include "arch/x86_64/access.h"
#include "base/buffer.h"
#include "binary/binary.h"

enum {
    COPY_JUMP_SIZE = 5
};

/* A place in the original, by the file's address, and its counterpart, by its offset in the copy.
 */
struct copy_point {
    uint32_t address, offset;
};

struct copy_site {
    struct copy_point point; /* the offset is where the check returns to */
    struct access access;
};

struct checked_copy {
    struct buffer code;
    /* The offsets of 32-bit distances to the original. They are right if the copy lies at the
     * file's address 0. */
    LIST(uint32_t) links;
    LIST(struct copy_point) jumps; /* to plant; ascending */
    LIST(struct copy_site) sites;  /* ascending */
};

/* Copies the functions that start below `end`. */
void copy_make(struct checked_copy *copy, const struct binary *binary, uint64_t end);
/* The access whose check returns to this offset, or NULL. */
const struct copy_site *copy_find_site(const struct checked_copy *copy, uint64_t offset);
void copy_free(struct checked_copy *copy);
