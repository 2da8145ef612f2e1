/* What a campaign's workers have found, and its way to the disk. Any thread may use it. */
#pragma once

#include "results/minimize_queue.h"
#include "results/stats.h"
#include "store/store.h"

struct results {
    struct store *store;
    const struct record *record;     /* as it was before this invocation */
    const struct settings *settings; /* guarded like the store */
    const struct listener *listener;
    const char *build; /* the digest of the program */
    struct stats stats;
    struct crash_table crashes;
    struct minimize_queue unminimized;
};

/* Takes in the record's findings. Those of this build that are still to be minimized are moved out
 * of it. The five fields above `stats` must be set, and the rest zero. */
void results_open(struct results *results, struct record *record);
void results_close(struct results *results);

/* Finds the record of a confirmed finding, or else saves the entry and its input as a new one. In
 * that case the entry may be moved, and `work` gains a hit and is settled and committed with it.
 * `seed` may be NULL. Returns NULL on failure. */
struct crash_record *results_add(struct results *results, struct entry *entry,
                                 const struct buffer *input, const struct buffer *seed,
                                 struct work *work, bool *is_new, struct error *error);
/* Replaces an entry's smallest input so far. */
bool results_update(struct results *results, struct entry *entry, const struct buffer *input,
                    const struct buffer *seed, struct error *error);
/* Commits the store's open transaction with the statistics. The caller holds the store. */
bool results_commit(struct results *results, struct error *error);
