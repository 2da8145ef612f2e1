#include "campaign/loop.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "campaign/fixup.h"
#include "campaign/minimizer.h"
#include "campaign/probe.h"
#include "campaign/seed.h"
#include "campaign/timeouts.h"

/* Makes mutant `index` of its seed in a slot, repaired if there is a fixup. */
static enum verdict fuzzer_make(struct fuzzer *fuzzer, size_t slot, const struct seed *seed,
                                uint64_t index, struct error *error)
{
    struct slot *room = &fuzzer->slots[slot];
    struct input *input = &fuzzer->inputs[slot];
    struct mutant *mutant = &room->mutant;
    room->seed = seed;
    struct strategy_seed source = {seed->bytes.data, seed->bytes.size,
                                   seed->record.mean_dependence};
    if (fuzzer->plan.strategy->explores)
        batch_make(&fuzzer->explorer.batch, mutant, &fuzzer->explorer.rng);
    else
        strategy_make(&fuzzer->plan, index, &source, mutant);
    *input =
        (struct input){mutant->bytes.data, mutant->bytes.size, .extension = seed->record.extension};
    if (mutant->listed) {
        input->base = mutant->seed;
        input->flips = mutant->flips.items;
        input->flip_count = mutant->flips.count;
    }
    if (!fuzzer->worker->runner.fixer)
        return VERDICT_FINE;
    enum verdict verdict = fixup_repair(&fuzzer->worker->runner, input, &room->repaired, error);
    if (verdict != VERDICT_FOUND)
        return verdict;
    *input =
        (struct input){room->repaired.data, room->repaired.size, .extension = input->extension};
    return VERDICT_FINE;
}

static enum verdict fuzzer_count(struct fuzzer *fuzzer, size_t slot, const struct identity *seen,
                                 struct error *error)
{
    const struct seed *seed = fuzzer->slots[slot].seed;
    struct testcase testcase = {fuzzer->inputs[slot], seed, seed->record.name};
    return finds_count(fuzzer->worker, &testcase, seen, error);
}

static uint64_t mutant_index(const struct campaign *job, uint64_t run)
{
    return job->first_index + run * job->stride;
}

/* Makes the first mutants of `runs`. The batch ends early at a seed that is not ready, and a large
 * seed goes alone in the first slot, so that memory holds one copy of it. */
static enum verdict fill_batch(struct fuzzer *fuzzer, struct range runs, size_t *count,
                               struct error *error)
{
    struct campaign *job = fuzzer->worker->job;
    enum verdict verdict = prepare_seed(job, &fuzzer->plan, &fuzzer->worker->runner,
                                        mutant_index(job, runs.first), error);
    size_t largest = 0;
    for (*count = 0; verdict == VERDICT_FINE && *count < runs.end - runs.first; ++*count) {
        uint64_t index = mutant_index(job, runs.first + *count);
        const struct seed *seed = prepare_peek(job, &fuzzer->plan, index);
        if (!seed)
            break;
        const struct corpus_entry *entry = fuzzer->explorer.batch.entry;
        largest = GREATER(largest, entry ? entry->bytes.size : seed->bytes.size);
        if (*count && (*count + 1) * largest > BATCH_BYTES)
            break;
        verdict = fuzzer_make(fuzzer, *count, seed, index, error);
    }
    return verdict;
}

static double batch_limit(const struct fuzzer *fuzzer, size_t count)
{
    double cost = 0;
    for (size_t i = 0; i < count; i++)
        cost = GREATER(cost, fuzzer->slots[i].seed->cost);
    return job_short_limit(fuzzer->worker->job, cost);
}

/* Only the last run that the target returns can be of interest. */
static enum verdict judge_last(struct fuzzer *fuzzer, size_t slot, struct error *error)
{
    struct work *work = &fuzzer->worker->work;
    struct outcome outcome;
    enum verdict verdict = runner_judge(&fuzzer->worker->runner, &fuzzer->inputs[slot],
                                        &fuzzer->runs[slot], &outcome, error);
    if (verdict_halts(verdict))
        return verdict;
    work->done.end++;
    if (!outcome.found)
        return explorer_consider(&fuzzer->explorer, &fuzzer->inputs[slot], &fuzzer->runs[slot],
                                 error);
    if (outcome.identity.class == FINDING_HANG && !fuzzer->worker->job->exact) {
        suspects_note(fuzzer, slot, &outcome.identity);
        return VERDICT_FINE;
    }
    verdict = fuzzer_count(fuzzer, slot, &outcome.identity, error);
    if (!verdict_halts(verdict))
        return VERDICT_FINE;
    if (work->done.end > work->done.first)
        work->done.end--;
    return verdict;
}

static enum verdict run_batch(struct fuzzer *fuzzer, size_t count, struct error *error)
{
    struct worker *worker = fuzzer->worker;
    struct run_options options = worker->runner.options = job_run_options(worker->job);
    options.seconds = batch_limit(fuzzer, count);
    if (fuzzer->plan.strategy->explores)
        explorer_options(&fuzzer->explorer, &options);
    if (options.seconds < worker->runner.options.seconds)
        options.seconds = suspects_limit(fuzzer, options.seconds);
    for (size_t at = 0; at < count;) {
        size_t ran = target_run_batch(worker->runner.target, fuzzer->inputs + at, count - at,
                                      &options, fuzzer->runs + at, error);
        if (!ran)
            return VERDICT_FAILED;
        size_t last = at + ran - 1;
        for (; at < last && fuzzer->runs[at].end != RUN_CANCELLED; at++)
            worker->work.done.end++;
        if (fuzzer->runs[at].end == RUN_TIMED_OUT)
            fuzzer->cut_time += options.seconds;
        enum verdict verdict = judge_last(fuzzer, at++, error);
        if (verdict != VERDICT_FINE)
            return verdict;
    }
    return VERDICT_FINE;
}

/* Drops an executor that has given up, or that keeps disagreeing with spawn on a sample. */
static enum verdict audit(struct fuzzer *fuzzer, double now, struct error *error)
{
    struct worker *worker = fuzzer->worker;
    enum executor executor = worker->runner.options.executor;
    if (executor == EXECUTOR_SPAWN)
        return VERDICT_FINE;
    const char *refusal = target_refusal(worker->runner.target, executor);
    if (refusal)
        job_drop_executor(worker->job, executor, refusal);
    if (refusal || !worker->job->automatic ||
        fuzzer->audit_time + BATCH_TIME / 10 > (now - worker->started) * AUDIT_SHARE)
        return VERDICT_FINE;

    if (fuzzer->audited != executor)
        fuzzer->audits = fuzzer->strikes = 0;
    fuzzer->audited = executor;
    double seconds = fmax(BATCH_TIME, fuzzer->slots[0].seed->cost * LIMIT_FACTOR);
    enum verdict verdict =
        probe_disagrees(&worker->runner, fuzzer->inputs, executor, seconds, error);
    fuzzer->audit_time += clock_now() - now;
    fuzzer->audits++;
    fuzzer->strikes += verdict == VERDICT_FOUND;
    if (fuzzer->strikes >= AUDIT_STRIKES && fuzzer->strikes > fuzzer->audits * AUDIT_TOLERANCE)
        job_drop_executor(worker->job, executor, "its results keep differing from spawn's");
    return verdict;
}

/* The work that has a share of the time: audits, second chances and minimization. */
static enum verdict do_chores(struct fuzzer *fuzzer, double now, struct error *error)
{
    struct worker *worker = fuzzer->worker;
    enum verdict verdict = audit(fuzzer, now, error);
    if (!verdict_halts(verdict))
        verdict = suspects_retry(fuzzer, now, error);
    if (!verdict_halts(verdict) && !worker->job->minimize_later)
        verdict = minimizer_step(worker, error);
    return verdict_halts(verdict) ? verdict : VERDICT_FINE;
}

static enum verdict run_claim(struct fuzzer *fuzzer, struct range claim, struct error *error)
{
    struct work *work = &fuzzer->worker->work;
    work->done = (struct range){claim.first, claim.first};
    while (work->done.end < claim.end) {
        size_t count;
        enum verdict verdict =
            fill_batch(fuzzer, (struct range){work->done.end, claim.end}, &count, error);
        if (verdict == VERDICT_FINE)
            verdict = run_batch(fuzzer, count, error);
        if (verdict != VERDICT_FINE || fuzzer->worker->job->closing)
            return verdict;
    }
    return VERDICT_FINE;
}

static enum verdict run_turn(struct fuzzer *fuzzer, struct range claim, struct error *error)
{
    struct worker *worker = fuzzer->worker;
    struct campaign *job = worker->job;
    uint64_t earlier = worker->new_bugs;
    fuzzer->plan.turn = turns_take(&job->turns, job->plan.rng_seed, mutant_index(job, claim.first));
    enum verdict verdict = run_claim(fuzzer, claim, error);
    turns_report(&job->turns, &fuzzer->plan.turn, worker->work.done.end - claim.first,
                 worker->new_bugs - earlier);
    return verdict;
}

/* Runs the next mutants, and settles them. Gives VERDICT_FOUND if the budget is handed out. */
static enum verdict take_step(struct fuzzer *fuzzer, struct error *error)
{
    struct worker *worker = fuzzer->worker;
    struct campaign *job = worker->job;
    const struct strategy *strategy = job->plan.strategy;
    struct explorer *explorer = &fuzzer->explorer;
    if (strategy->explores) {
        enum verdict verdict = explorer_begin(explorer, error);
        if (verdict != VERDICT_FINE)
            return verdict;
        fuzzer->plan.turn.seed = explorer->batch.entry->seed;
        fuzzer->step = explorer->batch.count;
    }
    struct range claim = stats_claim(&job->stats, fuzzer->step);
    if (claim.first == claim.end)
        return VERDICT_FOUND;
    double start = clock_now();
    enum verdict verdict = (strategy->takes_turns ? run_turn : run_claim)(fuzzer, claim, error);
    double now = clock_now();
    if (strategy->explores)
        explorer_end(explorer, worker->work.done.end - claim.first, now - start);
    fuzzer->step = now - start < BATCH_TIME ? LESSER(fuzzer->step * 2, BATCH_INPUTS)
                                            : GREATER(fuzzer->step / 2, 1);
    suspects_adapt(fuzzer, now - start);
    stats_settle(&job->stats, &worker->work);
    if (verdict == VERDICT_FINE && !job->closing)
        verdict = do_chores(fuzzer, now, error);
    if (worker->work.hits.count)
        stats_settle(&job->stats, &worker->work);
    return verdict;
}

static enum verdict run_claims(struct fuzzer *fuzzer, struct error *error)
{
    struct campaign *job = fuzzer->worker->job;
    enum verdict verdict = VERDICT_FINE;
    /* Even if start-up took all the time, a campaign tries something. */
    while (verdict == VERDICT_FINE && !(job->closing && stats_finished(&job->stats)))
        verdict = *job->options->stop ? VERDICT_CANCELLED : take_step(fuzzer, error);
    return verdict == VERDICT_FOUND ? VERDICT_FINE : verdict;
}

enum verdict fuzzer_run(struct worker *worker, struct error *error)
{
    AUTO_FREE struct fuzzer *fuzzer = memory_zeroed(1, sizeof *fuzzer);
    fuzzer->worker = worker;
    fuzzer->plan = worker->job->plan;
    fuzzer->step = 1;
    /* Workers, shards and resumed campaigns must not repeat one another. */
    struct campaign *job = worker->job;
    uint64_t stream =
        mutant_index(job, stats_progress(&job->stats).runs) * MAX_WORKERS + job->explorers++;
    fuzzer->explorer = (struct explorer){worker, .rng = rng_stream(job->plan.rng_seed, stream)};
    enum verdict verdict = run_claims(fuzzer, error);
    for (size_t i = 0; i < BATCH_INPUTS; i++) {
        mutant_free(&fuzzer->slots[i].mutant);
        buffer_free(&fuzzer->slots[i].repaired);
    }
    return verdict == VERDICT_FINE && !worker->job->minimize_later ? minimizer_finish(worker, error)
                                                                   : verdict;
}
