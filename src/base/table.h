/* A hash table from numbers to numbers or to pointers, empty when zeroed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct table {
    struct table_slot {
        uint64_t key, value_plus_one;
    } * slots;
    size_t count, capacity;
};

#define AUTO_TABLE CLEANUP(table_free) struct table

/* `value` may be NULL. */
bool table_get(const struct table *table, uint64_t key, uint64_t *value);
/* A value of UINT64_MAX is not stored. */
void table_put(struct table *table, uint64_t key, uint64_t value);
size_t table_memory(const struct table *table);
void table_free(struct table *table);

/* For a table of pointers. One that is missing is NULL. */
void *table_find(const struct table *table, uint64_t key);
void table_keep(struct table *table, uint64_t key, const void *pointer);
/* Passes each pointer to `release`, and frees the table. */
void table_release(struct table *table, void (*release)(void *));

/* A hash of the text, to stand for it. */
uint64_t table_key(const char *text);
