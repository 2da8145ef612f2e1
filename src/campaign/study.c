#include "campaign/study.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "campaign/prepare.h"
#include "campaign/tunables.h"

static bool is_due(const struct explorer *explorer, double now)
{
    struct job *job = explorer->worker->job;
    struct expedition *expedition = &job->expedition;
    double elapsed = now - explorer->worker->started;
    if (!expedition_uses(expedition, PART_ANALYSIS) || prepare_is_hopeless(job) || job->closing ||
        (explorer->runs_since_analysis < STUDY_RUNS && elapsed < 1))
        return false;
    HOLDING(&expedition->lock);
    if (expedition->exploration.corpus.hinted.count)
        return false;
    /* With a budget of runs, an analysis costs none of it. */
    if (job->exact && explorer->runs_since_analysis >= STUDY_RUNS &&
        expedition->drought >= STUDY_RUNS &&
        explorer->analysing_time < elapsed * STUDY_SHARE_OF_RUNS + 5)
        return true;
    double stuck = fmin(now - expedition->last_find, elapsed);
    return explorer->analysing_time <= elapsed * STUDY_SHARE + stuck * STUDY_SHARE_WHEN_STUCK;
}

/* A value written behind a checksum spoils the checksum, and so reaches nothing new. Analysing that
 * mutant shows the right sum. So when all members have been analysed, such a mutant is next. */
static struct member *second_step(struct corpus *corpus, struct rng *rng)
{
    const struct member *parent = corpus_any(corpus, rng);
    if (!parent->own_guide || !parent->own_guide->hints.list.count)
        return NULL;
    struct member member = {.seed = parent->seed, .cost = parent->cost};
    buffer_assign(&member.bytes, parent->bytes.data, parent->bytes.size);
    guide_apply(parent->own_guide, rng_below(rng, parent->own_guide->hints.list.count),
                &member.bytes);
    return corpus_add_aside(corpus, &member);
}

static struct member *choose(struct explorer *explorer)
{
    struct expedition *expedition = &explorer->worker->job->expedition;
    HOLDING(&expedition->lock);
    struct corpus *corpus = &expedition->exploration.corpus;
    if (corpus->bytes > CORPUS_BYTES / 2 && corpus->members.items[0]->analysed)
        return NULL;
    struct member *member = corpus_unanalysed(corpus, &explorer->rng);
    if (!member)
        member = second_step(corpus, &explorer->rng);
    if (member)
        member->analysed = true;
    return member;
}

static enum verdict study(struct job *job, struct member *member, struct error *error)
{
    struct seed *seed = &job->seeds.items[member->seed];
    struct input input = {member->bytes.data, member->bytes.size,
                          .extension = seed->record.extension};
    bool is_new_seed = seed->record.analysis == SEED_NOT_ANALYSED &&
                       input.size == seed->bytes.size &&
                       !memcmp(input.data, seed->bytes.data, input.size);
    CLEANUP(measurement_free) struct measurement result = {0};
    enum verdict verdict = VERDICT_FINE;
    if (is_new_seed)
        verdict = prepare_analyse(job, seed, &result, error);
    else if (!analyst_measure(&job->analyst, subject_traced(&job->subject), &input, &result, error))
        job->analyses_failed++;
    LIST_EACH (module, &result.analysis.modules)
        if (coverage_insist(&job->expedition.coverage, *module))
            notice("watching %s for coverage too, since it handles the input.",
                   file_base_name(*module));
    if (result.mean_dependence > 0) {
        uint64_t bits = 8 * input.size;
        struct guide *guide =
            guide_make(&result.analysis.map, &result.analysis.hints,
                       model_flips(bits, model_ratio(bits, result.mean_dependence)));
        /* What a partial map leaves out may well be used. */
        if (result.analysis.extent != ANALYSIS_WHOLE)
            guide->used.count = 0;
        if (!expedition_uses(&job->expedition, STAGE_COMPARISONS))
            guide->hints.list.count = 0;
        job->analyses_made++;
        HOLDING(&job->expedition.lock);
        corpus_guide(&job->expedition.exploration.corpus, member, guide);
    }
    return verdict;
}

enum verdict study_if_due(struct explorer *explorer, struct error *error)
{
    double start = clock_now();
    struct member *member = is_due(explorer, start) ? choose(explorer) : NULL;
    if (!member)
        return VERDICT_FINE;
    enum verdict verdict = study(explorer->worker->job, member, error);
    explorer->analysing_time += clock_now() - start;
    explorer->runs_since_analysis = 0;
    return verdict;
}
