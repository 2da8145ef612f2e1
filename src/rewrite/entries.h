/* Where control may enter a binary's code other than from the instruction before.
 *
 * A jump is planted over the first five bytes at such a place, so missing one that lies among those
 * bytes would break the program. One too many only costs a probe. */
#pragma once

#include "binary/listing.h"

struct entries {
    uint64_t start, size; /* of all the functions together */
    bool *marks;          /* for each byte of that */
    bool *holds_data;     /* for each function */
};

void entries_find(struct entries *entries, const struct binary *binary);
bool entries_contain(const struct entries *entries, uint64_t address);
void entries_free(struct entries *entries);
