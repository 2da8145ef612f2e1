#include "base/table.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static struct table_slot *find_slot(const struct table *table, uint64_t key)
{
    size_t slot = (key * 0x9e3779b97f4a7c15) >> 32;
    for (;; slot++) {
        struct table_slot *found = &table->slots[slot & (table->capacity - 1)];
        if (!found->value_plus_one || found->key == key)
            return found;
    }
}

bool table_get(const struct table *table, uint64_t key, uint64_t *value)
{
    if (!table->count)
        return false;
    const struct table_slot *slot = find_slot(table, key);
    if (slot->value_plus_one && value)
        *value = slot->value_plus_one - 1;
    return slot->value_plus_one;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = GREATER(2 * old.capacity, 64);
    table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value_plus_one)
            *find_slot(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void table_put(struct table *table, uint64_t key, uint64_t value)
{
    if (value == UINT64_MAX)
        return;
    if (2 * table->count >= table->capacity)
        grow(table);
    struct table_slot *slot = find_slot(table, key);
    table->count += !slot->value_plus_one;
    *slot = (struct table_slot){key, value + 1};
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

void *table_find(const struct table *table, uint64_t key)
{
    uint64_t address = 0;
    table_get(table, key, &address);
    return (void *)address;
}

void table_keep(struct table *table, uint64_t key, const void *pointer)
{
    table_put(table, key, (uintptr_t)pointer);
}

void table_release(struct table *table, void (*release)(void *))
{
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].value_plus_one)
            release((void *)(table->slots[i].value_plus_one - 1));
    table_free(table);
}

uint64_t table_key(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}
