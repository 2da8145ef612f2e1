/* A counter-based generator: draw number n of a stream is a pure function of (seed, stream, n). */
#pragma once

#include <stdint.h>

struct rng {
    uint64_t key, counter;
};

struct rng rng_stream(uint64_t seed, uint64_t stream);
uint64_t rng_next(struct rng *rng);
/* Uniform in [0, bound), without bias. */
uint64_t rng_below(struct rng *rng, uint64_t bound);
/* Uniform in [0, 1). */
double rng_unit(struct rng *rng);
