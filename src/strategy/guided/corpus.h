/* The inputs that have reached new code, and whose turn it is. One thread at a time. */
#pragma once

#include "strategy/guided/taint.h"

/* What the corpus may hold in memory. */
#define CORPUS_BYTES (1024 * MEGABYTE)

/* It keeps its address. Its bytes, seed, cost and clues never change. */
struct corpus_entry {
    struct buffer bytes;
    size_t seed;     /* the index of the one that it descends from */
    double cost;     /* of one run */
    double slowness; /* its cost over its seed's */
    struct clues clues;
    double energy, spent;
    /* Its own, or that of an ancestor whose bytes lay in the same places, or NULL. */
    const struct taint *taint;
    struct taint *own_taint;
    bool analysed; /* or being analysed */
    size_t next_hint;
};

/* Empty when zeroed. */
struct corpus {
    LIST(struct corpus_entry *) entries;
    LIST(struct corpus_entry *) hinted; /* with hints still to try, the latest analysed last */
    LIST(struct corpus_entry *) aside;  /* that are there only to be analysed */
    size_t bytes;
};

/* `blocks` is how many it was the first to reach. `dry_runs` is how many runs in a row had found
 * nothing new. The entry is moved. */
struct corpus_entry *corpus_add(struct corpus *corpus, struct corpus_entry *entry, size_t blocks,
                                uint64_t dry_runs);
/* Keeps it only for the hints that its analysis will give. */
struct corpus_entry *corpus_add_aside(struct corpus *corpus, struct corpus_entry *entry);
struct corpus_entry *corpus_choose(const struct corpus *corpus, struct rng *rng);
struct corpus_entry *corpus_any(const struct corpus *corpus, struct rng *rng);
/* The most promising of those not analysed yet, or NULL. */
struct corpus_entry *corpus_unanalysed(const struct corpus *corpus, struct rng *rng);
/* The entry takes the taint over. */
void corpus_set_taint(struct corpus *corpus, struct corpus_entry *entry, struct taint *taint);
void corpus_free(struct corpus *corpus);
