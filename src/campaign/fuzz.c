/* A fuzzing campaign from start to end. */
#include "campaign/fuzz.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "campaign/loop.h"
#include "campaign/startup.h"

/* Shard i of n takes the mutants whose numbers leave i - 1 when divided by n. */
static uint64_t share_of_runs(const struct campaign_options *options)
{
    uint64_t shard = GREATER(options->shard, 1), shards = GREATER(options->shards, 1);
    return options->runs ? (options->runs + shards - shard) / shards : UINT64_MAX;
}

bool fuzz_open(struct campaign *job, double analysis_time, struct error *error)
{
    const struct campaign_options *options = job->options;
    CLEANUP(settings_free) struct settings wanted;
    settings_copy(&wanted, &options->settings);
    settings_set(&wanted.strategy, job->plan.strategy->name);
    if (!options->rng_seed_given && !options->shards)
        wanted.rng_seed = job_random_seed();
    if (!analyst_init(&job->analyst, &options->analysis, analysis_time, options->stop, error) ||
        !job_open(job, &wanted, error))
        return false;
    job->plan.rng_seed = job->settings.rng_seed;
    job->exact = options->runs > 0;
    return true;
}

static bool open_campaign(struct campaign *job, struct error *error)
{
    const struct campaign_options *options = job->options;
    const struct settings *settings = &options->settings;
    job->plan.asked = (struct ratios){settings->ratio_low, settings->ratio_high};
    job->plan.strategy = strategy_choose(settings->strategy, job->plan.asked);
    if (!job->plan.strategy)
        return FAIL(error,
                    "--strategy %s does not go with that -r.\nUse -r RATIO with fixed, -r LO:HI "
                    "with range, and no -r with the others.",
                    settings->strategy);
    double analysis_time =
        fmin(FUZZ_ANALYSIS_TIME, options->seconds > 0 ? options->seconds / 3 : INFINITY);
    if (!job->plan.strategy->explores &&
        (options->dictionaries.count || options->without.count || options->sync))
        return FAIL(error, "-x, --without and --sync go only with the auto strategy.\nLeave out -r "
                           "and --strategy.");
    if (!seeds_load(&job->seeds, &options->inputs, error) || !fuzz_open(job, analysis_time, error))
        return false;
    if (job->plan.strategy->takes_turns)
        turns_open(&job->turns, &job->seeds, &job->record);
    job->analyst.options.tracing.comparisons = job->plan.strategy->explores;
    job_open_stats(job, share_of_runs(options));
    return !job->plan.strategy->explores || expedition_open(&job->expedition, options, error);
}

bool campaign_fuzz(const struct campaign_options *options, const struct listener *listener,
                   struct error *error)
{
    AUTO_JOB job = {.options = options, .listener = listener, .started = clock_now()};
    if (!open_campaign(&job, error))
        return false;
    struct progress before = stats_progress(&job.stats);
    if (job.unchanged && stats_finished(&job.stats) && !job.stats.unminimized.count) {
        notice("%s is already complete. A larger --time or --runs extends it.", options->folder);
        return true;
    }
    if (before.runs)
        notice("resuming %s after %" PRIu64 " runs.", options->folder, before.runs);

    enum verdict verdict = startup_check(&job, NULL, error);
    if (verdict != VERDICT_FINE)
        return verdict == VERDICT_CANCELLED;
    if (!job_begin(&job, error) || !workers_run(&job, fuzzer_run, NULL, error))
        return false;

    if (job.cut_short)
        notice("%" PRIu64 " slow run%s stopped early to save time. With --runs, none is.",
               (uint64_t)job.cut_short, job.cut_short == 1 ? " was" : "s were");
    bool interrupted = *options->stop && clock_now() < job.hard_end;
    return interrupted || stats_finished(&job.stats) ||
           FAIL(error, "the time was up before the first mutant had run, so nothing was tested.\n"
                       "Run the command again with a larger --time.");
}
