#include "search/stages/guided.h"
#include "exec/sandbox/variation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/words.h"
#include "search/stages/given_words.h"
#include "search/stages/taint_stage.h"
#include "search/strategies/tunables.h"

/* One chunk in so many runs with other options than its entry was found with. */
#define CHUNKS_PER_CROSSING 3

/* What an input that is new only to the counters is worth, beside one that hits new code. */
#define SMALL_STEP_WORTH 0.05

static bool open_guided(void **shared, const struct strategy_setup *setup, struct error *error)
{
    struct guided *guided = *shared = memory_zeroed(1, sizeof *guided);
    guided->setup = *setup;
    guided->queue.without = setup->without;
    guided->queue.max_length =
        setup->max_length ? LESSER(setup->max_length, MAX_SEED_SIZE) : MAX_SEED_SIZE;
    guided->queue.corpus = setup->corpus;
    return given_words_read(&guided->queue.given, setup->dictionaries, error);
}

static void close_guided(void *shared)
{
    struct guided *guided = shared;
    queue_free(&guided->queue);
    free(guided);
}

static void save(void *shared, const char *part, struct database *database)
{
    struct guided *guided = shared;
    HOLDING(&guided->setup.corpus->lock);
    for (enum stage stage = 0; stage < COUNT_OF(guided->stages); stage++) {
        struct stage_stats *stats = &guided->stages[stage];
        snprintf(stats->stage, sizeof stats->stage, "%s", stage_name(stage));
        stats->ratio = stage < STAGE_FLIPS ? 0 : exp2(STAGE_FLIPS - (int)stage);
        if (stats->runs || stats->inputs || stats->bugs)
            stage_stats_add(stats, part, database);
        *stats = (struct stage_stats){0};
    }
    schedule_save(&guided->queue.stages, "stage", part, database);
    schedule_save(&guided->queue.depths, "depth", part, database);
    schedule_save(&guided->queue.repairing, "repair", part, database);
}

static void resume(void *shared, const struct part *part)
{
    struct guided *guided = shared;
    schedule_restore(&guided->queue.stages, "stage", part);
    schedule_restore(&guided->queue.depths, "depth", part);
    schedule_restore(&guided->queue.repairing, "repair", part);
    LIST_EACH (seed, guided->setup.seeds)
        guided->queue.has_text |= edit_is_text(&seed->bytes);
    guided->loaded_features = guided->setup.corpus->features.count;
}

struct learner {
    struct dictionary *dictionary;
    struct clues *clues;
};

static void learn_word(void *context, const void *bytes, size_t size)
{
    const struct learner *learner = context;
    struct word *word =
        &learner->clues->words[learner->clues->count++ % COUNT_OF(learner->clues->words)];
    word->size = (uint8_t)size;
    memcpy(word->bytes, bytes, size);
    if (size > 1) /* over a whole program, every byte is compared with somewhere */
        dictionary_add(learner->dictionary, bytes, size);
}

static void learn_from_block(struct queue *queue, struct hit hit, struct clues *clues)
{
    words_of_block(hit, learn_word, &(struct learner){&queue->learned, clues});
    if (queue->has_text)
        phrases_learn(&queue->phrases, hit.module->code);
}

/* The blocks of a corpus that was loaded give their words once some run has loaded their module. */
static void recall_words(struct guided *guided)
{
    struct coverage *coverage = guided->setup.coverage;
    const struct known_feature *features = guided->setup.corpus->features.items;
    HOLDING(&coverage->lock);
    for (; guided->recalled_modules < coverage->modules.count; guided->recalled_modules++) {
        const struct covered_module *module = coverage->modules.items[guided->recalled_modules];
        for (size_t i = 0; i < guided->loaded_features; i++) {
            uint64_t id = features[i].feature.id;
            if (id == feature_id(module->code, TAG_BLOCK, id))
                learn_from_block(&guided->queue, (struct hit){module, {(uint32_t)id, 0}},
                                 &(struct clues){0});
        }
    }
}

/* One more than the place of its statistics, which flips have for each ratio. */
static unsigned maker_of(const struct guided_chunk *chosen)
{
    return 1 + (chosen->stage < STAGE_FLIPS
                    ? chosen->stage
                    : STAGE_FLIPS + (unsigned)lround(-log2(chunk_ratio(chosen))));
}

static bool begin(struct chunk *chunk, struct error *error)
{
    struct guided *guided = chunk->shared;
    struct guided_worker *worker = chunk->own;
    if (!taint_stage_run(chunk, error))
        return false;
    HOLDING(&guided->setup.corpus->lock);
    if (guided->loaded_features)
        recall_words(guided);
    worker->chunk = chunk_choose(&guided->queue, CHUNK_INPUTS, chunk->is_counted, &chunk->rng);
    const struct corpus_entry *entry = worker->chunk.entry;
    chunk->plan.turn.seed = entry->facts.seed;
    /* What one command line has found may lead further under another. Tagged seeds come last. */
    const struct seeds *seeds = guided->setup.seeds;
    if (variation_set(seeds->items[seeds->count - 1].record.extension) &&
        !rng_below(&chunk->rng, CHUNKS_PER_CROSSING))
        chunk->plan.turn.seed =
            seeds_next_sibling(seeds, entry->facts.seed, rng_below(&chunk->rng, seeds->count));
    memcpy(chunk->parent_digest, entry->facts.digest, DIGEST_SIZE);
    guided->queue.has_operands |= entry->body->operands != NULL;
    chunk->maker = maker_of(&worker->chunk);
    chunk->count = worker->chunk.count;
    chunk->parent = worker->chunk.parent;
    chunk->cost = entry->facts.cost;
    chunk->custom_length =
        worker->chunk.stage == STAGE_CUSTOM ? worker->chunk.materials.largest : 0;
    chunk->other = worker->chunk.materials.other;
    log_decision("%zu mutants by stage %s, which is furthest behind its share, of an entry of %zu "
                 "bytes that has energy %.1f and has had %.3f s.",
                 chunk->count, stage_name(worker->chunk.stage), entry->body->bytes.size,
                 entry_energy(entry), entry->facts.spent);
    return true;
}

static void make(struct chunk *chunk, uint64_t index, const struct seed *seed,
                 struct mutant *mutant)
{
    (void)index;
    (void)seed;
    struct guided_worker *worker = chunk->own;
    chunk_make(&worker->chunk, mutant, chunk->contents, &chunk->rng);
}

static void credit(void *shared, unsigned maker, const struct chunk_result *result)
{
    struct guided *guided = shared;
    HOLDING(&guided->setup.corpus->lock);
    struct stage_stats *stats = &guided->stages[maker - 1];
    stats->runs += result->runs;
    stats->seconds += result->seconds;
    stats->inputs += result->new_inputs;
    stats->bugs += result->new_bugs;
}

static void end(struct chunk *chunk, const struct chunk_result *result)
{
    struct guided *guided = chunk->shared;
    struct guided_worker *worker = chunk->own;
    const struct guided_chunk *chosen = &worker->chunk;
    worker->runs_since_taint += result->runs;
    /* Confirming a bug takes long, which is no fault of the stage that found it. */
    double cost = result->new_bugs
                      ? fmin(result->seconds, (double)result->runs * chosen->entry->facts.cost * 2)
                      : result->seconds - result->aside;
    double reward = (double)result->new_inputs + SMALL_STEP_WORTH * (double)result->small_steps +
                    BUG_REWARD * ((double)result->new_bugs + result->rarity);
    if (chosen->stage == STAGE_COMPARISONS || chosen->stage == STAGE_LENGTHS)
        scheduler_reward(chunk->sheet->scheduler, chosen->taint->source, reward);
    credit(guided, chunk->maker, result);
    HOLDING(&guided->setup.corpus->lock);
    chunk_learn(&guided->queue, chosen, cost, reward);
}

static size_t find_difference(const struct buffer *a, const struct buffer *b)
{
    size_t at = 0;
    while (at < a->size && at < b->size && a->data[at] == b->data[at])
        at++;
    return at;
}

static void keep(void *shared, const struct new_input *input)
{
    struct queue *queue = &((struct guided *)shared)->queue;
    struct corpus_entry *entry = input->entry;
    struct entry_body *body = entry->body;
    if (input->chunk) {
        const struct guided_chunk *made_by =
            &((const struct guided_worker *)input->chunk->own)->chunk;
        if (body->bytes.size == made_by->parent->size &&
            made_by->parent->size == made_by->entry->body->bytes.size)
            body->taint = taint_hold(made_by->entry->body->taint);
        body->clues.place = 1 + find_difference(&body->bytes, made_by->parent);
    }
    queue->has_text |= !input->chunk && edit_is_text(&body->bytes);
    for (const struct hit *hit = input->blocks; hit < input->blocks + input->block_count; hit++)
        learn_from_block(queue, *hit, &body->clues);
    entry->is_urgent = entry->facts.is_twin && (input->chunk || entry->number == 1);
    queue->has_operands |= operands_count(input->operands) > 0;
    if (body->clues.count)
        newcomers_add(&queue->corpus->clued, entry);
    if (input->progress.edges)
        newcomers_add(&queue->corpus->unsolved, entry);
}

/* The analysed ratio, around which the ladder of flips is built. */
static struct ratios guided_ratios(const struct plan *plan, const struct strategy_seed *seed)
{
    return strategy_paper.ratios(plan, seed);
}

const struct strategy strategy_auto = {
    .name = "auto",
    .picks_seed = true,
    .worker_size = sizeof(struct guided_worker),
    .ratios = guided_ratios,
    .open = open_guided,
    .close = close_guided,
    .resume = resume,
    .save = save,
    .begin = begin,
    .make = make,
    .end = end,
    .credit = credit,
    .keep = keep,
};
