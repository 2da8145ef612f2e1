#include "campaign/corpus_add.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "campaign/seed.h"
#include "campaign/tunables.h"
#include "store/input_folder.h"

/* An input on its way into the corpus. */
struct candidate {
    struct worker *worker;
    struct corpus_entry entry;
    const char *extension;
    int status;
    LIST(struct hit) reached;
};

#define AUTO_CANDIDATE CLEANUP(candidate_free) struct candidate

static void candidate_free(struct candidate *candidate)
{
    buffer_free(&candidate->entry.bytes);
    free(candidate->reached.items);
}

struct coverage *intake_coverage(struct campaign *job)
{
    return expedition_uses(&job->expedition, PART_COVERAGE) ? &job->expedition.coverage : NULL;
}

static void note_reached(struct candidate *candidate, const struct run *run)
{
    for (size_t i = 0; i < run->hit_count; i++)
        *LIST_APPEND(&candidate->reached) = run->hits[i];
}

static enum verdict run_covered(struct candidate *candidate, const struct buffer *bytes,
                                struct run_options options, struct run *run, struct error *error)
{
    options.coverage = intake_coverage(candidate->worker->job);
    struct input input = {bytes->data, bytes->size, .extension = candidate->extension};
    if (!target_run(candidate->worker->runner.target, &input, &options, run, error))
        return VERDICT_FAILED;
    return run->end == RUN_CANCELLED ? VERDICT_CANCELLED : VERDICT_FINE;
}

/* Cuts pieces out while the run still reaches all that was new, and ends the same way. It stops at
 * `goal`, since what lies beyond the new code is the context that later mutants need. */
static enum verdict trim(struct candidate *candidate, size_t goal, struct error *error)
{
    struct buffer *bytes = &candidate->entry.bytes;
    struct run_options options = candidate->worker->runner.options;
    options.seconds = job_short_limit(candidate->worker->job, candidate->entry.cost);
    options.watched = candidate->reached.items;
    options.watched_count = candidate->reached.count;
    AUTO_BUFFER shorter = {0};
    size_t piece = bytes->size - goal, end = bytes->size;
    for (int tries = 0; tries < TRIM_TRIES && bytes->size > goal + TRIM_SLACK; tries++) {
        piece = LESSER(piece, bytes->size - goal);
        if (end < piece) {
            piece /= 2;
            end = bytes->size;
        }
        buffer_assign(&shorter, bytes->data, end - piece);
        buffer_append(&shorter, bytes->data + end, bytes->size - end);
        struct run run;
        enum verdict verdict = run_covered(candidate, &shorter, options, &run, error);
        if (verdict != VERDICT_FINE)
            return verdict;
        bool as_good = run.end == RUN_EXITED && run.status == candidate->status &&
                       run.hit_count >= options.watched_count;
        if (as_good)
            buffer_assign(bytes, shorter.data, shorter.size);
        end -= as_good ? piece : (piece + 1) / 2;
    }
    return VERDICT_FINE;
}

/* A run that springs traps is slow, so the cost is that of the next one. */
static enum verdict measure(struct candidate *candidate, struct error *error)
{
    struct run run;
    double start = clock_now();
    enum verdict verdict = run_covered(candidate, &candidate->entry.bytes,
                                       candidate->worker->runner.options, &run, error);
    candidate->entry.cost = clock_now() - start;
    if (verdict == VERDICT_FINE)
        note_reached(candidate, &run);
    return verdict;
}

static enum verdict keep(struct candidate *candidate, struct error *error)
{
    struct corpus_entry *entry = &candidate->entry;
    entry->slowness = entry->cost / candidate->worker->job->seeds.items[entry->seed].cost;
    return expedition_keep(&candidate->worker->job->expedition, &candidate->entry,
                           candidate->extension, candidate->reached.items, candidate->reached.count,
                           error)
               ? VERDICT_FINE
               : VERDICT_FAILED;
}

enum verdict intake_admit(struct worker *worker, const struct guided_batch *batch,
                          const struct input *input, const struct run *run, struct error *error)
{
    const struct corpus_entry *parent = batch->entry;
    AUTO_CANDIDATE candidate = {
        worker, {.seed = parent->seed}, input->extension, .status = run->status};
    struct buffer *bytes = &candidate.entry.bytes;
    buffer_assign(bytes, input->data, input->size);
    note_reached(&candidate, run);
    enum verdict verdict = measure(&candidate, error);
    size_t goal = parent->bytes.size > TRIM_LARGE ? parent->bytes.size / 4 : parent->bytes.size;
    /* A repaired input would need repairing again. */
    if (verdict == VERDICT_FINE && bytes->size > goal + TRIM_SLACK &&
        candidate.reached.count <= TRIM_BLOCKS && !worker->runner.fixer &&
        expedition_uses(&worker->job->expedition, PART_TRIMMING)) {
        verdict = trim(&candidate, goal, error);
        if (verdict == VERDICT_FINE && bytes->size < input->size)
            verdict = measure(&candidate, error);
    }
    if (bytes->size == parent->bytes.size)
        candidate.entry.taint = batch->taint;
    return verdict == VERDICT_FINE && bytes->size ? keep(&candidate, error) : verdict;
}

/* Returns whether there is coverage, and says so the first time. */
static bool is_sighted(struct campaign *job, const struct run *run)
{
    struct expedition *expedition = &job->expedition;
    bool sighted = run->executor != EXECUTOR_SPAWN && expedition->coverage.seen;
    if (atomic_exchange(&expedition->said_coverage, true) || !intake_coverage(job))
        return sighted;
    if (sighted)
        notice("watching %zu blocks and edges for coverage.", (size_t)expedition->coverage.total);
    else
        notice("fuzzing blind, with no coverage: %s.",
               run->executor == EXECUTOR_SPAWN
                   ? "that needs the fork or snapshot executor"
                   : "the code that reads the input has no unwind tables");
    return sighted;
}

/* A file is kept if it reaches new code, or if there is no telling. */
static enum verdict try_file(struct candidate *candidate, bool wanted, struct error *error)
{
    struct campaign *job = candidate->worker->job;
    struct run run;
    candidate->worker->runner.options = job_run_options(job);
    enum verdict verdict = run_covered(candidate, &candidate->entry.bytes,
                                       candidate->worker->runner.options, &run, error);
    if (verdict != VERDICT_FINE)
        return verdict;
    note_reached(candidate, &run);
    bool sighted = is_sighted(job, &run);
    if (!wanted && (run.end != RUN_EXITED || (sighted && !run.hit_count)))
        return VERDICT_FOUND;
    if (sighted)
        verdict = measure(candidate, error);
    if (verdict == VERDICT_FINE)
        verdict = keep(candidate, error);
    return verdict == VERDICT_FINE ? VERDICT_FOUND : verdict;
}

static enum verdict make_ready(struct worker *worker, size_t index, struct error *error)
{
    struct plan plan = worker->job->plan;
    plan.turn.seed = index;
    return prepare_seed(worker->job, &plan, &worker->runner, 0, error);
}

static enum verdict try_seed(struct worker *worker, size_t index, bool wanted, struct error *error)
{
    const struct seed *seed = &worker->job->seeds.items[index];
    enum verdict verdict = make_ready(worker, index, error);
    if (verdict != VERDICT_FINE || seed->state != SEED_GOOD)
        return verdict_halts(verdict) ? verdict : VERDICT_FOUND;
    AUTO_CANDIDATE candidate = {
        worker, {.seed = index, .cost = seed->cost}, .extension = seed->record.extension};
    buffer_assign(&candidate.entry.bytes, seed->bytes.data, seed->bytes.size);
    return try_file(&candidate, wanted || worker->job->seeds.count <= FEW_SEEDS, error);
}

/* A file is taken to descend from the seed of its kind that is nearest in size. */
static const struct seed *likely_seed(const struct seeds *seeds, const char *extension, size_t size)
{
    const struct seed *best = NULL;
    double least = INFINITY;
    LIST_EACH (seed, seeds) {
        double distance = fabs((double)seed->bytes.size - (double)size) +
                          (strcmp(seed->record.extension, extension) ? (double)MAX_SEED_SIZE : 0);
        if (seed->state == SEED_GOOD && distance < least) {
            best = seed;
            least = distance;
        }
    }
    return best;
}

static enum verdict try_arrival(struct worker *worker, struct arrival arrival, struct error *error)
{
    AUTO_FREE char *name = arrival.name;
    AUTO_CANDIDATE candidate = {.worker = worker};
    const struct seeds *seeds = &worker->job->seeds;
    if (!input_folder_get(arrival.folder, name, &candidate.entry.bytes))
        return VERDICT_FOUND;
    const struct seed *seed = likely_seed(seeds, names_extension(name), candidate.entry.bytes.size);
    if (!seed)
        return VERDICT_FOUND;
    candidate.extension = seed->record.extension;
    candidate.entry.seed = (size_t)(seed - seeds->items);
    candidate.entry.cost = seed->cost;
    return try_file(&candidate, false, error);
}

enum verdict intake_next(struct worker *worker, bool starving, struct error *error)
{
    struct campaign *job = worker->job;
    size_t index =
        job->expedition.next_seed < job->seeds.count ? job->expedition.next_seed++ : SIZE_MAX;
    if (index < job->seeds.count)
        return try_seed(worker, index, starving, error);
    if (starving) {
        clock_sleep(0.002);
        return make_ready(worker, 0, error);
    }
    struct arrival arrival = expedition_next_arrival(&job->expedition, clock_now());
    return arrival.name ? try_arrival(worker, arrival, error) : VERDICT_FINE;
}
