/* Chooses the next input. Except under auto, mutant number I is a pure function of the seeds, the
 * plan and I. */
#pragma once

#include "mutate/mutant.h"

struct strategy_seed {
    const uint8_t *data;
    size_t size;
    double mean_dependence; /* 0 if unknown */
};

/* The same for every mutant when `low` equals `high`. */
struct ratios {
    double low, high;
};

/* The bandit's choice for some mutants. */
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

struct strategy {
    const char *name;
    bool needs_analysis;
    bool explores;    /* it has its own way to make mutants: see auto.h */
    bool takes_turns; /* the plan's turn names the seed, and changes as bugs are found */
    /* Each mutant's ratio is drawn from these: uniformly within a turn, else log-uniformly. */
    struct ratios (*ratios)(const struct plan *plan, const struct strategy_seed *seed);
};

extern const struct strategy strategy_auto, strategy_paper, strategy_fixed, strategy_range,
    strategy_bandit, strategy_sweep;
/* A NULL follows the last. */
extern const char *const strategy_names[];

/* NULL if there is none of that name. */
const struct strategy *strategy_find(const char *name);
/* The strategy for a name, which may be NULL, and a ratio. NULL if they contradict each other. */
const struct strategy *strategy_choose(const char *name, struct ratios asked);

/* Which of `count` seeds mutant `index` is made from. */
size_t strategy_pick_seed(const struct plan *plan, uint64_t index, size_t count);
void strategy_make(const struct plan *plan, uint64_t index, const struct strategy_seed *seed,
                   struct mutant *mutant);
