/* A hash table from numbers to numbers, empty when zeroed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct table {
    struct table_slot {
        uint64_t key_plus_one, value;
    } * slots;
    size_t count, capacity;
};

#define AUTO_TABLE CLEANUP(table_free) struct table

/* Any key but UINT64_MAX, which is never found. `value` may be NULL. */
bool table_get(const struct table *table, uint64_t key, uint64_t *value);
void table_put(struct table *table, uint64_t key, uint64_t value);
size_t table_memory(const struct table *table);
void table_free(struct table *table);
