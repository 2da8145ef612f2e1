/* Where a file's functions lie, by its unwind tables, which stripping leaves in place. */
#pragma once

#include <gelf.h>
#include <stdint.h>

#include "base/memory.h"

struct extent {
    uint64_t start, size;
};

struct functions {
    LIST(struct extent) extents; /* sorted */
};

void functions_read(struct functions *functions, Elf *elf);
void functions_sort(struct functions *functions);
/* The bytes in those that start below `end`. */
size_t functions_size(const struct functions *functions, uint64_t end);
/* The one that holds the address, or NULL. */
const struct extent *functions_find(const struct functions *functions, uint64_t address);
