#include "campaign/guided_worker.h"

#include <math.h>

#include "base/clock.h"
#include "campaign/corpus_add.h"
#include "campaign/taint_stage.h"
#include "campaign/tunables.h"

static bool corpus_is_empty(struct expedition *expedition)
{
    HOLDING(&expedition->lock);
    return !expedition->queue.corpus.entries.count;
}

/* However many files wait, fuzzing gets its share of the time from the start. */
static enum verdict take_in(struct explorer *explorer, struct error *error)
{
    struct worker *worker = explorer->worker;
    for (;;) {
        double now = clock_now();
        bool empty = corpus_is_empty(&worker->job->expedition);
        if (*worker->job->options->stop)
            return VERDICT_CANCELLED;
        if (!empty && (worker->job->closing ||
                       explorer->importing_time > 1 + (now - worker->started) * IMPORT_SHARE))
            return VERDICT_FINE;
        enum verdict verdict = intake_next(worker, empty, error);
        if (verdict_halts(verdict) || (verdict == VERDICT_FINE && !empty))
            return verdict;
        explorer->importing_time += clock_now() - now;
    }
}

enum verdict explorer_begin(struct explorer *explorer, struct error *error)
{
    struct expedition *expedition = &explorer->worker->job->expedition;
    enum verdict verdict = take_in(explorer, error);
    if (verdict == VERDICT_FINE)
        verdict = study_if_due(explorer, error);
    if (verdict != VERDICT_FINE)
        return verdict;
    explorer->finds = 0;
    explorer->aside = 0;
    explorer->earlier_bugs = explorer->worker->new_bugs;
    explorer->worker->rarity = 0;
    HOLDING(&expedition->lock);
    explorer->batch = batch_choose(&expedition->queue, BATCH_INPUTS, &explorer->rng);
    return VERDICT_FINE;
}

void explorer_options(const struct explorer *explorer, struct run_options *options)
{
    struct campaign *job = explorer->worker->job;
    const struct corpus_entry *entry = explorer->batch.entry;
    /* Limits that followed the entries would let each slow one breed slower ones. */
    double cost = job->seeds.items[entry->seed].cost;
    options->seconds =
        job_short_limit(job, fmax(cost, fmin(2 * entry->cost / LIMIT_FACTOR, 4 * cost)));
    options->coverage = intake_coverage(job);
}

enum verdict explorer_consider(struct explorer *explorer, const struct input *input,
                               const struct run *run, struct error *error)
{
    if (!run->hit_count)
        return VERDICT_FINE;
    double start = clock_now();
    explorer->finds++;
    enum verdict verdict = intake_admit(explorer->worker, &explorer->batch, input, run, error);
    explorer->aside += clock_now() - start;
    return verdict;
}

void explorer_end(struct explorer *explorer, uint64_t runs, double seconds)
{
    struct expedition *expedition = &explorer->worker->job->expedition;
    const struct guided_batch *batch = &explorer->batch;
    uint64_t bugs = explorer->worker->new_bugs - explorer->earlier_bugs;
    explorer->runs_since_analysis += runs;
    /* Confirming a bug takes long, which is no fault of the stage that found it. */
    double cost =
        bugs ? fmin(seconds, (double)runs * batch->entry->cost * 2) : seconds - explorer->aside;
    HOLDING(&expedition->lock);
    batch_learn(&expedition->queue, batch, cost, explorer->finds,
                (double)bugs + explorer->worker->rarity);
    expedition->dry_runs += runs;
    struct stage_stats *yield =
        &expedition->yields[batch->stage < STAGE_FLIPS
                                ? batch->stage
                                : STAGE_FLIPS + (size_t)lround(-log2(batch_ratio(batch)))];
    yield->runs += runs;
    yield->seconds += seconds;
    yield->inputs += explorer->finds;
    yield->bugs += bugs;
}
