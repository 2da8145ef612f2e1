/* What the workers of an `auto` campaign share. */
#pragma once

#include "base/table.h"
#include "campaign/campaign.h"
#include "coverage/coverage.h"
#include "strategy/guided/batch.h"

struct arrival {
    const char *folder;
    char *name;
};

/* Unused when zeroed. */
struct expedition {
    struct coverage coverage;
    char *corpus_folder;
    const char *sync_folder;
    atomic_size_t next_seed;
    atomic_bool said_coverage, sync_failed;

    pthread_mutex_t lock; /* guards the rest */
    struct queue queue;
    struct table names;            /* of the files that have been run, or are about to be */
    LIST(struct arrival) arrivals; /* those that are about to be */
    double next_sync;
    uint64_t dry_runs; /* runs since one reached new code */
    double last_find;
    /* Since the last commit. Flips have one for each halving of the ratio. */
    struct stage_stats yields[STAGE_FLIPS + 32];
};

/* Reads the dictionaries, and notes what an earlier invocation left in the corpus. */
bool expedition_open(struct expedition *expedition, const struct campaign_options *options,
                     struct error *error);
void expedition_close(struct expedition *expedition);

static inline bool expedition_uses(const struct expedition *expedition, unsigned part)
{
    return !(expedition->queue.without >> part & 1);
}

/* The next file from the corpus folder or from another shard. Its name is NULL if there is none. */
struct arrival expedition_next_arrival(struct expedition *expedition, double now);
/* Moves the entry into the corpus and saves it. */
bool expedition_keep(struct expedition *expedition, struct corpus_entry *entry,
                     const char *extension, const struct hit *reached, size_t hit_count,
                     struct error *error);
/* Adds the yields to those of the part, in the open transaction. */
void expedition_write(struct expedition *expedition, const char *part, struct database *database);
