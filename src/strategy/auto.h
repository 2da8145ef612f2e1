/* The default strategy: keeps the inputs that reach new code, and mutates them in every way, with
 * time going to what finds most. */
#pragma once

#include "strategy/corpus.h"
#include "strategy/schedule.h"
#include "strategy/stage.h"
#include "strategy/strategy.h"

/* Empty when zeroed. One thread at a time. */
struct exploration {
    struct corpus corpus;
    struct schedule stages, depths;
    struct dictionary given, learned;
    unsigned without; /* the parts switched off, as a set of bits */
};

/* Some mutants of one member. Once chosen, it needs no lock. */
struct foray {
    struct member *member;
    const struct guide *guide;
    enum stage stage;
    unsigned depth; /* in a stage of edits, each mutant has 2 to this power */
    size_t count;
    size_t next_hint;
    struct materials materials;
};

/* The corpus must not be empty. */
struct foray auto_choose(struct exploration *exploration, size_t most, struct rng *rng);
/* The ratio in the middle of the foray's rung. */
double auto_ratio(const struct foray *foray);
void auto_make(struct foray *foray, struct mutant *mutant, struct rng *rng);
/* What the nth hit of a bug is worth, the first being worth 1. Whatever meets a rare crash is near
 * others, and such hits are far commoner than new bugs. Those of one bug add up to less than 3. */
double auto_rarity(uint64_t nth);
/* `finds` counts the inputs that reached new code. `bugs` is the worth of the crashes. */
void auto_learn(struct exploration *exploration, const struct foray *foray, double seconds,
                uint64_t finds, double bugs);
void auto_free(struct exploration *exploration);
