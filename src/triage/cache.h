/* A hash table from numbers to memory that it owns. Empty when zeroed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct cache {
    struct cache_slot {
        uint64_t key;
        void *value;
    } * slots;
    size_t count, capacity;
};

void *cache_find(const struct cache *cache, uint64_t key);
/* The key must be new, and the value not NULL. */
void cache_add(struct cache *cache, uint64_t key, void *value);
/* Passes each value to `release`, and leaves the cache empty. */
void cache_free(struct cache *cache, void (*release)(void *));
