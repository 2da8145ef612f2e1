/* A fuzzing campaign from start to end. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "campaign/loop.h"
#include "campaign/seeds/seed_files.h"
#include "search/stages/stage.h"

/* Shard i of n takes the mutants whose numbers leave i - 1 when divided by n. */
static uint64_t share_of_runs(const struct campaign_options *options)
{
    uint64_t shard = GREATER(options->shard, 1), shards = GREATER(options->shards, 1);
    return options->runs ? (options->runs + shards - shard) / shards : UINT64_MAX;
}

static bool open_search(struct search *search, struct campaign *campaign, struct error *error)
{
    const struct campaign_options *options = campaign->options;
    const struct settings *settings = &options->settings;
    struct plan *plan = &search->plan;
    plan->asked = (struct ratios){settings->ratio_low, settings->ratio_high};
    plan->strategy = strategy_choose(settings->strategy, plan->asked);
    if (!plan->strategy)
        return FAIL(error,
                    "--strategy %s does not go with that -r.\nUse -r RATIO with fixed, -r LO:HI "
                    "with range, and no -r with the others.",
                    settings->strategy);
    bool needs_auto = options->dictionaries.count || options->sync || options->max_length ||
                      words_contain(&settings->with, "uninitialized");
    LIST_EACH (name, &options->without)
        needs_auto |= part_named(*name) < 1U << PART_HEAP_CHECK;
    if (!plan->strategy->keep && needs_auto)
        return FAIL(
            error,
            "-x, --max-len, --without, --sync and --with uninitialized go only with the auto "
            "strategy.\nLeave out -r and --strategy.");
    double analysis_time =
        fmin(FUZZ_ANALYSIS_TIME, options->seconds > 0 ? options->seconds / 3 : INFINITY);
    if (!seeds_load(&campaign->seeds, &options->inputs, options->needs_no_seed, error) ||
        !search_open(search, campaign, analysis_time, error))
        return false;
    campaign_take_part(campaign, share_of_runs(options), options->seconds);
    search->first_index = campaign->results.stats.part.shard - 1;
    search->stride = campaign->results.stats.part.shards;
    return true;
}

static void tell_what_was_left(const struct search *search, const struct seeds *seeds)
{
    size_t untried = search->corpus.files.waiting.count;
    LIST_EACH (seed, seeds)
        untried += seed->state == SEED_UNTRIED;
    if (untried)
        notice("%zu seed%s or corpus file%s had not been run when the campaign ended.", untried,
               text_plural(untried), text_plural(untried));
    size_t unchecked = 0;
    LIST_EACH (entry, &search->corpus.entries.entries)
        unchecked += (*entry)->facts.is_unchecked;
    if (unchecked)
        notice("%zu new input%s not been to the checkers yet. A larger --time catches up.",
               unchecked, unchecked == 1 ? " has" : "s have");
    if (search->cut_short)
        notice("%" PRIu64 " slow run%s stopped early to save time. With --runs, none is.",
               (uint64_t)search->cut_short, search->cut_short == 1 ? " was" : "s were");
}

enum campaign_end campaign_fuzz(const struct campaign_options *options,
                                const struct listener *listener, struct error *error)
{
    AUTO_CAMPAIGN campaign = {options, listener, .started = clock_now()};
    AUTO_SEARCH search = {0};
    CLEANUP(own_code_free) struct own_code own_code = {0};
    if (!open_search(&search, &campaign, error))
        return CAMPAIGN_FAILED;
    struct stats *stats = &campaign.results.stats;
    if (campaign.unchanged && stats_finished(stats) &&
        !minimize_queue_has_work(&campaign.results.unminimized)) {
        notice("%s is already complete. A larger --time or --runs extends it.", options->folder);
        return CAMPAIGN_DONE;
    }
    if (stats_progress(stats).runs)
        notice("resuming %s after %" PRIu64 " runs.", options->folder, stats_progress(stats).runs);

    campaign.fuzzing.own_code = &own_code;
    struct worker_task task = loop_task(&search);
    if (!workers_begin_in_time(&campaign, error))
        return campaign_halted(error);
    search_resume(&search, &campaign);
    if (!workers_run(&campaign, &task, error))
        return campaign_halted(error);
    if (search.calibration.exhausted)
        return search_give_up(&campaign, error);
    tell_what_was_left(&search, &campaign.seeds);
    if (search.coverage.seen)
        listener->covered(listener->context, &search.coverage);
    if (*options->stop || stats_finished(stats))
        return CAMPAIGN_DONE;
    error_format(error, "the time was up before the first mutant had run, so nothing was tested.\n"
                        "Run the command again with a larger --time.");
    return CAMPAIGN_FAILED;
}
