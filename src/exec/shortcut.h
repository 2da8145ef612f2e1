/* Runs most mutants of a slow program in a warm snapshot (see warm.h), if one proves to be faster
 * and to notice what whole runs do.
 *
 * A warm run only filters. If it does anything but exit with no new block, the input runs again
 * whole, and that result counts. A share of the mutants runs whole in any case. */
#pragma once

#include "exec/target.h"
#include "exec/warm.h"
#include "instrument/breakpoints.h"

enum {
    SHORTCUT_SAMPLES = 8,
    SAMPLE_HITS = 32
};

/* A copy of an input. */
struct kept_input {
    struct buffer bytes;
    char *extension;
};

/* A whole run that exited and hit new blocks. */
struct sample {
    struct kept_input input;
    int status;
    struct hit hits[SAMPLE_HITS];
    size_t hit_count;
};

/* For one worker and one program. Ready when zeroed. */
struct shortcut {
    bool is_on;
    struct warm_point point; /* the best so far */
    double gain;             /* in speed, in its trial */
    struct kept_input seed;  /* of that trial */
    /* The latest that exited, until a thorough warm-up uses them. */
    struct kept_input mutants[WARM_MUTANTS];
    size_t mutant_count;

    struct sample samples[SHORTCUT_SAMPLES]; /* a ring of the latest */
    size_t sample_count;

    /* The search: a trial with no function, one for each caller, a thorough one and a late one. */
    uint64_t callers[WARM_CALLERS + 1];
    uint64_t repeatable; /* the best caller that bears a second call, or else the outermost */
    size_t trials;       /* the number of the next */
    double trial_debt;   /* seconds of whole or warm runs that must pass before the next */
    double search_cost;

    uint64_t whole_runs;
    double whole_seconds;
    double balance;                 /* the seconds that whole runs are owed */
    double audit_balance;           /* and that comparisons are */
    double whole_finds, warm_finds; /* both fade */
    unsigned compared, differed;
};

/* As target_run_chunk. The inputs are mutants of `seed`; if that is NULL, they all run whole. With
 * counters, the runs are only good for picking mutants out, and so none is repeated. Runs that
 * record more than news are compared with one another, so those are all warm or all whole. */
size_t shortcut_run_chunk(struct shortcut *shortcut, struct target *target,
                          const struct input *seed, const struct input *inputs, size_t count,
                          const struct run_options *options, struct run *runs, struct error *error);
void shortcut_free(struct shortcut *shortcut);
