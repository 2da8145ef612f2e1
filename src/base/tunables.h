/* The numbers that shape a campaign, each with its reason. Times are in seconds. */
#pragma once

#define MEGABYTE ((size_t)1 << 20)

/* A bit's position in a seed must fit 32 bits. Seeds are held in memory. */
#define MAX_SEED_SIZE (256 * MEGABYTE)
#define MAX_SEED_COUNT 100000
#define MAX_SEED_TOTAL (4096 * MEGABYTE)
