/* The seeds of a campaign, in memory. */
#pragma once

#include "exec/target.h"
#include "store/record.h"

enum seed_state {
    SEED_UNTRIED,
    SEED_BUSY, /* a worker is checking or analysing it */
    SEED_GOOD,
    SEED_BAD
};

struct seed {
    struct seed_record record;
    struct buffer bytes;
    _Atomic enum seed_state state;
    bool checked; /* by the start-up check */
    double cost;  /* of one run on the campaign's executor; set before it becomes good */
};

/* By extension and digest, so that the order owes nothing to names or to the order given. */
struct seeds {
    struct seed *items;
    size_t count, capacity;
};

#define AUTO_SEEDS CLEANUP(seeds_free) struct seeds

/* Reads files and folders. Empty files and duplicates are counted and skipped. */
bool seeds_load(struct seeds *seeds, const struct words *paths, struct error *error);
/* The same for a command that takes just one seed. */
bool seeds_load_one(struct seeds *seeds, const struct words *paths, struct error *error);
/* Adds the seeds that a campaign already has, and takes over their analyses. */
void seeds_adopt(struct seeds *seeds, const char *folder, const struct record *record);
const struct seed *seeds_find(const struct seeds *seeds, const char *digest);
void seeds_free(struct seeds *seeds);

struct input seed_input(const struct seed *seed);
