/* The one way for an input: it is run, observed and evaluated, and so goes to the corpus, to triage
 * or to the suspects. Nothing else runs the program for the search. */
#pragma once

#include "search/feedback.h"
#include "search/findings/checking.h"
#include "search/own_code.h"
#include "search/repair/repair_trial.h"
#include "search/repair/repairing.h"
#include "search/results/budget.h"
#include "search/strategies/tunables.h"
#include "search/timeouts.h"

/* What all workers' fuzzers share. */
struct fuzzer_setup {
    struct profile *profile;
    const struct checkers *checkers;
    const struct program *fixup; /* or NULL */
    struct feedback_state feedback;
    struct own_code *own_code;     /* with coverage */
    struct repair_memory *repairs; /* NULL if nothing is repaired but by the fixup */
    struct budget *budget;
    struct results *results;
    const struct seeds *seeds;
    bool guided; /* the strategy keeps a corpus */
};

/* An input on its way into the corpus. */
struct candidate {
    struct buffer bytes;
    const struct seed *seed;
    int status; /* or -1 */
    struct novelty novelty;
    struct contents contents; /* that it was made from, if they have repairs */
    double cost;              /* of a run that hit no breakpoint, or 0 if there was none yet */
    bool is_wanted;           /* it is kept even if it has no new feature */
    bool is_given;            /* it is a file that the corpus's folder had already */
};

/* One worker's. It must not move while open. */
struct fuzzer {
    const struct fuzzer_setup *setup;
    struct timesheet sheet;
    struct runners runners;
    struct shortcut shortcut;
    struct checking checking;
    struct counting counting;
    struct repair_trials trials;
    struct target *fixer; /* runs the fixup, if there is one */
    struct crashes crashes;
    struct timeouts timeouts;
    LIST(struct candidate) candidates; /* that wait for corpus_add_all */
    bool is_behind;                    /* new entries have used up their time with the checkers */
    struct run runs[CHUNK_INPUTS];
};

enum origin {
    ORIGIN_MUTANT,      /* one of the runs that the budget counts */
    ORIGIN_SEED_CHECK,  /* is a seed fit to use? Nothing is observed, and a hang is the caller's. */
    ORIGIN_IMPORT,      /* a seed, or a file of an earlier invocation or of another shard */
    ORIGIN_CALIBRATION, /* a candidate, to learn its cost */
    ORIGIN_TRIM,        /* a candidate or a part of it, which the checkers do not get */
    ORIGIN_RETRY,       /* a suspect */
    ORIGIN_TRIAGE       /* a file given to the triage command */
};

struct evaluation {
    enum origin origin;
    const struct input *inputs;
    const struct seed *const *seeds; /* that each descends from, or NULL */
    size_t count;                    /* at most CHUNK_INPUTS */
    const char *source;              /* printable; if NULL, the seed's name */
    unsigned maker;                  /* of mutants; see struct chunk */
    double seconds;                  /* a shorter limit than the profile's, or 0 */
    bool expect_harm;                /* so look for it in fresh processes even if the run is fine */
    bool confirm_hangs;              /* at once, and do not make suspects of them */
    bool is_counted;           /* only what the instrumented copy picks out gets a plain run */
    const struct hit *watched; /* see struct coverage_request */
    size_t watched_count;
    struct novelty *novelty; /* if set, takes what is new, and no candidate is made */
    struct progress_made
        *counted; /* what the instrumented copy found new, for the candidate to take over */

    /* Results, of the last input. */
    struct outcome outcome;
    const struct run *run;
    bool harmful;        /* it is of a finding */
    double confirm_time; /* of all, with the time of checkers */
};

void fuzzer_open(struct fuzzer *fuzzer, const struct fuzzer_setup *setup);
void fuzzer_close(struct fuzzer *fuzzer);
bool fuzzer_evaluate(struct fuzzer *fuzzer, struct evaluation *evaluation, struct error *error);
/* The time that a mutant first gets, if one run of its parent costs this much. */
double fuzzer_short_limit(const struct fuzzer *fuzzer, double cost);
/* Gives one suspect its second try, if the share of time for that allows, and tells its maker. */
bool fuzzer_retry(struct fuzzer *fuzzer, unsigned *maker, struct error *error);
/* Offers contents that end as their seed does for a trial of their repairs, and notes the result.
 */
bool fuzzer_try_repairs(struct fuzzer *fuzzer, const struct seed *seed,
                        const struct contents *mutant, uint64_t methods, struct error *error);
void candidate_free(struct candidate *candidate);
/* Whether all that is new in it is a count or a distance. */
bool candidate_is_small_step(const struct candidate *candidate);
/* How many candidates are more than that. */
size_t fuzzer_count_finds(const struct fuzzer *fuzzer);
