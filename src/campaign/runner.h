/* One thread's means of running the programs and judging what it did. */
#pragma once

#include "campaign/programs.h"
#include "triage/triage.h"

/* It must not move while open. */
struct runner {
    struct target *target, *fixer;
    struct triage *triage;
    struct run_options options; /* the campaign's executor and its full limits */
};

#define AUTO_RUNNER CLEANUP(runner_close) struct runner

struct outcome {
    enum run_end end;
    int status;
    bool found;
    struct identity identity; /* if found */
    double seconds;           /* as the limit counts them, or by the clock for a snapshot */
    size_t memory;
};

void runner_open(struct runner *runner, const struct programs *programs, const atomic_bool *stop,
                 const struct run_options *options);
void runner_close(struct runner *runner);

/* Judges the target's latest run. */
enum verdict runner_judge(struct runner *runner, const struct input *input, const struct run *run,
                          struct outcome *outcome, struct error *error);
/* Runs one input and judges it. */
enum verdict runner_try(struct runner *runner, const struct input *input, enum executor executor,
                        double seconds, struct outcome *outcome, struct error *error);
