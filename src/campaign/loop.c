#include "campaign/loop.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "campaign/import.h"
#include "campaign/startup/audit.h"
#include "search/corpus/corpus_index.h"
#include "search/findings/minimizer.h"
#include "search/repair/custom_mutator.h"
#include "search/repair/fixup.h"
#include "search/stages/solver.h"

/* A mutant may take at least this many times as long as its parent, so that deep inputs can lead
 * deeper. A slow entry pays for that in energy. */
#define PARENT_LIMIT_FACTOR 3

struct loop {
    struct search *search;
    struct fuzzer *fuzzer;
    struct chunk chunk;
    size_t pace; /* how many runs take about CHUNK_TIME */
    bool out_of_runs;
    struct audit audit;
    struct custom_mutator custom;
    /* The mutants at hand. */
    struct mutant mutants[CHUNK_INPUTS];
    struct contents contents[CHUNK_INPUTS];
    struct packer packer;
    struct buffer repaired[CHUNK_INPUTS];
    struct input inputs[CHUNK_INPUTS];
    const struct seed *seeds[CHUNK_INPUTS];
};

static uint64_t mutant_index(const struct search *search, uint64_t run)
{
    return search->first_index + run * search->stride;
}

/* Makes mutant `index` in a slot, and repairs it. */
static bool make_mutant(struct loop *loop, size_t slot, const struct seed *seed, uint64_t index,
                        struct error *error)
{
    struct mutant *mutant = &loop->mutants[slot];
    struct input *input = &loop->inputs[slot];
    struct buffer *repaired = &loop->repaired[slot];
    struct contents *contents = loop->chunk.contents = &loop->contents[slot];
    contents->repairs.count = 0;
    loop->seeds[slot] = seed;
    loop->chunk.plan.strategy->make(&loop->chunk, index, seed, mutant);
    if (loop->chunk.custom_length)
        custom_mutator_next(&loop->custom, &mutant->bytes);
    *input =
        (struct input){mutant->bytes.data, mutant->bytes.size, .extension = seed->record.extension};
    if (mutant->listed) {
        input->base = mutant->seed;
        input->flips = mutant->flips.items;
        input->flip_count = mutant->flips.count;
    }
    if (contents->repairs.count) {
        packer_make(&loop->packer, contents, repaired);
        *input =
            (struct input){repaired->data, repaired->size, input->extension, .contents = contents};
    }
    size_t longest = loop->search->longest_input;
    if (longest && input->size > longest)
        *input = (struct input){input->data, longest, .extension = input->extension};
    if (!loop->fuzzer->fixer)
        return true;
    bool worked;
    if (!fixup_repair(loop->fuzzer->fixer, input, repaired, &worked, error))
        return false;
    if (worked)
        *input = (struct input){repaired->data, repaired->size, .extension = input->extension};
    else
        log_fallback("failed-fixup", 0,
                     "the command of --fixup failed, so a mutant ran as it was.");
    return true;
}

/* Makes the first mutants of `runs`. It ends early at a seed that is not ready, and a large seed
 * goes alone in the first slot, so that memory holds one copy of it. */
static bool make_mutants(struct loop *loop, struct range runs, size_t *count, struct error *error)
{
    struct search *search = loop->search;
    const struct chunk *chunk = &loop->chunk;
    if (!calibration_await(&search->calibration, loop->fuzzer, &chunk->plan,
                           mutant_index(search, runs.first), error))
        return false;
    size_t largest = 0;
    for (*count = 0; *count < runs.end - runs.first; ++*count) {
        uint64_t index = mutant_index(search, runs.first + *count);
        const struct seed *seed = calibration_peek(&search->calibration, &chunk->plan, index);
        if (!seed)
            break;
        largest = GREATER(largest, (chunk->parent ? chunk->parent : &seed->bytes)->size);
        if (*count && (*count + 1) * largest > CHUNK_BYTES)
            break;
        if (!make_mutant(loop, *count, seed, index, error))
            return false;
    }
    return true;
}

static double limit_for(const struct loop *loop, size_t count)
{
    double cost = 0;
    for (size_t i = 0; i < count; i++)
        cost = GREATER(cost, loop->seeds[i]->cost);
    cost = fmax(cost, PARENT_LIMIT_FACTOR * loop->chunk.cost / LIMIT_FACTOR);
    const struct fuzzer *fuzzer = loop->fuzzer;
    double limit = fuzzer_short_limit(fuzzer, cost);
    return limit < fuzzer->runners.plain.options.seconds ? timeouts_limit(&fuzzer->timeouts, limit)
                                                         : limit;
}

static bool run_claim(struct loop *loop, struct range claim, struct error *error)
{
    struct fuzzer *fuzzer = loop->fuzzer;
    struct range *done = &fuzzer->crashes.work.done;
    *done = (struct range){claim.first, claim.first};
    struct chunk *chunk = &loop->chunk;
    if (chunk->custom_length) {
        const struct seed *seed = &fuzzer->setup->seeds->items[chunk->plan.turn.seed];
        struct input parent = {chunk->parent->data, chunk->parent->size,
                               .extension = seed->record.extension};
        struct mutation_request request = {(uint32_t)rng_next(&chunk->rng),
                                           (uint32_t)(claim.end - claim.first),
                                           (uint32_t)chunk->custom_length, (uint32_t)parent.size};
        if (!custom_mutator_run(&loop->custom, &fuzzer->runners.plain, &fuzzer->setup->budget->stop,
                                &parent, chunk->other, request, error))
            return false;
    }
    do {
        struct evaluation evaluation = {ORIGIN_MUTANT, loop->inputs, .seeds = loop->seeds,
                                        .maker = chunk->maker, .is_counted = chunk->is_counted};
        if (!make_mutants(loop, (struct range){done->end, claim.end}, &evaluation.count, error))
            return false;
        evaluation.seconds = limit_for(loop, evaluation.count);
        if (!fuzzer_evaluate(fuzzer, &evaluation, error))
            return false;
    } while (done->end < claim.end && !fuzzer->setup->budget->closing);
    return true;
}

/* Keeps what the runs have found, even if they were halted, whose error then stands. */
static bool keep_candidates(struct loop *loop, const struct chunk *chunk, bool ran,
                            struct error *error)
{
    struct error later;
    return corpus_add_all(loop->fuzzer, &loop->search->corpus, chunk, ran ? error : &later) && ran;
}

static bool run_chunk(struct loop *loop, struct error *error)
{
    struct fuzzer *fuzzer = loop->fuzzer;
    struct crashes *crashes = &fuzzer->crashes;
    struct chunk *chunk = &loop->chunk;
    const struct strategy *strategy = chunk->plan.strategy;
    chunk->count = loop->pace;
    chunk->is_counted = counting_is_due(&fuzzer->counting, fuzzer->sheet.scheduler);
    if (strategy->begin && !strategy->begin(chunk, error))
        return false;
    struct range claim = stats_claim(&fuzzer->setup->results->stats, chunk->count);
    loop->out_of_runs = claim.first == claim.end;
    if (loop->out_of_runs) {
        if (strategy->end)
            strategy->end(chunk, &(struct chunk_result){0});
        return true;
    }

    DOING(&fuzzer->sheet, chunk->is_counted ? WORK_COUNTED : WORK_MUTANTS);
    uint64_t earlier_bugs = crashes->new_bugs;
    crashes->rarity = 0;
    double start = clock_now(), checked = fuzzer->checking.seconds;
    bool ran = run_claim(loop, claim, error);
    struct chunk_result result = {.runs = crashes->work.done.end - claim.first,
                                  .new_inputs = fuzzer_count_finds(fuzzer)};
    loop->search->corpus.dry_runs += result.runs;
    result.small_steps = fuzzer->candidates.count - result.new_inputs;
    double middle = clock_now();
    checked = fuzzer->checking.seconds - checked;
    ran = keep_candidates(loop, chunk, ran, error);
    double end = result.new_inputs || result.small_steps ? clock_now() : middle;
    result.new_bugs = crashes->new_bugs - earlier_bugs;
    result.rarity = crashes->rarity;
    result.seconds = end - start;
    result.aside = end - middle + checked;
    if (strategy->end)
        strategy->end(chunk, &result);

    loop->pace = result.seconds - checked < CHUNK_TIME ? LESSER(loop->pace * 2, CHUNK_INPUTS)
                                                       : GREATER(loop->pace / 2, 1);
    counting_learn(&fuzzer->counting, fuzzer->sheet.scheduler, result.seconds - checked,
                   result.runs, result.new_inputs, result.new_bugs);
    timeouts_adapt(&fuzzer->timeouts, result.seconds);
    crashes_settle(crashes);
    return ran;
}

static bool retry(struct loop *loop, struct error *error)
{
    struct fuzzer *fuzzer = loop->fuzzer;
    uint64_t bugs = fuzzer->crashes.new_bugs, finds = fuzzer_count_finds(fuzzer);
    unsigned maker = 0;
    bool ran = fuzzer_retry(fuzzer, &maker, error);
    struct chunk_result result = {.new_inputs = fuzzer_count_finds(fuzzer) - finds,
                                  .new_bugs = fuzzer->crashes.new_bugs - bugs};
    if (maker)
        loop->chunk.plan.strategy->credit(loop->chunk.shared, maker, &result);
    return keep_candidates(loop, NULL, ran, error);
}

/* The work that has a share of the time: audits, solving, second tries, Memcheck and minimization.
 */
static bool do_chores(struct loop *loop, struct error *error)
{
    struct fuzzer *fuzzer = loop->fuzzer;
    bool harmful = false;
    if (!checking_run_memcheck(&fuzzer->checking, false, &harmful, error) ||
        !audit_step(&loop->audit, fuzzer, loop->inputs, loop->seeds[0]->cost, error) ||
        (loop->search->solves &&
         !solver_step(fuzzer, &loop->search->corpus.entries, &loop->chunk.rng, error)) ||
        !retry(loop, error))
        return false;
    if (fuzzer->crashes.work.hits.count)
        crashes_settle(&fuzzer->crashes);
    return loop->search->minimize_later || minimizer_step(fuzzer, error);
}

static bool run_chunks(struct loop *loop, struct error *error)
{
    struct search *search = loop->search;
    struct fuzzer *fuzzer = loop->fuzzer;
    const struct budget *budget = fuzzer->setup->budget;
    /* Even if start-up took all the time, a campaign tries something. */
    while (!(budget->closing && stats_finished(&fuzzer->setup->results->stats))) {
        if (budget->stop)
            return error_cancel(error);
        if ((fuzzer->setup->guided && !import_waiting(search, fuzzer, error)) ||
            !run_chunk(loop, error))
            return false;
        if (loop->out_of_runs)
            break;
        if (!budget->closing && !do_chores(loop, error))
            return false;
    }
    return true;
}

static bool run_loop(struct fuzzer *fuzzer, void *shared, struct error *error)
{
    struct search *search = shared;
    /* Workers, shards and resumed campaigns must not repeat one another. */
    uint64_t runs = stats_progress(&fuzzer->setup->results->stats).runs;
    uint64_t stream = mutant_index(search, runs) * MAX_WORKERS + search->workers_started++;
    AUTO_FREE void *own = memory_zeroed(1, search->plan.strategy->worker_size + 1);
    AUTO_FREE struct loop *loop = memory_zeroed(1, sizeof *loop);
    loop->search = search;
    loop->fuzzer = fuzzer;
    loop->pace = 1;
    loop->chunk =
        (struct chunk){search->plan, search->corpus.shared, own,
                       rng_stream(~search->plan.rng_seed, stream), .sheet = &fuzzer->sheet};

    bool done = calibration_save_crashes(&search->calibration, fuzzer, error) &&
                import_empty_input(search, fuzzer, error) && minimizer_review(fuzzer, error) &&
                run_chunks(loop, error);
    search->cut_short += fuzzer->timeouts.untried;
    for (size_t i = 0; i < CHUNK_INPUTS; i++) {
        mutant_free(&loop->mutants[i]);
        buffer_free(&loop->repaired[i]);
        contents_free(&loop->contents[i]);
    }
    packer_free(&loop->packer);
    custom_mutator_free(&loop->custom);
    return done && (search->minimize_later || minimizer_finish(fuzzer, error));
}

static void save(void *shared, struct results *results)
{
    struct search *search = shared;
    if (search->build) {
        corpus_save(&search->corpus.entries, search->build, &results->store->database);
        scheduler_save(search->scheduler, results->stats.part.key, &results->store->database);
    }
    if (search->plan.strategy->save)
        search->plan.strategy->save(search->corpus.shared, results->stats.part.key,
                                    &results->store->database);
    LIST_EACH (seed, search->calibration.seeds) {
        if (seed->state == SEED_GOOD && !seed->is_ending_stored) {
            seed_record_write(&seed->record, &results->store->database);
            seed->is_ending_stored = true;
        }
    }
}

struct worker_task loop_task(struct search *search)
{
    return (struct worker_task){run_loop, save, search};
}
