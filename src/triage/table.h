/* A hash table from numbers to memory that it owns. Empty when zeroed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_slot {
        uint64_t key;
        void *value;
    } * slots;
    size_t count, capacity;
};

void *table_find(const struct table *table, uint64_t key);
/* The key must be new, and the value not NULL. */
void table_add(struct table *table, uint64_t key, void *value);
/* Passes each value to `release`, and leaves the table empty. */
void table_free(struct table *table, void (*release)(void *));
