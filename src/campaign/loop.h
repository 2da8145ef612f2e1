/* One worker's state in a fuzzing campaign. */
#pragma once

#include "campaign/crashes.h"
#include "campaign/guided_worker.h"
#include "campaign/tunables.h"

/* Room for one mutant. */
struct slot {
    struct mutant mutant;
    struct buffer repaired;
    const struct seed *seed;
};

struct fuzzer {
    struct worker *worker;
    struct plan plan;         /* the job's, with this worker's turn */
    struct explorer explorer; /* under the auto strategy */
    uint64_t step;            /* how many runs to claim at once */
    struct slot slots[BATCH_INPUTS];
    struct input inputs[BATCH_INPUTS];
    struct run runs[BATCH_INPUTS];

    size_t waiting, waiting_bytes; /* places with a suspect */
    size_t places_tried;
    double impatience; /* from 0 up: how much of the short limit is taken off */
    double cut_time;   /* of the runs that it stopped in this step */
    double suspect_time, confirming_time;

    enum executor audited; /* what the next two count */
    unsigned audits, strikes;
    double audit_time;
};

/* The body of a worker: runs mutants until the budget is used. */
enum verdict fuzzer_run(struct worker *worker, struct error *error);
