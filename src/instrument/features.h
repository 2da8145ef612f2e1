/* A feature is something that a run did, as a number that holds for as long as the module's file is
 * the same. From the top, it is the module's key, a tag and an address. A new signal gets new tags.
 */
#pragma once

#include "instrument/modules.h"

enum {
    TAG_BLOCK,
    TAG_BRANCH, /* an edge that a breakpoint showed */
    TAG_DISTANCE,
    /* An instruction has up to three counters. Each has a tag for having run at all, and the eight
     * after that for its buckets. */
    TAG_COUNTER = 16,
    TAGS_PER_COUNTER = 16
};

struct feature {
    uint64_t id;
    uint64_t distance; /* for TAG_DISTANCE: between the sides of the comparison */
};

struct features {
    struct feature *items;
    size_t count, capacity;
};

static inline uint64_t feature_id(const struct code_module *module, unsigned tag, uint64_t address)
{
    return (uint64_t)module->key << 40 | (uint64_t)tag << 32 | (uint32_t)address;
}

static inline uint32_t feature_module(uint64_t id)
{
    return (uint32_t)(id >> 40);
}

static inline unsigned feature_tag(uint64_t id)
{
    return (uint8_t)(id >> 32);
}

static inline bool feature_is_block(uint64_t id)
{
    return feature_tag(id) <= TAG_BRANCH;
}

/* From 1 to 8, or 0 if it is no bucket of a count. */
static inline unsigned feature_bucket(uint64_t id)
{
    return feature_tag(id) < TAG_COUNTER ? 0 : feature_tag(id) % TAGS_PER_COUNTER;
}

/* The feature of the same counter, for that bucket. */
static inline uint64_t feature_in_bucket(uint64_t id, uint64_t bucket)
{
    return id + ((bucket - feature_bucket(id)) << 32);
}

/* Whether it says that some code ran, and not merely how often or how nearly. */
static inline bool feature_is_code(uint64_t id)
{
    return feature_tag(id) != TAG_DISTANCE && !feature_bucket(id);
}
