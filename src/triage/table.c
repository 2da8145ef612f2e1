#include "triage/table.h"

#include <stdlib.h>

#include "base/memory.h"

static struct table_slot *slot_for(const struct table *table, uint64_t key)
{
    size_t index = (key * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    for (;; index++) {
        struct table_slot *slot = &table->slots[index & (table->capacity - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

void *table_find(const struct table *table, uint64_t key)
{
    return table->capacity ? slot_for(table, key)->value : NULL;
}

void table_add(struct table *table, uint64_t key, void *value)
{
    if (table->count >= table->capacity / 2) {
        struct table old = *table;
        table->capacity = old.capacity ? old.capacity * 2 : 16;
        table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].value)
                *slot_for(table, old.slots[i].key) = old.slots[i];
        }
        free(old.slots);
    }
    *slot_for(table, key) = (struct table_slot){key, value};
    table->count++;
}

void table_free(struct table *table, void (*release)(void *))
{
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].value)
            release(table->slots[i].value);
    }
    free(table->slots);
    *table = (struct table){0};
}
