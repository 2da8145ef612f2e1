#include "search/corpus/addition.h"

#include <stdlib.h>

#include "base/clock.h"
#include "triage/minimize/search.h"

/* A new entry is trimmed back toward its parent's size, or a quarter of that if it is large. Each
 * try hits a breakpoint for each of its new blocks. */
#define TRIM_LARGE ((size_t)16 * 1024)
#define TRIM_SLACK 64
#define TRIM_TRIES 16
#define TRIM_TIME 0.03
#define TRIM_BLOCKS 16

void addition_free(struct addition *addition)
{
    candidate_free(&addition->candidate);
    free(addition->features.items);
    operands_free(&addition->operands);
}

struct input candidate_input(const struct candidate *candidate)
{
    return (struct input){
        candidate->bytes.data, candidate->bytes.size, candidate->seed->record.extension,
        .contents = candidate->contents.repairs.count ? &candidate->contents : NULL};
}

void addition_measure(struct addition *addition)
{
    struct candidate *candidate = &addition->candidate;
    struct input input = candidate_input(candidate);
    struct evaluation evaluation = {addition->defers ? ORIGIN_TRIM : ORIGIN_CALIBRATION, &input,
                                    &candidate->seed, 1, .novelty = &candidate->novelty};
    double start = clock_now();
    addition->halted = !fuzzer_evaluate(addition->fuzzer, &evaluation, addition->error);
    addition->cost = clock_now() - start - evaluation.confirm_time;
}

/* A piece will do if it still hits all that was new, and ends the same way. */
static enum answer try_piece(void *context, const struct variant *piece)
{
    struct addition *addition = context;
    struct candidate *candidate = &addition->candidate;
    if (addition->tries == TRIM_TRIES || addition->tries++ * addition->cost > TRIM_TIME)
        return ANSWER_STOP;
    struct input input = {piece->data, piece->size, .extension = candidate->seed->record.extension};
    const struct draft *draft = addition->draft;
    addition->halted = draft && !draft->make(draft->context, piece, false, &input, addition->error);
    if (addition->halted)
        return ANSWER_STOP;
    struct evaluation evaluation = {ORIGIN_TRIM,
                                    &input,
                                    &candidate->seed,
                                    1,
                                    .seconds = fuzzer_short_limit(addition->fuzzer, addition->cost),
                                    .watched = candidate->novelty.blocks.items,
                                    .watched_count = candidate->novelty.blocks.count};
    addition->halted = !fuzzer_evaluate(addition->fuzzer, &evaluation, addition->error);
    if (addition->halted)
        return ANSWER_STOP;
    const struct run *run = evaluation.run;
    bool as_good =
        !evaluation.outcome.found && run->end == RUN_EXITED && run->status == candidate->status;
    LIST_EACH (block, &candidate->novelty.blocks)
        as_good = as_good && hits_contain(run->hits, run->hit_count, *block);
    if (as_good && draft) {
        draft->accept(draft->context);
        buffer_assign(&candidate->bytes, input.data, input.size);
        contents_assign(&candidate->contents, input.contents);
    }
    return as_good ? ANSWER_YES : ANSWER_NO;
}

/* It stops at a goal, since what lies beyond the new code is context that later mutants need. */
void addition_trim(struct addition *addition, size_t parent_size)
{
    struct candidate *candidate = &addition->candidate;
    struct input input = candidate_input(candidate);
    size_t goal = parent_size > TRIM_LARGE ? parent_size / 4 : parent_size;
    size_t before = input.contents ? input.contents->bytes.size : input.size;
    if (before <= goal + TRIM_SLACK || candidate->novelty.blocks.count > TRIM_BLOCKS)
        return;
    AUTO_REPAIRING repairing;
    if (repairing_open(&repairing, &addition->fuzzer->counting, NULL, &input,
                       fuzzer_short_limit(addition->fuzzer, addition->cost)))
        addition->draft = &repairing.draft;
    struct buffer *bytes = addition->draft ? &repairing.start : &candidate->bytes;
    search_shorter(bytes, goal, &(struct oracle){try_piece, addition});
    addition->draft = NULL;
    if (addition->halted || bytes->size == before)
        return;
    log_decision("trimmed an input from %zu to %zu bytes, which hit the same new blocks.", before,
                 bytes->size);
    addition_measure(addition);
}

void addition_observe(struct addition *addition)
{
    struct candidate *candidate = &addition->candidate;
    struct input input = candidate_input(candidate);
    struct input seed = seed_input(candidate->seed);
    addition->halted =
        !counting_observe(&addition->fuzzer->counting, &seed, &input, candidate->status,
                          &addition->features, &addition->operands, addition->error);
}

void addition_challenge(struct addition *addition, struct corpus *corpus,
                        const struct entry_facts *facts)
{
    struct fuzzer *fuzzer = addition->fuzzer;
    struct features blocks = {0};
    LIST(struct hit) watched = {0};
    {
        HOLDING(&corpus->lock);
        corpus_list_rivals(corpus, facts, &addition->features, &blocks);
    }
    LIST_EACH (block, &blocks) {
        struct hit hit = coverage_find(fuzzer->setup->feedback.coverage, block->id);
        if (hit.module)
            *LIST_APPEND(&watched) = hit;
    }
    struct candidate *candidate = &addition->candidate;
    struct input input = candidate_input(candidate);
    struct evaluation evaluation = {ORIGIN_TRIM,
                                    &input,
                                    &candidate->seed,
                                    1,
                                    .watched = watched.items,
                                    .watched_count = watched.count,
                                    .novelty = &candidate->novelty};
    addition->halted = watched.count && !fuzzer_evaluate(fuzzer, &evaluation, addition->error);
    bool is_clean = watched.count && !addition->halted && evaluation.outcome.end == RUN_EXITED;
    for (size_t i = 0; is_clean && i < watched.count; i++)
        if (hits_contain(evaluation.run->hits, evaluation.run->hit_count, watched.items[i]))
            LIST_APPEND(&addition->features)->id = hit_feature(watched.items[i]);
    free(blocks.items);
    free(watched.items);
}
