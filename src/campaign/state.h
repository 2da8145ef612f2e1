/* One invocation's hold on a campaign: its folder, its settings, and all that its workers share. */
#pragma once

#include "campaign/guided_state.h"
#include "campaign/runner.h"
#include "campaign/seeds.h"
#include "campaign/stats.h"
#include "campaign/turns.h"

struct campaign {
    const struct campaign_options *options;
    const struct listener *listener;
    double started;
    struct programs programs;
    struct seeds seeds;
    struct store store;
    struct record record;     /* as the job found it */
    struct settings settings; /* as the job leaves it; guarded by the stats's lock on the store */
    bool unchanged;           /* the job brings no new build, command or seed */
    struct stats stats;
    size_t workers;
    bool exact; /* every run gets the full limit, and every find is confirmed */

    _Atomic enum executor executor;
    enum executor first_executor; /* on which the seeds are measured */
    bool automatic;               /* the user left the executor to us */
    _Atomic double run_seconds;
    atomic_size_t run_memory;
    atomic_bool closing; /* the time is up: start no more runs */
    double hard_end;     /* when the job is stopped, whatever it is doing */

    /* For fuzzing alone. */
    struct plan plan;
    uint64_t first_index, stride; /* run n is of mutant first_index + n * stride */
    struct turns turns;
    struct expedition expedition;
    atomic_uint explorers;
    bool minimize_later;
    struct analyst analyst;
    atomic_uint maps_saved, analyses_made, analyses_failed, seeds_skipped;
    atomic_bool warned_partial;
    atomic_uint_fast64_t cut_short; /* runs that the short limit ended, never tried in full */
};

#define AUTO_JOB CLEANUP(job_close) struct campaign

/* Finds the program and opens the folder. job->seeds and job->analyst must be ready; the rest of
 * the job is zero. Refuses a campaign that is not this one. Nothing is written before job_begin. */
bool job_open(struct campaign *job, const struct settings *wanted, struct error *error);
void job_open_stats(struct campaign *job, uint64_t run_budget);
/* Stores the settings and the seeds. */
bool job_begin(struct campaign *job, struct error *error);
void job_close(struct campaign *job);

/* The executor and the full limits, as they are now. */
struct run_options job_run_options(struct campaign *job);
/* The time that a mutant first gets, if one run of its seed costs this much. */
double job_short_limit(struct campaign *job, double cost);
/* Makes room for runs that use this much, unless the user has set the limits. */
void job_raise_limits(struct campaign *job, double seconds, size_t memory);
/* Moves to the next slower executor and says why, unless another worker already has. */
void job_drop_executor(struct campaign *job, enum executor from, const char *reason);
/* Commits the counts, and the executor and limits if they have changed. */
bool job_commit(struct campaign *job, struct error *error);

/* Small enough to be exact in any reader of JSON. */
uint64_t job_random_seed(void);
