#include "strategy/guided/batch.h"

#include <assert.h>
#include <math.h>

#include "model/model.h"
#include "strategy/tunables.h"

/* One entry and one stage at a time: long enough to spread the cost of choosing and of a batch. */
#define GUIDED_BATCH_TIME 0.003
/* Room for one mutant to overflow a 16-bit count. */
#define MOST_GROWTH ((size_t)80 * 1024)
/* A mutant has 1, 2, 4 and so on edits: a few, or at most one for every so many bytes. */
#define EDIT_DEPTHS 8
#define FEW_EDITS 4
#define BYTES_PER_EDIT 4
/* Up to this many, more edits make more crashes for the same new code, so they get more time. */
#define MANY_EDITS 32
/* The top of the ladder of flips, as a multiple of the analysed number. */
#define LADDER_TOP 16
/* A new bug counts as this many inputs that reach new code. */
#define BUG_REWARD 20

static_assert(STAGES <= (int)MOST_CHOICES && EDIT_DEPTHS <= MOST_CHOICES, "too many to schedule");

static enum stage choose_stage(const struct queue *queue)
{
    unsigned allowed = ((1U << STAGES) - 1) & ~queue->without;
    if (!queue->corpus.hinted.count)
        allowed &= ~(1U << STAGE_COMPARISONS);
    if (!allowed)
        return STAGE_FLIPS;
    /* The rungs together count as two stages. */
    double standings[MOST_CHOICES] = {0};
    for (enum stage stage = 0; stage < STAGES; stage++)
        if (allowed >> stage & 1)
            standings[stage] = stage >= STAGE_FLIPS ? 2.0 / RUNGS : 1;
    return (enum stage)schedule_choose(&queue->stages, standings);
}

/* A strict parser stops at the first bad edit, but a lenient one tries dozens in a run. */
static unsigned choose_depth(const struct queue *queue, size_t size)
{
    double standings[MOST_CHOICES] = {0};
    size_t most = GREATER(size / BYTES_PER_EDIT, FEW_EDITS);
    for (unsigned depth = 0; depth < EDIT_DEPTHS && (size_t)1 << depth <= most; depth++)
        standings[depth] = sqrt(fmin(exp2(depth), MANY_EDITS));
    return (unsigned)schedule_choose(&queue->depths, standings);
}

struct guided_batch batch_choose(struct queue *queue, size_t most, struct rng *rng)
{
    struct corpus *corpus = &queue->corpus;
    struct guided_batch batch = {.stage = choose_stage(queue)};
    bool hinted = batch.stage == STAGE_COMPARISONS;
    struct corpus_entry *entry =
        hinted ? corpus->hinted.items[corpus->hinted.count - 1] : corpus_choose(corpus, rng);
    batch.entry = entry;
    batch.taint = entry->taint;
    batch.count = (size_t)fmin((double)most, 1 + GUIDED_BATCH_TIME / entry->cost);
    if (batch.stage < STAGE_COMPARISONS)
        batch.depth = choose_depth(queue, entry->bytes.size);
    if (hinted) {
        size_t left = entry->taint->hints.list.count - entry->next_hint;
        batch.count = LESSER(batch.count, left);
        batch.next_hint = entry->next_hint;
        entry->next_hint += batch.count;
        corpus->hinted.count -= batch.count == left;
    }
    batch.materials =
        (struct materials){.given = &queue->given,
                           .learned = &queue->learned,
                           .clues = &entry->clues,
                           .other = &corpus_any(corpus, rng)->bytes,
                           .numbers = batch.taint ? &batch.taint->numbers : NULL,
                           .used = batch.taint ? &batch.taint->used : NULL,
                           .largest = LESSER(entry->bytes.size + MOST_GROWTH, MAX_SEED_SIZE)};
    return batch;
}

/* The rungs run from one flip to a few times the analysed number, by equal factors. */
static uint64_t flips_on_rung(const struct guided_batch *batch, double along)
{
    uint64_t bits = 8 * batch->entry->bytes.size;
    uint64_t analysed = batch->taint ? batch->taint->flips : model_flips(bits, DEFAULT_RATIO);
    double top = fmin(fmin(fmax(LADDER_TOP * (double)analysed, RANGE_TOP_FLIPS), (double)bits / 2),
                      MOST_ANALYSED_FLIPS / 16);
    return (uint64_t)pow(top, (batch->stage - STAGE_FLIPS + along) / RUNGS);
}

double batch_ratio(const struct guided_batch *batch)
{
    return (double)flips_on_rung(batch, 0.5) / (double)(8 * batch->entry->bytes.size);
}

void batch_make(struct guided_batch *batch, struct mutant *mutant, struct rng *rng)
{
    const struct buffer *bytes = &batch->entry->bytes;
    if (batch->stage >= STAGE_FLIPS) {
        mutant_make(mutant, bytes->data, bytes->size, flips_on_rung(batch, rng_unit(rng)), rng);
        return;
    }
    mutant->seed = NULL;
    mutant->listed = false;
    buffer_assign(&mutant->bytes, bytes->data, bytes->size);
    if (batch->stage == STAGE_COMPARISONS) {
        taint_apply(batch->taint, batch->next_hint++ % batch->taint->hints.list.count,
                    &mutant->bytes);
        return;
    }
    edit_input(&mutant->bytes, (enum edit_kind)batch->stage, 1U << batch->depth, &batch->materials,
               rng);
}

void batch_learn(struct queue *queue, const struct guided_batch *batch, double seconds,
                 uint64_t finds, double bugs)
{
    double reward = (double)finds + BUG_REWARD * bugs;
    schedule_learn(&queue->stages, batch->stage, seconds, reward);
    if (batch->stage < STAGE_COMPARISONS)
        schedule_learn(&queue->depths, batch->depth, seconds, reward);
    if (batch->stage != STAGE_COMPARISONS)
        batch->entry->spent += seconds;
    batch->entry->energy += sqrt(reward);
}

void queue_free(struct queue *queue)
{
    corpus_free(&queue->corpus);
    dictionary_free(&queue->given);
    dictionary_free(&queue->learned);
}
