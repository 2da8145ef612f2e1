#include "analysis/table.h"

#include <stdlib.h>

static struct table_slot *find_slot(const struct table *table, uint64_t key)
{
    size_t slot = (key * 0x9e3779b97f4a7c15) >> 32;
    for (;; slot++) {
        struct table_slot *found = &table->slots[slot & (table->capacity - 1)];
        if (!found->key_plus_one || found->key_plus_one == key + 1)
            return found;
    }
}

bool table_get(const struct table *table, uint64_t key, uint64_t *value)
{
    if (!table->count)
        return false;
    const struct table_slot *slot = find_slot(table, key);
    if (slot->key_plus_one && value)
        *value = slot->value;
    return slot->key_plus_one;
}

void table_put(struct table *table, uint64_t key, uint64_t value)
{
    if (2 * table->count >= table->capacity) {
        struct table old = *table;
        table->capacity = GREATER(2 * old.capacity, 64);
        table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].key_plus_one)
                *find_slot(table, old.slots[i].key_plus_one - 1) = old.slots[i];
        free(old.slots);
    }
    struct table_slot *slot = find_slot(table, key);
    table->count += !slot->key_plus_one;
    *slot = (struct table_slot){key + 1, value};
}

size_t table_memory(const struct table *table)
{
    return table->capacity * sizeof *table->slots;
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
