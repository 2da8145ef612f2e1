/* The worker threads of a job, and the thread that watches the clock for them. */
#pragma once

#include "campaign/state.h"

/* What one worker knows of an identity that its runs have shown. */
struct sighting {
    struct crash_record *tally; /* what it counts as, once that is settled */
    uint64_t hits;              /* that were counted to it with no need to confirm */
    uint64_t misses;            /* times that it was met and not confirmed */
    uint64_t strays;            /* times that it was put down to a smashed stack */
    bool always_strays;         /* so it need not be confirmed again to be put down to that */
    struct crash_record *candidate;
    unsigned agreements; /* confirmations running that gave the candidate */

    /* For runs that the short limit stopped here. */
    const struct seed *waiting_seed; /* NULL unless an input waits for a second chance */
    struct buffer waiting_input;
    unsigned chances;
};

struct worker {
    struct campaign *job;
    void *shared; /* what workers_run was given */
    struct runner runner;
    struct work work;
    struct table by_id;
    LIST(struct sighting *) places;
    double started, minimizing_time;
    uint64_t new_bugs;
    double rarity; /* summed over hits of known bugs; see auto_rarity */
};

/* Runs `body` on each of the job's workers, commits as they go, and stops them when the time is
 * up. If one fails, all stop. */
bool workers_run(struct campaign *job,
                 enum verdict (*body)(struct worker *worker, struct error *error), void *shared,
                 struct error *error);

struct sighting *worker_place(struct worker *worker, const struct identity *identity);
