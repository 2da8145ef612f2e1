#include "mutate/rng.h"

/* The increment and the scrambler are those of SplitMix64 (Steele, Lea and Flood, 2014), with
 * Stafford's constants. */
#define GOLDEN_STEP 0x9e3779b97f4a7c15U

static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

struct rng rng_stream(uint64_t seed, uint64_t stream)
{
    return (struct rng){.key = scramble(scramble(seed + GOLDEN_STEP) + stream * GOLDEN_STEP)};
}

uint64_t rng_next(struct rng *rng)
{
    /* The key goes in between two scrambles, so that no stream is another one shifted. */
    return scramble(rng->key + scramble(++rng->counter * GOLDEN_STEP));
}

/* Lemire's method: the high half of a product, drawn again in the rare case that would bias it. */
uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    for (;;) {
        unsigned __int128 product = (unsigned __int128)rng_next(rng) * bound;
        uint64_t low = (uint64_t)product;
        if (low >= bound || low >= -bound % bound)
            return (uint64_t)(product >> 64);
    }
}

double rng_unit(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}
