#include "strategy/auto.h"

#include <assert.h>
#include <math.h>

#include "model/model.h"
#include "strategy/tunables.h"

/* One member and one stage at a time: long enough to spread the cost of choosing and of a batch. */
#define FORAY_TIME 0.003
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

static enum stage choose_stage(const struct exploration *exploration)
{
    unsigned allowed = ((1U << STAGES) - 1) & ~exploration->without;
    if (!exploration->corpus.hinted.count)
        allowed &= ~(1U << STAGE_COMPARISONS);
    if (!allowed)
        return STAGE_FLIPS;
    /* The rungs together count as two stages. */
    double standings[MOST_CHOICES] = {0};
    for (enum stage stage = 0; stage < STAGES; stage++)
        if (allowed >> stage & 1)
            standings[stage] = stage >= STAGE_FLIPS ? 2.0 / RUNGS : 1;
    return (enum stage)schedule_choose(&exploration->stages, standings);
}

/* A strict parser stops at the first bad edit, but a lenient one tries dozens in a run. */
static unsigned choose_depth(const struct exploration *exploration, size_t size)
{
    double standings[MOST_CHOICES] = {0};
    size_t most = GREATER(size / BYTES_PER_EDIT, FEW_EDITS);
    for (unsigned depth = 0; depth < EDIT_DEPTHS && (size_t)1 << depth <= most; depth++)
        standings[depth] = sqrt(fmin(exp2(depth), MANY_EDITS));
    return (unsigned)schedule_choose(&exploration->depths, standings);
}

struct foray auto_choose(struct exploration *exploration, size_t most, struct rng *rng)
{
    struct corpus *corpus = &exploration->corpus;
    struct foray foray = {.stage = choose_stage(exploration)};
    bool hinted = foray.stage == STAGE_COMPARISONS;
    struct member *member =
        hinted ? corpus->hinted.items[corpus->hinted.count - 1] : corpus_choose(corpus, rng);
    foray.member = member;
    foray.guide = member->guide;
    foray.count = (size_t)fmin((double)most, 1 + FORAY_TIME / member->cost);
    if (foray.stage < STAGE_COMPARISONS)
        foray.depth = choose_depth(exploration, member->bytes.size);
    if (hinted) {
        size_t left = member->guide->hints.list.count - member->next_hint;
        foray.count = LESSER(foray.count, left);
        foray.next_hint = member->next_hint;
        member->next_hint += foray.count;
        corpus->hinted.count -= foray.count == left;
    }
    foray.materials =
        (struct materials){.given = &exploration->given,
                           .learned = &exploration->learned,
                           .clues = &member->clues,
                           .other = &corpus_any(corpus, rng)->bytes,
                           .numbers = foray.guide ? &foray.guide->numbers : NULL,
                           .used = foray.guide ? &foray.guide->used : NULL,
                           .largest = LESSER(member->bytes.size + MOST_GROWTH, MAX_SEED_SIZE)};
    return foray;
}

/* The rungs run from one flip to a few times the analysed number, by equal factors. */
static uint64_t flips_on_rung(const struct foray *foray, double along)
{
    uint64_t bits = 8 * foray->member->bytes.size;
    uint64_t analysed = foray->guide ? foray->guide->flips : model_flips(bits, DEFAULT_RATIO);
    double top = fmin(fmin(fmax(LADDER_TOP * (double)analysed, RANGE_TOP_FLIPS), (double)bits / 2),
                      MOST_ANALYSED_FLIPS / 16);
    return (uint64_t)pow(top, (foray->stage - STAGE_FLIPS + along) / RUNGS);
}

double auto_ratio(const struct foray *foray)
{
    return (double)flips_on_rung(foray, 0.5) / (double)(8 * foray->member->bytes.size);
}

void auto_make(struct foray *foray, struct mutant *mutant, struct rng *rng)
{
    const struct buffer *bytes = &foray->member->bytes;
    if (foray->stage >= STAGE_FLIPS) {
        mutant_make(mutant, bytes->data, bytes->size, flips_on_rung(foray, rng_unit(rng)), rng);
        return;
    }
    mutant->seed = NULL;
    mutant->listed = false;
    buffer_assign(&mutant->bytes, bytes->data, bytes->size);
    if (foray->stage == STAGE_COMPARISONS) {
        guide_apply(foray->guide, foray->next_hint++ % foray->guide->hints.list.count,
                    &mutant->bytes);
        return;
    }
    edit_input(&mutant->bytes, (enum edit_kind)foray->stage, 1U << foray->depth, &foray->materials,
               rng);
}

double auto_rarity(uint64_t nth)
{
    return pow((double)nth, -1.5);
}

void auto_learn(struct exploration *exploration, const struct foray *foray, double seconds,
                uint64_t finds, double bugs)
{
    double reward = (double)finds + BUG_REWARD * bugs;
    schedule_learn(&exploration->stages, foray->stage, seconds, reward);
    if (foray->stage < STAGE_COMPARISONS)
        schedule_learn(&exploration->depths, foray->depth, seconds, reward);
    if (foray->stage != STAGE_COMPARISONS)
        foray->member->spent += seconds;
    foray->member->merit += sqrt(reward);
}

void auto_free(struct exploration *exploration)
{
    corpus_free(&exploration->corpus);
    dictionary_free(&exploration->given);
    dictionary_free(&exploration->learned);
}

/* The analysed ratio, around which the ladder is built. */
static struct ratios auto_ratios(const struct plan *plan, const struct strategy_seed *seed)
{
    return strategy_paper.ratios(plan, seed);
}

const struct strategy strategy_auto = {.name = "auto", .explores = true, .ratios = auto_ratios};
