#include "fuzz/corpus_add.h"

#include "base/clock.h"
#include "triage/search.h"

/* A new entry is trimmed back toward its parent's size, or a quarter of that if it is large. Each
 * try hits a breakpoint for each of its new blocks. */
#define TRIM_LARGE ((size_t)16 * 1024)
#define TRIM_SLACK 64
#define TRIM_TRIES 16
#define TRIM_BLOCKS 16

struct addition {
    struct fuzzer *fuzzer;
    struct candidate candidate;
    double cost;
    unsigned tries;
    bool halted; /* a run failed or was cancelled */
    struct error *error;
};

/* A run that hits breakpoints is slow, so the cost is that of the next one. */
static void measure(struct addition *addition)
{
    struct candidate *candidate = &addition->candidate;
    struct input input = {candidate->bytes.data, candidate->bytes.size,
                          .extension = candidate->seed->record.extension};
    struct evaluation evaluation = {ORIGIN_CALIBRATION, &input, &candidate->seed, 1,
                                    .novelty = &candidate->novelty};
    double start = clock_now();
    addition->halted = !fuzzer_evaluate(addition->fuzzer, &evaluation, addition->error);
    addition->cost = clock_now() - start - evaluation.confirm_time;
}

/* A piece will do if it still hits all that was new, and ends the same way. */
static enum answer try_piece(void *context, const struct variant *piece)
{
    struct addition *addition = context;
    struct candidate *candidate = &addition->candidate;
    if (addition->tries++ == TRIM_TRIES)
        return ANSWER_STOP;
    struct input input = {piece->data, piece->size, .extension = candidate->seed->record.extension};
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
    return as_good ? ANSWER_YES : ANSWER_NO;
}

/* It stops at a goal, since what lies beyond the new code is context that later mutants need. */
static void trim(struct addition *addition, size_t parent_size)
{
    struct buffer *bytes = &addition->candidate.bytes;
    size_t goal = parent_size > TRIM_LARGE ? parent_size / 4 : parent_size, before = bytes->size;
    if (before <= goal + TRIM_SLACK || addition->candidate.novelty.blocks.count > TRIM_BLOCKS)
        return;
    search_shorter(bytes, goal, &(struct oracle){try_piece, addition});
    if (addition->halted || bytes->size == before)
        return;
    log_decision("trimmed an input from %zu to %zu bytes, which hit the same new blocks.", before,
                 bytes->size);
    measure(addition);
}

static bool keep(struct addition *addition, struct corpus_sink *sink, const struct batch *batch,
                 struct error *error)
{
    const struct candidate *candidate = &addition->candidate;
    struct new_input input = {candidate->bytes,
                              (size_t)(candidate->seed - addition->fuzzer->setup->seeds->items),
                              addition->cost,
                              candidate->novelty.blocks.items,
                              candidate->novelty.blocks.count,
                              batch};
    if (!input.bytes.size || !sink->strategy->keep(sink->shared, &input))
        return true;
    log_decision("kept an input of %zu bytes, the first to hit %zu blocks or edges.",
                 input.bytes.size, input.block_count);
    return corpus_files_save(&sink->files, &input.bytes, candidate->seed->record.extension, error);
}

bool corpus_add_all(struct fuzzer *fuzzer, struct corpus_sink *sink, const struct batch *batch,
                    struct error *error)
{
    bool halted = false;
    while (fuzzer->candidates.count) {
        struct addition addition = {fuzzer, fuzzer->candidates.items[--fuzzer->candidates.count],
                                    .halted = halted, .error = error};
        addition.cost = addition.candidate.seed->cost;
        if (!addition.halted && addition.candidate.novelty.blocks.count)
            measure(&addition);
        /* A repaired input would need repairing again. */
        if (!addition.halted && batch && sink->trims && addition.candidate.novelty.blocks.count &&
            !fuzzer->fixer)
            trim(&addition, batch->parent->size);
        bool kept = keep(&addition, sink, batch, error);
        candidate_free(&addition.candidate);
        if (!kept)
            return false;
        halted = addition.halted;
    }
    return !halted;
}
