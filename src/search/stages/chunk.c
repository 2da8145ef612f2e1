#include "search/stages/chunk.h"

#include <assert.h>
#include <math.h>

#include "mutate/repair/lengths.h"
#include "search/strategies/tunables.h"
#include "taint/model/model.h"

/* One entry and one stage at a time: long enough to spread the cost of choosing and of a chunk. */
#define GUIDED_CHUNK_TIME 0.003
/* Room for one mutant to overflow a 16-bit count. */
#define MOST_GROWTH ((size_t)80 * 1024)
/* A mutant has 1, 2, 4 and so on edits: a few, or at most one for every so many bytes. */
#define EDIT_DEPTHS 8
/* An operand changes what the next would have compared, and many tokens would spoil the syntax. */
#define FEW_DEPTHS 3
#define FEW_EDITS 4
#define BYTES_PER_EDIT 4
/* Up to this many, more edits make more crashes for the same new code, so they get more time. */
#define MANY_EDITS 32
/* The top of the ladder of flips, as a multiple of the analysed number. */
#define LADDER_TOP 16
/* Counts reward length, so there a mutant may grow only by half, or by this much. */
#define COUNTED_GROWTH ((size_t)256)
/* One mutant in so many of a step closer is that step, with bytes added at its end. */
#define ONLY_GROWING_ODDS 32
/* While both find equally much, repaired mutants get this many times the time of the others. */
#define REPAIR_WEIGHT 4
/* A harness has its own mutator because others seldom get far. */
#define CUSTOM_WEIGHT 8
/* Edits of tokens leave entries that still parse, which are the better parents. */
#define TOKENS_WEIGHT 5
/* Reading an entry from the disk, and its first run, cost about as much as a chunk. */
#define CHUNKS_PER_READING 16
/* An entry's row is written again once its time has doubled, and grown by this much. */
#define UNSAVED_TIME 0.02

static_assert(STAGES <= (int)MOST_CHOICES && EDIT_DEPTHS <= MOST_CHOICES, "too many to schedule");

static enum stage choose_stage(const struct queue *queue)
{
    unsigned allowed = ((1U << STAGES) - 1) & ~queue->without;
    if (!queue->corpus->hinted.count)
        allowed &= ~(1U << STAGE_COMPARISONS);
    if (!queue->has_operands)
        allowed &= ~(1U << EDIT_OPERANDS);
    if (!queue->has_text)
        allowed &= ~(1U << EDIT_TOKENS);
    if (!queue->corpus->with_lengths || !parts_include(queue->without, EDIT_BLOCKS))
        allowed &= ~(1U << STAGE_LENGTHS);
    if (!allowed)
        return STAGE_FLIPS;
    /* The rungs together count as two stages. */
    double weights[MOST_CHOICES] = {0};
    for (enum stage stage = 0; stage < STAGES; stage++)
        if (allowed >> stage & 1)
            weights[stage] = stage >= STAGE_FLIPS               ? 2.0 / RUNGS
                             : stage == STAGE_CUSTOM            ? CUSTOM_WEIGHT
                             : stage == (enum stage)EDIT_TOKENS ? TOKENS_WEIGHT
                                                                : 1;
    return (enum stage)schedule_choose(&queue->stages, weights);
}

/* A strict parser stops at the first bad edit, but a lenient one tries dozens in a run. */
static unsigned choose_depth(const struct queue *queue, size_t size)
{
    double weights[MOST_CHOICES] = {0};
    size_t most = GREATER(size / BYTES_PER_EDIT, FEW_EDITS);
    for (unsigned depth = 0; depth < EDIT_DEPTHS && (size_t)1 << depth <= most; depth++)
        weights[depth] = sqrt(fmin(exp2(depth), MANY_EDITS));
    return (unsigned)schedule_choose(&queue->depths, weights);
}

/* The checks have bugs too, so some mutants go out unrepaired. */
static void choose_repairs(const struct queue *queue, struct guided_chunk *chunk)
{
    const double weights[MOST_CHOICES] = {1, REPAIR_WEIGHT};
    const struct entry_body *body = chunk->entry->body;
    chunk->had_choice = body->repairs && chunk->stage != (enum stage)EDIT_OPERANDS &&
                        (chunk->stage < STAGE_COMPARISONS || chunk->stage >= STAGE_FLIPS);
    bool repairs = chunk->had_choice ? schedule_choose(&queue->repairing, weights)
                                     : chunk->stage != STAGE_CUSTOM;
    chunk->repairs = repairs ? body->repairs : NULL;
    chunk->parent = repairs || !body->file.size ? &body->bytes : &body->file;
    chunk->taint = chunk->parent->size == body->bytes.size ? body->taint : NULL;
}

static bool has_lengths(const struct corpus_entry *entry)
{
    return entry->body && entry->body->taint && entry->body->taint->lengths.count;
}

static bool has_own_depths(enum stage stage)
{
    return stage == (enum stage)EDIT_OPERANDS || stage == (enum stage)EDIT_TOKENS;
}

static struct corpus_entry *choose_by_energy(struct queue *queue, struct rng *rng)
{
    struct corpus_entry *entry = corpus_find(queue->corpus, queue->last_read);
    if (entry && queue->chunks_owed) {
        queue->chunks_owed--;
        return entry;
    }
    entry = corpus_choose(queue->corpus, NULL, NULL, rng);
    queue->last_read = entry->key;
    queue->chunks_owed = entry->body ? 0 : CHUNKS_PER_READING - 1;
    return entry;
}

/* What has just come a step further may well take the next step in the same way. So new entries
 * have first call on half of the chunks. */
static struct guided_chunk choose_entry(struct queue *queue, bool is_counted, struct rng *rng)
{
    struct corpus *corpus = queue->corpus;
    struct corpus_entry *entry;
    bool prefers_new = rng_below(rng, 2);
    if (prefers_new && parts_include(queue->without, EDIT_WORDS) &&
        (entry = newcomers_take(&corpus->clued, corpus))) {
        const struct clues *clues = &entry->body->clues;
        return (struct guided_chunk){entry, .stage = (enum stage)EDIT_WORDS,
                                     .clues_left = LESSER(clues->count, COUNT_OF(clues->words))};
    }
    if (prefers_new && is_counted && parts_include(queue->without, EDIT_OPERANDS) &&
        (entry = newcomers_take(&corpus->fresh, corpus)))
        return (struct guided_chunk){entry, .stage = (enum stage)EDIT_OPERANDS};
    struct guided_chunk chunk = {.stage = choose_stage(queue)};
    chunk.entry = chunk.stage == STAGE_COMPARISONS
                      ? corpus->hinted.items[corpus->hinted.count - 1].entry
                  : chunk.stage == STAGE_LENGTHS
                      ? corpus_choose(corpus, corpus->with_lengths, has_lengths, rng)
                      : choose_by_energy(queue, rng);
    if (has_own_depths(chunk.stage))
        chunk.depth = (unsigned)rng_below(rng, FEW_DEPTHS);
    else if (chunk.stage < STAGE_COMPARISONS)
        chunk.depth = choose_depth(queue, chunk.entry->body ? chunk.entry->body->bytes.size
                                                            : chunk.entry->facts.size);
    return chunk;
}

static void take_hints(struct corpus *corpus, struct guided_chunk *chunk)
{
    struct pending_hints *pending = &corpus->hinted.items[corpus->hinted.count - 1];
    size_t left = pending->taint->traced.list.count - pending->next;
    chunk->taint = taint_hold(pending->taint);
    chunk->count = LESSER(chunk->count, left);
    chunk->next_hint = pending->next;
    pending->next += chunk->count;
    if (chunk->count < left)
        return;
    taint_release(pending->taint);
    corpus_unpin(corpus, pending->entry);
    corpus->hinted.count--;
}

struct guided_chunk chunk_choose(struct queue *queue, size_t most, bool is_counted, struct rng *rng)
{
    struct corpus *corpus = queue->corpus;
    struct guided_chunk chunk;
    do
        chunk = choose_entry(queue, is_counted, rng);
    while (!corpus_pin(corpus, chunk.entry));
    bool splices = chunk.stage >= (enum stage)EDIT_SPLICE && chunk.stage <= STAGE_CUSTOM;
    do
        chunk.other = splices ? corpus_any_at_hand(corpus, rng) : chunk.entry;
    while (!corpus_pin(corpus, chunk.other));
    const struct corpus_entry *entry = chunk.entry;
    const struct entry_body *body = entry->body, *other = chunk.other->body;
    choose_repairs(queue, &chunk);
    chunk.keeps_length = is_counted && entry->distance_claims && !chunk.repairs &&
                         chunk.stage != STAGE_LENGTHS && chunk.stage != (enum stage)EDIT_TOKENS;
    size_t size = chunk.parent->size;
    size_t growth =
        is_counted ? LESSER(GREATER(size / 2, COUNTED_GROWTH), MOST_GROWTH) : MOST_GROWTH;
    chunk.count = (size_t)fmin((double)most, 1 + GUIDED_CHUNK_TIME / entry->facts.cost);
    if (chunk.clues_left)
        chunk.count = LESSER(most, chunk.clues_left);
    if (chunk.stage == STAGE_COMPARISONS)
        take_hints(corpus, &chunk);
    else
        taint_hold(chunk.taint);
    chunk.materials = (struct materials){
        .given = &queue->given,
        .learned = &queue->learned,
        .clues = &body->clues,
        .other = chunk.stage == STAGE_CUSTOM && other->file.size ? &other->file : &other->bytes,
        .phrases = queue->phrases.text,
        .names = queue->phrases.names,
        .numbers = chunk.taint ? &chunk.taint->numbers : NULL,
        .used = chunk.taint ? &chunk.taint->used : NULL,
        .largest = GREATER(size, LESSER(size + growth, queue->max_length)),
        .operands = parts_include(queue->without, EDIT_OPERANDS) ? body->operands : NULL};
    return chunk;
}

/* The rungs run from one flip to a few times the analysed number, by equal factors. */
static uint64_t flips_on_rung(const struct guided_chunk *chunk, double along)
{
    uint64_t bits = 8 * chunk->parent->size;
    uint64_t analysed = chunk->taint ? chunk->taint->flips : model_flips(bits, DEFAULT_RATIO);
    double top = fmin(fmin(fmax(LADDER_TOP * (double)analysed, RANGE_TOP_FLIPS), (double)bits / 2),
                      MOST_ANALYSED_FLIPS / 16);
    return (uint64_t)pow(top, (chunk->stage - STAGE_FLIPS + along) / RUNGS);
}

double chunk_ratio(const struct guided_chunk *chunk)
{
    return (double)flips_on_rung(chunk, 0.5) / (double)(8 * chunk->parent->size);
}

static void follow_shift(void *repairs, struct shift shift)
{
    repairs_shift(repairs, shift);
}

static void note_shift(void *noted, struct shift shift)
{
    *(struct shift *)noted = shift;
}

/* Edits the stretch of one length. Some fields only seem to be lengths, so the others are left out
 * by lot. */
static void resize(const struct guided_chunk *chunk, struct buffer *bytes, struct repairs *repairs,
                   struct rng *rng)
{
    const struct repairs *all = &chunk->taint->lengths;
    const struct repair *chosen = &all->items[rng_below(rng, all->count)];
    struct field stretch = {chosen->covered.start, .size = chosen->size};
    struct shift shift = {0};
    struct materials materials = chunk->materials;
    materials.used = &(struct fields){&stretch, 1, 1};
    materials.on_shift = note_shift;
    materials.context = &shift;
    edit_input(bytes, EDIT_BLOCKS, 1, &materials, rng);
    if (shift.size == shift.new_size)
        return;
    struct repair items[MOST_LENGTHS];
    struct repairs mended = {items, 0, COUNT_OF(items)};
    uint64_t quarters_left_out = rng_below(rng, 3);
    LIST_EACH (length, all)
        if (length == chosen || rng_below(rng, 4) >= quarters_left_out)
            items[mended.count++] = *length;
    repairs_shift(&mended, shift);
    repairs_shift(repairs, shift);
    lengths_mend(&mended, bytes);
}

/* A step closer replaces its parent, so it must have the bytes that later steps will need. */
static void keep_length(const struct guided_chunk *chunk, struct buffer *bytes, struct rng *rng)
{
    const struct buffer *parent = chunk->parent;
    if (bytes->size < parent->size)
        buffer_append(bytes, parent->data + bytes->size, parent->size - bytes->size);
    uint64_t more = rng_next(rng);
    if (chunk->stage >= STAGE_COMPARISONS || bytes->size + sizeof more > chunk->materials.largest)
        return;
    /* If it needs all the bytes that it has, any edit of those is a step back. */
    bool only_grows = !rng_below(rng, ONLY_GROWING_ODDS);
    if (only_grows)
        buffer_assign(bytes, parent->data, parent->size);
    if (only_grows ||
        (chunk->entry->body->clues.place + sizeof more > bytes->size && rng_below(rng, 2)))
        buffer_append(bytes, &more, sizeof more);
}

void chunk_make(struct guided_chunk *chunk, struct mutant *mutant, struct contents *contents,
                struct rng *rng)
{
    const struct buffer *parent = chunk->parent;
    struct buffer *bytes = &mutant->bytes;
    if (chunk->repairs)
        repairs_assign(&contents->repairs, chunk->repairs);
    if (chunk->stage >= STAGE_FLIPS) {
        mutant_make(mutant, parent->data, parent->size, flips_on_rung(chunk, rng_unit(rng)), rng);
    } else {
        mutant->seed = NULL;
        mutant->listed = false;
        buffer_assign(bytes, parent->data, parent->size);
    }
    if (chunk->stage == STAGE_COMPARISONS) {
        struct shift shift =
            taint_apply(chunk->taint, chunk->next_hint++ % chunk->taint->traced.list.count, bytes);
        if (shift.size != shift.new_size)
            repairs_shift(&contents->repairs, shift);
    } else if (chunk->stage == STAGE_LENGTHS) {
        resize(chunk, bytes, &contents->repairs, rng);
    } else if (chunk->clues_left) {
        const struct clues *clues = &chunk->entry->body->clues;
        const struct word *word = &clues->words[--chunk->clues_left];
        if (clues->place + word->size <= bytes->size)
            edit_replace(bytes, clues->place, word->size, word->bytes, word->size);
    } else if (chunk->stage == STAGE_CUSTOM) { /* in case the harness makes none */
        edit_input(bytes, EDIT_MIXED, 1, &chunk->materials, rng);
    } else if (chunk->stage < STAGE_COMPARISONS) {
        chunk->materials.on_shift = follow_shift;
        chunk->materials.context = &contents->repairs;
        edit_input(bytes, (enum edit_kind)chunk->stage, 1U << chunk->depth, &chunk->materials, rng);
    }
    if (chunk->keeps_length)
        keep_length(chunk, bytes, rng);
    if (contents->repairs.count)
        buffer_assign(&contents->bytes, bytes->data, bytes->size);
}

void chunk_learn(struct queue *queue, const struct guided_chunk *chunk, double seconds,
                 double reward)
{
    struct corpus_entry *entry = chunk->entry;
    if (chunk->had_choice)
        schedule_learn(&queue->repairing, !!chunk->repairs, seconds, reward);
    schedule_learn(&queue->stages, chunk->stage, seconds, reward);
    if (chunk->stage < STAGE_COMPARISONS && !has_own_depths(chunk->stage))
        schedule_learn(&queue->depths, chunk->depth, seconds, reward);
    if (chunk->stage != STAGE_COMPARISONS)
        entry->facts.spent += seconds;
    entry->facts.earned += reward < 1 ? reward : sqrt(reward);
    if (entry->facts.spent > 2 * entry->saved_spent + UNSAVED_TIME && !entry->is_retired)
        corpus_note_change(queue->corpus, entry);
    taint_release(chunk->taint);
    corpus_unpin(queue->corpus, chunk->other);
    corpus_unpin(queue->corpus, entry);
}

void queue_free(struct queue *queue)
{
    phrases_free(&queue->phrases);
    dictionary_free(&queue->given);
    dictionary_free(&queue->learned);
}
