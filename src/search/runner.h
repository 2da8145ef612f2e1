/* One thread's means of running a profile, and of telling what went wrong in a run. */
#pragma once

#include "search/profile.h"
#include "triage/triage.h"

/* It must not move while open. */
struct runner {
    struct profile *profile;
    struct target *target;
    struct triage *triage;
    struct run_options options; /* the executor to ask for, and the full limits */
    enum executor executor;     /* the fastest that works for this thread */
};

#define AUTO_RUNNER CLEANUP(runner_close) struct runner

struct outcome {
    enum run_end end;
    int status;
    bool found;
    struct identity identity; /* if found */
    bool is_bad_read;         /* that the heap checker has stopped */
    double seconds;           /* as the limit counts them, or by the clock for a snapshot */
    size_t memory;
    enum executor executor; /* that made the run */
};

void runner_open(struct runner *runner, struct profile *profile, const atomic_bool *stop);
void runner_close(struct runner *runner);
/* Takes up the profile's present options, and tells it if an executor has failed or recovered. */
void runner_refresh(struct runner *runner);
/* The time that a mutant first gets, if one run of its parent costs this much. */
double runner_short_limit(const struct runner *runner, double cost);

/* Judges the target's latest run. */
bool runner_judge(struct runner *runner, const struct input *input, const struct run *run,
                  struct outcome *outcome, struct error *error);
/* Runs one input and judges it, as an experiment. Inputs of the search go to fuzzer_evaluate. */
bool runner_try(struct runner *runner, const struct input *input, enum executor executor,
                double seconds, struct outcome *outcome, struct error *error);
