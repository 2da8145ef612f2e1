#include "campaign/explorer.h"

#include <math.h>

#include "base/clock.h"
#include "campaign/intake.h"
#include "campaign/study.h"
#include "campaign/tunables.h"

static bool corpus_is_empty(struct expedition *expedition)
{
    HOLDING(&expedition->lock);
    return !expedition->exploration.corpus.members.count;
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
                       explorer->importing_time > 1 + (now - worker->started) * INTAKE_SHARE))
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
    explorer->foray = auto_choose(&expedition->exploration, BATCH_INPUTS, &explorer->rng);
    return VERDICT_FINE;
}

void explorer_options(const struct explorer *explorer, struct run_options *options)
{
    struct job *job = explorer->worker->job;
    const struct member *member = explorer->foray.member;
    /* Limits that followed the members would let each slow one breed slower ones. */
    double cost = job->seeds.items[member->seed].cost;
    options->seconds =
        job_short_limit(job, fmax(cost, fmin(2 * member->cost / LIMIT_FACTOR, 4 * cost)));
    options->coverage = intake_coverage(job);
}

enum verdict explorer_consider(struct explorer *explorer, const struct input *input,
                               const struct run *run, struct error *error)
{
    if (!run->hit_count)
        return VERDICT_FINE;
    double start = clock_now();
    explorer->finds++;
    enum verdict verdict = intake_admit(explorer->worker, &explorer->foray, input, run, error);
    explorer->aside += clock_now() - start;
    return verdict;
}

void explorer_end(struct explorer *explorer, uint64_t runs, double seconds)
{
    struct expedition *expedition = &explorer->worker->job->expedition;
    const struct foray *foray = &explorer->foray;
    uint64_t bugs = explorer->worker->new_bugs - explorer->earlier_bugs;
    explorer->runs_since_analysis += runs;
    /* Confirming a bug takes long, which is no fault of the stage that found it. */
    double cost =
        bugs ? fmin(seconds, (double)runs * foray->member->cost * 2) : seconds - explorer->aside;
    HOLDING(&expedition->lock);
    auto_learn(&expedition->exploration, foray, cost, explorer->finds,
               (double)bugs + explorer->worker->rarity);
    expedition->drought += runs;
    struct yield *yield =
        &expedition->yields[foray->stage < STAGE_FLIPS
                                ? foray->stage
                                : STAGE_FLIPS + (size_t)lround(-log2(auto_ratio(foray)))];
    yield->runs += runs;
    yield->seconds += seconds;
    yield->inputs += explorer->finds;
    yield->bugs += bugs;
}
