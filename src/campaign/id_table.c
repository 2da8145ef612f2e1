#include "campaign/id_table.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

static struct id_slot *find_slot(const struct id_table *table, uint64_t key)
{
    for (uint64_t at = key;; at++) {
        struct id_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

static void grow(struct id_table *table)
{
    struct id_table old = *table;
    table->capacity = GREATER(16, old.capacity * 2);
    table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find_slot(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void *id_table_get(const struct id_table *table, const char *id)
{
    return table->count ? find_slot(table, XXH3_64bits(id, strlen(id)))->value : NULL;
}

void id_table_put(struct id_table *table, const char *id, void *value)
{
    if (table->count >= table->capacity / 2)
        grow(table);
    uint64_t key = XXH3_64bits(id, strlen(id));
    struct id_slot *slot = find_slot(table, key);
    table->count += !slot->value;
    *slot = (struct id_slot){key, value};
}

void id_table_free(struct id_table *table)
{
    free(table->slots);
    *table = (struct id_table){0};
}
