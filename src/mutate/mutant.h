/* A seed with exactly K of its bits flipped, every such set being equally likely. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "mutate/rng.h"

/* Empty when zeroed. Bit i is the bit of value 1 << (i % 8) in byte i / 8. */
struct mutant {
    struct buffer bytes;
    const uint8_t *seed;
    /* Whether `flips` names every flipped bit. A list much longer than the seed is not kept. */
    bool listed;
    LIST(uint32_t) flips;
};

/* Replaces the mutant with a new one. When the last came from the same `seed` pointer, whose bytes
 * must not have changed, undoing that and making this cost O(K), not O(N). */
void mutant_make(struct mutant *mutant, const uint8_t *seed, size_t size, uint64_t flips,
                 struct rng *rng);
void mutant_free(struct mutant *mutant);
