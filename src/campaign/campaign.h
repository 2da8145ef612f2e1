/* The jobs that fill a campaign folder: fuzzing, sweeps, and triage of files from elsewhere. */
#pragma once

#include "campaign/analyst.h"
#include "store/record.h"

/* Zero stands for the default throughout. */
struct campaign_options {
    /* The command and what goes with it, the strategy's name and the ratios. */
    struct settings settings;
    struct words inputs; /* files and folders: the seeds, or for triage the crashes */
    const char *seed;    /* for triage */
    const char *folder;
    bool carry_over, no_minimize;

    double seconds;
    uint64_t runs, workers;
    uint64_t shard, shards;
    struct words dictionaries, without; /* these three are for the auto strategy */
    const char *sync;
    uint64_t steps; /* of a sweep */
    bool log_steps;
    bool rng_seed_given;
    const char *executor;
    struct analyst_options analysis;
    atomic_bool *stop; /* set it to end the job early; the job sets it too */
};

struct progress {
    uint64_t runs, run_budget;
    double seconds, time_budget;
    double last_find; /* of new code or a new finding, in the same seconds; 0 if none */
    uint64_t crashes, covered;
    size_t findings[FINDING_OUT_OF_MEMORY + 1]; /* by class */
};

/* How a campaign shows itself. The first two are called from any worker. */
struct listener {
    /* Writes the text of an entry's report.txt. */
    void (*describe)(struct buffer *out, const struct settings *settings,
                     const struct entry *entry);
    /* A new finding is now on disk. */
    void (*announce)(void *context, const struct entry *entry);
    /* Called a few times a second, and with NULL at the end. */
    void (*progress)(void *context, const struct progress *progress);
    void *context;
};

/* The results are in the folder. If stopped during start-up, these may leave no folder at all. */
bool campaign_fuzz(const struct campaign_options *options, const struct listener *listener,
                   struct error *error);
bool campaign_triage(const struct campaign_options *options, const struct listener *listener,
                     struct error *error);
bool campaign_sweep(const struct campaign_options *options, const struct listener *listener,
                    struct error *error);
/* Call it first. `shards` are those that a cluster is to run, or 0. */
bool campaign_check_sweep(const struct campaign_options *options, uint64_t shards,
                          struct error *error);

/* Analyses the one seed in `inputs`, and gives its bytes too. */
bool campaign_analyze(const struct campaign_options *options, struct buffer *bytes,
                      struct measurement *result, struct error *error);
/* Makes the mutant that a campaign with this one seed would. */
bool campaign_mutant(const struct campaign_options *options, uint64_t flips, uint64_t index,
                     struct buffer *out, struct error *error);
