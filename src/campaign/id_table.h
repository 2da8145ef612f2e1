/* A hash table from the ids of findings to pointers. Empty when zeroed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct id_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

struct id_table {
    struct id_slot *slots;
    size_t count, capacity;
};

void *id_table_get(const struct id_table *table, const char *id);
/* The value must not be NULL. */
void id_table_put(struct id_table *table, const char *id, void *value);
void id_table_free(struct id_table *table);
