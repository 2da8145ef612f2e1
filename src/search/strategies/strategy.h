/* What to try next. A strategy hands out chunks of mutants and hears their results, and never runs
 * the program. Except under auto, mutant number I is a pure function of the seeds, the plan and I.
 */
#pragma once

#include "instrument/coverage.h"
#include "instrument/passes/probes.h"
#include "mutate/mutant.h"
#include "mutate/repair/repair.h"
#include "search/results/budget.h"
#include "search/strategies/analyses.h"

struct strategy_seed {
    const uint8_t *data;
    size_t size;
    double mean_dependence; /* 0 if unknown */
};

/* The same for every mutant when `low` equals `high`. */
struct ratios {
    double low, high;
};

/* The seed of a chunk, for a strategy that picks one, and the bandit's choice of ratios. */
struct turn {
    size_t seed, arm;
    struct ratios ratios;
};

struct plan {
    const struct strategy *strategy;
    struct ratios asked; /* by the user; zero if not */
    uint64_t rng_seed;
    struct turn turn;
};

struct corpus;
struct corpus_entry;

/* What a strategy may use. All of it outlives the strategy. */
struct strategy_setup {
    struct seeds *seeds;
    const struct record *record;
    struct analyses *analyses;
    struct coverage *coverage;
    struct counters *counters; /* or NULL */
    struct budget *budget;
    struct corpus *corpus;
    const atomic_uint_fast64_t *dry_runs; /* since one reached new code */
    const struct words *dictionaries;
    size_t max_length; /* of a mutant, or 0 */
    unsigned without;  /* see part_named */
};

/* One worker's current chunk. */
struct chunk {
    struct plan plan;
    void *shared;            /* what the strategy's `open` made */
    void *own;               /* `worker_size` bytes for the strategy, zero at first */
    struct rng rng;          /* this worker's stream */
    struct timesheet *sheet; /* the worker's */
    bool is_counted;         /* its mutants go to the instrumented copy first */
    /* Has no repairs before `make`. If that gives it some, the mutant is made from this instead. */
    struct contents *contents;
    /* `begin` may change these. */
    size_t count;
    const struct buffer *parent; /* what the mutants are made from, unless that is their seeds */
    char parent_digest[DIGEST_SIZE];
    double cost;                /* of a run of that */
    size_t custom_length;       /* if not 0, the harness is to make the mutants, up to this long */
    const struct buffer *other; /* for the harness to cross the parent with */
    /* The strategy's number for the way that it makes them, or 0. `credit` gets it back. */
    unsigned maker;
};

struct chunk_result {
    uint64_t runs, new_inputs, new_bugs;
    uint64_t small_steps; /* inputs that were new only to the counters */
    double rarity;        /* the worth of its hits of known bugs, a new one being worth 1 */
    double seconds;       /* in all */
    double aside;         /* of those, spent on what it found and not on finding */
};

/* An input that has just become an entry of the corpus. */
struct new_input {
    struct buffer bytes;
    const struct hit *blocks; /* that it was the first to hit */
    size_t block_count;
    struct progress_made progress;
    const struct operands *operands;
    const struct contents *contents; /* that the bytes were made from, or NULL */
    const struct chunk *chunk;       /* that made it, or NULL */
    struct corpus_entry *entry;      /* it has its body */
};

/* Every function but `ratios` and `make` may be NULL. */
struct strategy {
    const char *name;
    bool needs_analysis; /* of a seed, before it is mutated */
    bool picks_seed;     /* `begin` names it in the plan's turn */
    size_t worker_size;
    /* The span that each mutant's ratio is drawn from. */
    struct ratios (*ratios)(const struct plan *plan, const struct strategy_seed *seed);

    /* Close it even if opening fails. */
    bool (*open)(void **shared, const struct strategy_setup *setup, struct error *error);
    void (*close)(void *shared);
    /* Takes up what `save` left in the part, and what the corpus has loaded. */
    void (*resume)(void *shared, const struct part *part);
    /* Adds what it has learned to the open transaction. */
    void (*save)(void *shared, const char *part, struct database *database);

    /* Workers call the rest at once. */
    bool (*begin)(struct chunk *chunk, struct error *error);
    void (*make)(struct chunk *chunk, uint64_t index, const struct seed *seed,
                 struct mutant *mutant);
    void (*end)(struct chunk *chunk, const struct chunk_result *result);
    /* Hears what a second try has found, long after the mutant's chunk has ended. */
    void (*credit)(void *shared, unsigned maker, const struct chunk_result *result);
    /* Hears of a new entry, with the corpus's lock held. A strategy that has this gets coverage and
     * mutates the corpus, so its runs follow the clock. */
    void (*keep)(void *shared, const struct new_input *input);
};

extern const struct strategy strategy_auto, strategy_paper, strategy_fixed, strategy_range,
    strategy_bandit, strategy_sweep;
/* A NULL follows the last. */
extern const char *const strategy_names[];

/* NULL if there is none of that name. */
const struct strategy *strategy_find(const char *name);
/* The strategy for a name, which may be NULL, and a ratio. NULL if they contradict each other. */
const struct strategy *strategy_choose(const char *name, struct ratios asked);

/* What the nth hit of a bug is worth, the first being worth 1. Whatever meets a rare crash is near
 * others, and such hits are far commoner than new bugs. Those of one bug add up to less than 3. */
double strategy_rarity(uint64_t nth);

/* Which of `count` seeds mutant `index` is made from. */
size_t strategy_pick_seed(const struct plan *plan, uint64_t index, size_t count);
/* Flips bits at a ratio from the plan: drawn uniformly within a turn, else log-uniformly. */
void strategy_make(const struct plan *plan, uint64_t index, const struct strategy_seed *seed,
                   struct mutant *mutant);
/* The same, as a strategy's `make`. */
void strategy_flip(struct chunk *chunk, uint64_t index, const struct seed *seed,
                   struct mutant *mutant);
