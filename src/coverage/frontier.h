/* Where a module's reached code borders on code that no run has reached. */
#pragma once

#include "coverage/coverage.h"

struct guard {
    uint64_t address; /* of a reached branch, or jump through a table */
    uint64_t target;  /* the block that it never went to */
    size_t blocks;    /* unreached ones that no other guard leads to */
};

struct guards {
    struct guard *items;
    size_t count, capacity;
};

/* It follows branches and direct calls within the module, so code that only a pointer or another
 * module leads to is behind no guard. */
void frontier_find(struct guards *guards, const struct covered_module *module);
/* The index of the block, not an edge, that holds the address; or SIZE_MAX. */
size_t frontier_block_at(const struct covered_module *module, uint64_t address);
