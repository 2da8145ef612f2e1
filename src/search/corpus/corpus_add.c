#include "search/corpus/corpus_add.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mutate/repair/unpack.h"
#include "search/corpus/addition.h"

static void give_operands(struct corpus *corpus, struct corpus_entry *entry,
                          const struct operands *operands)
{
    if (corpus_set_operands(corpus, entry, operands))
        newcomers_add(&corpus->fresh, entry);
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
    give_operands(corpus, entry, input->operands);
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
    facts.is_unchecked = false;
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
                                .status = candidate->status,
                                .is_wanted = candidate->is_wanted,
                                .is_given = candidate->is_given,
                                .is_unchecked = addition->defers,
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

static void add_blocks(struct addition *addition, struct corpus *corpus,
                       const struct entry_facts *facts)
{
    if (!addition->halted)
        addition_challenge(addition, corpus, facts);
    LIST_EACH (hit, &addition->candidate.novelty.blocks)
        LIST_APPEND(&addition->features)->id = hit_feature(*hit);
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
    add_blocks(addition, &sink->entries, &facts);
    progress.edges = GREATER(progress.edges, novelty->blocks.count);
    AUTO_FREE char *name = corpus_file_name(&sink->entries, &facts);
    if (!corpus_files_save(&sink->files, name, &candidate->bytes, error))
        return false;
    struct new_input input = {candidate->bytes,      novelty->blocks.items,
                              novelty->blocks.count, progress,
                              &addition->operands,   candidate_input(candidate).contents,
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

/* Makes a candidate of the latest unchecked entry, and returns that pinned. NULL if there is none.
 */
static struct corpus_entry *take_unchecked(struct corpus *corpus, struct candidate *candidate,
                                           struct entry_facts *facts)
{
    HOLDING(&corpus->lock);
    while (corpus->unchecked.count) {
        struct corpus_entry *entry =
            corpus_find(corpus, corpus->unchecked.items[--corpus->unchecked.count]);
        if (!entry || !corpus_pin(corpus, entry))
            continue;
        const struct entry_body *body = entry->body;
        const struct buffer *file = body->file.size ? &body->file : &body->bytes;
        *facts = entry->facts;
        *candidate =
            (struct candidate){.seed = &corpus->seeds->items[facts->seed], .status = facts->status};
        buffer_assign(&candidate->bytes, file->data, file->size);
        if (body->repairs && body->file.size) {
            buffer_assign(&candidate->contents.bytes, body->bytes.data, body->bytes.size);
            repairs_assign(&candidate->contents.repairs, body->repairs);
        }
        return entry;
    }
    return NULL;
}

/* Returns whether the entry is still there to take the features. */
static bool note_checked(const struct addition *addition, struct corpus *corpus,
                         struct corpus_entry *entry)
{
    HOLDING(&corpus->lock);
    bool is_there = !entry->is_retired;
    if (is_there) {
        entry->facts.is_unchecked = addition->halted;
        corpus_unpin(corpus, corpus_add(corpus, &entry->facts, &addition->features));
        give_operands(corpus, entry, &addition->operands);
    }
    corpus_unpin(corpus, entry);
    return is_there;
}

/* In a large program, these runs of an entry take as long as dozens of mutants. */
static bool check_entries(struct fuzzer *fuzzer, struct corpus *corpus, struct error *error)
{
    for (;;) {
        AUTO_ADDITION addition = {fuzzer, .error = error};
        struct entry_facts facts;
        bool is_due = fuzzer->setup->budget->exact ||
                      scheduler_credit(fuzzer->sheet.scheduler, WORK_ENTRY_CHECKS) > 0;
        fuzzer->is_behind = !is_due;
        struct corpus_entry *entry =
            is_due ? take_unchecked(corpus, &addition.candidate, &facts) : NULL;
        if (!entry)
            return true;
        DOING(&fuzzer->sheet, WORK_ENTRY_CHECKS);
        const struct seed *seed = addition.candidate.seed;
        struct testcase testcase = {candidate_input(&addition.candidate), seed, seed->record.name,
                                    false};
        bool harmful = false;
        addition.halted = !checking_check(&fuzzer->checking, &testcase, &harmful, error);
        if (!addition.halted && counting_is_on(&fuzzer->counting))
            addition_observe(&addition);
        add_blocks(&addition, corpus, &facts);
        if (note_checked(&addition, corpus, entry))
            note_safe(&addition, corpus);
        if (addition.halted)
            return false;
    }
}

bool corpus_add_all(struct fuzzer *fuzzer, struct corpus_sink *sink, const struct chunk *chunk,
                    struct error *error)
{
    bool halted = false;
    while (fuzzer->candidates.count) {
        /* In a slow program nearly every counted run is new, so those pay for their own entries. */
        bool is_plain = fuzzer->sheet.kind == WORK_MUTANTS;
        DOING(&fuzzer->sheet, is_plain ? WORK_NEW_ENTRIES : fuzzer->sheet.kind);
        AUTO_ADDITION addition = {fuzzer, fuzzer->candidates.items[--fuzzer->candidates.count],
                                  .halted = halted, .error = error};
        struct candidate *candidate = &addition.candidate;
        const struct novelty *novelty = &candidate->novelty;
        addition.cost = candidate->seed->cost;
        addition.defers = is_plain && novelty->blocks.count;
        /* An import that hit no new block has just been checked. */
        if (!addition.halted && (novelty->blocks.count || novelty->progress.edges ||
                                 candidate_is_small_step(candidate)))
            addition_measure(&addition);
        else if (candidate->cost > 0)
            addition.cost = candidate->cost;
        /* What the fixup has repaired would need that again. */
        if (!addition.halted && chunk && sink->trims && novelty->blocks.count && !fuzzer->fixer)
            addition_trim(&addition, chunk->parent->size);
        if (!addition.halted && !addition.defers && counting_is_on(&fuzzer->counting))
            addition_observe(&addition);
        if (!keep(&addition, sink, chunk, error))
            return false;
        halted = addition.halted;
    }
    return !halted && check_entries(fuzzer, &sink->entries, error);
}
