#include "campaign/taint_stage.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "campaign/seed.h"
#include "campaign/tunables.h"

static bool is_due(const struct explorer *explorer, double now)
{
    struct campaign *job = explorer->worker->job;
    struct expedition *expedition = &job->expedition;
    double elapsed = now - explorer->worker->started;
    if (!expedition_uses(expedition, PART_ANALYSIS) || prepare_is_hopeless(job) || job->closing ||
        (explorer->runs_since_analysis < TAINT_RUNS && elapsed < 1))
        return false;
    HOLDING(&expedition->lock);
    if (expedition->queue.corpus.hinted.count)
        return false;
    /* With a budget of runs, an analysis costs none of it. */
    if (job->exact && explorer->runs_since_analysis >= TAINT_RUNS &&
        expedition->dry_runs >= TAINT_RUNS &&
        explorer->analysing_time < elapsed * TAINT_SHARE_OF_RUNS + 5)
        return true;
    double stuck = fmin(now - expedition->last_find, elapsed);
    return explorer->analysing_time <= elapsed * TAINT_SHARE + stuck * TAINT_SHARE_WHEN_STUCK;
}

/* A value written behind a checksum spoils the checksum, and so reaches nothing new. Analysing that
 * mutant shows the right sum. So when all entries have been analysed, such a mutant is next. */
static struct corpus_entry *second_step(struct corpus *corpus, struct rng *rng)
{
    const struct corpus_entry *parent = corpus_any(corpus, rng);
    if (!parent->own_taint || !parent->own_taint->hints.list.count)
        return NULL;
    struct corpus_entry entry = {.seed = parent->seed, .cost = parent->cost};
    buffer_assign(&entry.bytes, parent->bytes.data, parent->bytes.size);
    taint_apply(parent->own_taint, rng_below(rng, parent->own_taint->hints.list.count),
                &entry.bytes);
    return corpus_add_aside(corpus, &entry);
}

static struct corpus_entry *choose(struct explorer *explorer)
{
    struct expedition *expedition = &explorer->worker->job->expedition;
    HOLDING(&expedition->lock);
    struct corpus *corpus = &expedition->queue.corpus;
    if (corpus->bytes > CORPUS_BYTES / 2 && corpus->entries.items[0]->analysed)
        return NULL;
    struct corpus_entry *entry = corpus_unanalysed(corpus, &explorer->rng);
    if (!entry)
        entry = second_step(corpus, &explorer->rng);
    if (entry)
        entry->analysed = true;
    return entry;
}

static enum verdict study(struct campaign *job, struct corpus_entry *entry, struct error *error)
{
    struct seed *seed = &job->seeds.items[entry->seed];
    struct input input = {entry->bytes.data, entry->bytes.size,
                          .extension = seed->record.extension};
    bool is_new_seed = seed->record.analysis == SEED_NOT_ANALYSED &&
                       input.size == seed->bytes.size &&
                       !memcmp(input.data, seed->bytes.data, input.size);
    CLEANUP(measurement_free) struct measurement result = {0};
    enum verdict verdict = VERDICT_FINE;
    if (is_new_seed)
        verdict = prepare_analyse(job, seed, &result, error);
    else if (!analyst_measure(&job->analyst, programs_traced(&job->programs), &input, &result,
                              error))
        job->analyses_failed++;
    LIST_EACH (module, &result.analysis.modules)
        if (coverage_insist(&job->expedition.coverage, *module))
            notice("watching %s for coverage too, since it handles the input.",
                   file_base_name(*module));
    if (result.mean_dependence > 0) {
        uint64_t bits = 8 * input.size;
        struct taint *taint =
            taint_make(&result.analysis.map, &result.analysis.hints,
                       model_flips(bits, model_ratio(bits, result.mean_dependence)));
        /* What a partial map leaves out may well be used. */
        if (result.analysis.extent != ANALYSIS_WHOLE)
            taint->used.count = 0;
        if (!expedition_uses(&job->expedition, STAGE_COMPARISONS))
            taint->hints.list.count = 0;
        job->analyses_made++;
        HOLDING(&job->expedition.lock);
        corpus_set_taint(&job->expedition.queue.corpus, entry, taint);
    }
    return verdict;
}

enum verdict study_if_due(struct explorer *explorer, struct error *error)
{
    double start = clock_now();
    struct corpus_entry *entry = is_due(explorer, start) ? choose(explorer) : NULL;
    if (!entry)
        return VERDICT_FINE;
    enum verdict verdict = study(explorer->worker->job, entry, error);
    explorer->analysing_time += clock_now() - start;
    explorer->runs_since_analysis = 0;
    return verdict;
}
