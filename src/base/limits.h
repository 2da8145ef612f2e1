/* The largest campaign that symfuzz takes on. */
#pragma once

#define MEGABYTE ((size_t)1 << 20)

/* A bit's position in a seed must fit 32 bits. Seeds are held in memory. */
#define MAX_SEED_SIZE (256 * MEGABYTE)
#define MAX_SEED_COUNT 100000
#define MAX_SEED_TOTAL (4096 * MEGABYTE)

#define MAX_SHARDS 1000000
#define MAX_RUNS (1ULL << 48) /* out of reach, yet sums of such counts do not overflow */
#define MAX_SWEEP_STEPS 10000
#define MAX_WORKERS 1024
