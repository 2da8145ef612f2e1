/* A sweep: a campaign with a part for each ratio. The parts share their findings, so a bug is
 * confirmed and minimized once, and its hits are counted by ratio. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "campaign/fuzz.h"
#include "campaign/loop.h"
#include "campaign/minimizer.h"
#include "campaign/seed.h"
#include "campaign/startup.h"
#include "model/model.h"

struct parts {
    struct part *items;
    size_t count, capacity;
};

bool campaign_check_sweep(const struct campaign_options *options, uint64_t shards,
                          struct error *error)
{
    const struct settings *settings = &options->settings;
    if (!options->steps || settings->ratio_high == 0)
        return FAIL(error,
                    "sweep needs the ratios to try.\nAdd, for example: -r 0.001:0.1 --steps 20");
    if (options->steps > MAX_SWEEP_STEPS)
        return FAIL(error, "that is too many ratios.\nGive --steps a number up to %d.",
                    MAX_SWEEP_STEPS);
    if ((options->steps == 1) != (settings->ratio_low == settings->ratio_high))
        return FAIL(error, "-r and --steps do not fit.\nGive a span LO:HI and at least 2 steps.");
    if (options->seconds == 0 && !options->runs)
        return FAIL(error, "sweep needs a budget for each ratio.\nAdd --time T or --runs N.");
    return GREATER(shards, options->shards) <= options->steps ||
           FAIL(error, "there are more shards than ratios to share out.\nUse at most %" PRIu64 ".",
                options->steps);
}

static double ratio_at(const struct campaign_options *options, uint64_t step)
{
    double low = options->settings.ratio_low, high = options->settings.ratio_high;
    double share = step ? (double)step / (double)(options->steps - 1) : 0;
    double ratio = options->log_steps ? low * pow(high / low, share) : low + (high - low) * share;
    /* Rounded, so that 0.3 is 0.3, and the same in a sweep with more steps. */
    AUTO_FREE char *text = text_format("%.9g", ratio);
    return strtod(text, NULL);
}

/* Shards take the ratios in turn. The analysed one comes after the steps. */
static void list_points(const struct campaign *job, struct parts *points)
{
    const struct part *base = &job->stats.part;
    const struct seed_record *seed = &job->seeds.items->record;
    uint64_t steps = job->options->steps, count = steps + (seed->mean_dependence > 0);
    for (uint64_t step = base->shard - 1; step < count; step += base->shards) {
        struct part *point = LIST_APPEND(points);
        *point =
            (struct part){.shard = base->shard, .shards = base->shards, .analysed = step == steps};
        point->ratio = point->analysed ? model_ratio(seed->size * 8, seed->mean_dependence)
                                       : ratio_at(job->options, step);
        memcpy(point->family, base->family, sizeof point->family);
        AUTO_FREE char *name = text_format("%a %d %" PRIu64 " %s", point->ratio, point->analysed,
                                           job->settings.rng_seed, job->settings.program_digest);
        names_digest(point->key, name, strlen(name), seed->digest);
    }
}

/* Ratios not yet begun are stored too, so that a report can tell that the sweep is unfinished. */
static bool store_points(struct campaign *job, const struct parts *points, struct error *error)
{
    store_begin(&job->store);
    LIST_EACH (point, points)
        if (!record_find_part(&job->record, point->key))
            part_write(point, &job->store.database);
    return store_commit(&job->store, error);
}

static enum verdict prepare(struct worker *worker, struct error *error)
{
    return prepare_seed(worker->job, &worker->job->plan, &worker->runner, 0, error);
}

static bool run_point(struct campaign *job, const struct part *point, struct error *error)
{
    const struct campaign_options *options = job->options;
    struct progress budget = {.run_budget = options->runs ? options->runs : UINT64_MAX,
                              .time_budget = options->seconds > 0 ? options->seconds : INFINITY};
    stats_turn_to(&job->stats, &job->record, point, &budget);
    if (stats_finished(&job->stats))
        return true;
    job->plan.asked = (struct ratios){point->ratio, point->ratio};
    bool ran = workers_run(job, fuzzer_run, NULL, error);
    /* The end of one ratio's time is not the end of the sweep. */
    if (ran && clock_now() >= job->hard_end)
        *options->stop = false;
    return ran;
}

static bool run_points(struct campaign *job, const struct parts *points, struct error *error)
{
    /* Minimizing would take time from whichever ratio came first, so it waits to the end. */
    struct part base = {.shard = job->stats.part.shard, .shards = job->stats.part.shards};
    memcpy(base.key, job->stats.part.key, sizeof base.key);
    memcpy(base.family, job->stats.part.family, sizeof base.family);
    job->minimize_later = true;
    LIST_EACH (point, points)
        if (!*job->options->stop && !run_point(job, point, error))
            return false;
    if (*job->options->stop || !job->stats.unminimized.count)
        return true;
    stats_turn_to(&job->stats, &job->record, &base, &(struct progress){.time_budget = INFINITY});
    return workers_run(job, minimizer_finish, NULL, error);
}

bool campaign_sweep(const struct campaign_options *options, const struct listener *listener,
                    struct error *error)
{
    AUTO_JOB job = {.options = options, .listener = listener, .started = clock_now()};
    job.plan.strategy = &strategy_sweep;
    if (!seeds_load_one(&job.seeds, &options->inputs, error) ||
        !fuzz_open(&job, ANALYZE_TIME, error))
        return false;
    if (job.seeds.count > 1)
        return FAIL(error, "%s holds a sweep of another seed.\nChoose another folder with -o.",
                    options->folder);
    /* The folder's own part has no runs. It takes the time of the analysis. */
    job_open_stats(&job, 0);
    job.stats.progress.time_budget = INFINITY;
    job.stride = 1;
    job.first_index = 0;
    enum verdict verdict = startup_check(&job, NULL, error);
    if (verdict != VERDICT_FINE)
        return verdict == VERDICT_CANCELLED;
    if (!job_begin(&job, error) || !workers_run(&job, prepare, NULL, error))
        return false;

    struct parts points = {0};
    list_points(&job, &points);
    bool done = store_points(&job, &points, error) && run_points(&job, &points, error);
    free(points.items);
    return done;
}
