#include "search/corpus/corpus_add.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "mutate/repair/unpack.h"
#include "triage/minimize/search.h"

/* A new entry is trimmed back toward its parent's size, or a quarter of that if it is large. Each
 * try hits a breakpoint for each of its new blocks. */
#define TRIM_LARGE ((size_t)16 * 1024)
#define TRIM_SLACK 64
#define TRIM_TRIES 16
#define TRIM_TIME 0.03
#define TRIM_BLOCKS 16

struct addition {
    struct fuzzer *fuzzer;
    struct candidate candidate;
    double cost;
    struct features features;
    struct operands operands;
    const struct draft *draft; /* while it is trimmed, if it needs repairs */
    unsigned tries;
    bool halted; /* a run failed or was cancelled */
    struct error *error;
};

static struct input input_of(const struct candidate *candidate)
{
    return (struct input){
        candidate->bytes.data, candidate->bytes.size, candidate->seed->record.extension,
        .contents = candidate->contents.repairs.count ? &candidate->contents : NULL};
}

/* A run that hits breakpoints is slow, so the cost is that of the next one. */
static void measure(struct addition *addition)
{
    struct candidate *candidate = &addition->candidate;
    struct input input = input_of(candidate);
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
static void trim(struct addition *addition, size_t parent_size)
{
    struct candidate *candidate = &addition->candidate;
    struct input input = input_of(candidate);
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
    measure(addition);
}

static void observe(struct addition *addition)
{
    struct candidate *candidate = &addition->candidate;
    struct input input = input_of(candidate);
    struct input seed = seed_input(candidate->seed);
    addition->halted =
        !counting_observe(&addition->fuzzer->counting, &seed, &input, candidate->status,
                          &addition->features, &addition->operands, addition->error);
}

/* Only the blocks that an entry was the first to hit are on record. So an input that could retire
 * an entry is tried on that one's blocks too. */
static void challenge(struct addition *addition, struct corpus *corpus,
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
    struct input input = input_of(candidate);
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

/* Gives the entry its body, unless it had one. */
static void enter(struct corpus_sink *sink, const struct entry_facts *facts,
                  const struct features *features, struct new_input *input)
{
    struct corpus *corpus = &sink->entries;
    HOLDING(&corpus->lock);
    struct corpus_entry *entry = input->entry = corpus_add(corpus, facts, features);
    if (!entry->body) {
        corpus_give_body(corpus, entry, &input->bytes, input->contents);
        sink->strategy->keep(sink->shared, input);
    }
    corpus_set_operands(corpus, entry, input->operands);
    corpus_unpin(corpus, entry);
}

/* An input that can be unpacked gives a second entry, its twin. The first mutates the streams. */
static void keep_unpacked(struct addition *addition, struct corpus_sink *sink,
                          struct entry_facts facts, struct new_input input)
{
    AUTO_CONTENTS contents = {0};
    unpack(&contents, input.bytes.data, input.bytes.size, !input.chunk);
    uint64_t methods = repairs_methods(&contents.repairs);
    if (!methods || addition->halted)
        return;
    addition->halted = !fuzzer_try_repairs(addition->fuzzer, addition->candidate.seed, &contents,
                                           methods, addition->error);
    AUTO_BUFFER names = {0};
    repairs_describe(methods, &names);
    log_decision("unpacked it to %zu bytes, to be repaired for: %s.", contents.bytes.size,
                 buffer_text(&names));
    input.contents = &contents;
    facts.is_twin = facts.is_packed = true;
    /* It has no features to show how rare it is. */
    facts.effort *= log2(2 + (double)input.progress.edges);
    enter(sink, &facts, &(struct features){0}, &input);
}

static struct entry_facts facts_of(const struct addition *addition, const struct corpus_sink *sink,
                                   const struct chunk *chunk)
{
    const struct candidate *candidate = &addition->candidate;
    struct entry_facts facts = {.seed = (size_t)(candidate->seed - sink->entries.seeds->items),
                                .size = candidate->bytes.size,
                                .cost = addition->cost,
                                .slowness = addition->cost / candidate->seed->cost,
                                .effort = log10(10 + (double)sink->dry_runs),
                                .is_wanted = candidate->is_wanted,
                                .is_given = candidate->is_given,
                                .is_packed = candidate->contents.repairs.count};
    names_digest(facts.digest, candidate->bytes.data, candidate->bytes.size,
                 candidate->seed->record.extension);
    if (chunk)
        memcpy(facts.parent, chunk->parent_digest, DIGEST_SIZE);
    return facts;
}

static struct progress_made judge(struct corpus *corpus, const struct features *features)
{
    HOLDING(&corpus->lock);
    return corpus_judge(corpus, features);
}

/* Only now are its features used up, and counted in what the user is told. */
static void note_safe(const struct addition *addition, struct corpus *corpus)
{
    const struct fuzzer_setup *setup = addition->fuzzer->setup;
    LIST_EACH (feature, &addition->features)
        if (setup->feedback.counters)
            counters_learn(setup->feedback.counters, *feature);
    HOLDING(&corpus->lock);
    stats_note_coverage(&setup->results->stats, corpus->block_count);
}

static bool keep(struct addition *addition, struct corpus_sink *sink, const struct chunk *chunk,
                 struct error *error)
{
    const struct candidate *candidate = &addition->candidate;
    const struct novelty *novelty = &candidate->novelty;
    struct entry_facts facts = facts_of(addition, sink, chunk);
    struct progress_made progress = judge(&sink->entries, &addition->features);
    if (!facts.size || !(candidate->is_wanted || novelty->blocks.count || progress.edges ||
                         progress.counts || progress.closer)) {
        log_decision("an input is not kept, as it has no new feature.");
        return true;
    }
    if (!addition->halted)
        challenge(addition, &sink->entries, &facts);
    LIST_EACH (hit, &novelty->blocks)
        LIST_APPEND(&addition->features)->id = hit_feature(*hit);
    progress.edges = GREATER(progress.edges, novelty->blocks.count);
    AUTO_FREE char *name = corpus_file_name(&sink->entries, &facts);
    if (!corpus_files_save(&sink->files, name, &candidate->bytes, error))
        return false;
    struct new_input input = {candidate->bytes, novelty->blocks.items, novelty->blocks.count,
                              progress,         &addition->operands,   input_of(candidate).contents,
                              .chunk = chunk};
    enter(sink, &facts, &addition->features, &input);
    note_safe(addition, &sink->entries);
    if (progress.edges || !chunk)
        sink->dry_runs = 0;
    log_decision("kept an input of %zu bytes, the first to hit %zu blocks or edges. It has %zu new "
                 "counts, and is closest at %zu comparisons.",
                 input.bytes.size, progress.edges, progress.counts, progress.closer);
    /* A mutant that the program accepts where it fails on the seed is as good as a new seed. */
    bool is_like_seed =
        !chunk || (input.block_count && !candidate->status && candidate->seed->record.ending > 1);
    if (is_like_seed && !repairs_pack(&candidate->contents.repairs) &&
        addition->fuzzer->setup->repairs)
        keep_unpacked(addition, sink, facts, input);
    return true;
}

bool corpus_add_all(struct fuzzer *fuzzer, struct corpus_sink *sink, const struct chunk *chunk,
                    struct error *error)
{
    bool halted = false;
    while (fuzzer->candidates.count) {
        /* In a slow program nearly every counted run is new, so those pay for their own entries. */
        DOING(&fuzzer->sheet, chunk && !chunk->is_counted ? WORK_NEW_ENTRIES : fuzzer->sheet.kind);
        struct addition addition = {fuzzer, fuzzer->candidates.items[--fuzzer->candidates.count],
                                    .halted = halted, .error = error};
        struct candidate *candidate = &addition.candidate;
        const struct novelty *novelty = &candidate->novelty;
        addition.cost = candidate->seed->cost;
        /* An import that hit no new block has just been checked. */
        if (!addition.halted && (novelty->blocks.count || novelty->progress.edges ||
                                 candidate_is_small_step(candidate)))
            measure(&addition);
        else if (candidate->cost > 0)
            addition.cost = candidate->cost;
        /* What the fixup has repaired would need that again. */
        if (!addition.halted && chunk && sink->trims && novelty->blocks.count && !fuzzer->fixer)
            trim(&addition, chunk->parent->size);
        if (!addition.halted && counting_is_on(&fuzzer->counting))
            observe(&addition);
        bool kept = keep(&addition, sink, chunk, error);
        candidate_free(candidate);
        free(addition.features.items);
        operands_free(&addition.operands);
        if (!kept)
            return false;
        halted = addition.halted;
    }
    return !halted;
}
