/* One worker's part in an `auto` campaign. */
#pragma once

#include "campaign/workers.h"

struct explorer {
    struct worker *worker;
    struct rng rng;
    struct guided_batch batch;
    uint64_t finds, earlier_bugs;
    double aside; /* time in this batch that went on what it found, not on finding */
    double importing_time, analysing_time;
    uint64_t runs_since_analysis;
};

/* Takes in seeds and others' finds, analyses when that is due, and chooses the next batch. */
enum verdict explorer_begin(struct explorer *explorer, struct error *error);
/* Sets the coverage and the limit for the batch's runs. */
void explorer_options(const struct explorer *explorer, struct run_options *options);
/* Keeps the input if its run reached new code. It may use the target. */
enum verdict explorer_consider(struct explorer *explorer, const struct input *input,
                               const struct run *run, struct error *error);
void explorer_end(struct explorer *explorer, uint64_t runs, double seconds);
