/* The inputs that have reached new code, and whose turn it is. One thread at a time. */
#pragma once

#include "strategy/guide.h"

/* It keeps its address. Its bytes, seed, cost and clues never change. */
struct member {
    struct buffer bytes;
    size_t seed;     /* the index of the one that it descends from */
    double cost;     /* of one run */
    double slowness; /* its cost over its seed's */
    struct clues clues;
    double merit, spent;
    /* Its own, or that of an ancestor whose bytes lay in the same places, or NULL. */
    const struct guide *guide;
    struct guide *own_guide;
    bool analysed; /* or being analysed */
    size_t next_hint;
};

/* Empty when zeroed. */
struct corpus {
    LIST(struct member *) members;
    LIST(struct member *) hinted; /* with hints still to try, the latest analysed last */
    LIST(struct member *) aside;  /* that are there only to be analysed */
    size_t bytes;
};

/* `points` is how many it was the first to reach. `drought` is how many runs in a row had found
 * nothing new. The member is moved. */
struct member *corpus_add(struct corpus *corpus, struct member *member, size_t points,
                          uint64_t drought);
/* Keeps it only for the hints that its analysis will give. */
struct member *corpus_add_aside(struct corpus *corpus, struct member *member);
struct member *corpus_choose(const struct corpus *corpus, struct rng *rng);
struct member *corpus_any(const struct corpus *corpus, struct rng *rng);
/* The most promising of those not analysed yet, or NULL. */
struct member *corpus_unanalysed(const struct corpus *corpus, struct rng *rng);
/* The member takes the guide over. */
void corpus_guide(struct corpus *corpus, struct member *member, struct guide *guide);
void corpus_free(struct corpus *corpus);
