/* What input bytes were compared with, as edits that may turn each comparison the other way. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

struct hint {
    uint32_t offset, size;            /* the input bytes to replace; at least one */
    uint32_t value_start, value_size; /* what to put there, in hints.values; text may not fit */
    bool is_number, big_endian;       /* a field of `size` (1 to 8) bytes, value_size == size */
    /* A hash of the comparing instruction's module and offset; for the C library's functions, of
     * the caller's. */
    uint64_t site;
};

/* Empty when zeroed. */
struct hints {
    LIST(struct hint) list;
    struct buffer values;
};

void hints_free(struct hints *hints);
