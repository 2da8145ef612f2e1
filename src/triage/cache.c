#include "triage/cache.h"

#include <stdlib.h>

#include "base/memory.h"

static struct cache_slot *slot_for(const struct cache *cache, uint64_t key)
{
    size_t index = (key * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    for (;; index++) {
        struct cache_slot *slot = &cache->slots[index & (cache->capacity - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

void *cache_find(const struct cache *cache, uint64_t key)
{
    return cache->capacity ? slot_for(cache, key)->value : NULL;
}

void cache_add(struct cache *cache, uint64_t key, void *value)
{
    if (cache->count >= cache->capacity / 2) {
        struct cache old = *cache;
        cache->capacity = old.capacity ? old.capacity * 2 : 16;
        cache->slots = memory_zeroed(cache->capacity, sizeof *cache->slots);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].value)
                *slot_for(cache, old.slots[i].key) = old.slots[i];
        }
        free(old.slots);
    }
    *slot_for(cache, key) = (struct cache_slot){key, value};
    cache->count++;
}

void cache_free(struct cache *cache, void (*release)(void *))
{
    for (size_t i = 0; i < cache->capacity; i++) {
        if (cache->slots[i].value)
            release(cache->slots[i].value);
    }
    free(cache->slots);
    *cache = (struct cache){0};
}
