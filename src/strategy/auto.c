#include "strategy/auto.h"

#include <math.h>

#include "base/tunables.h"
#include "model/model.h"

static enum stage choose_stage(const struct exploration *exploration)
{
    unsigned allowed = ((1U << STAGES) - 1) & ~exploration->without;
    if (!exploration->corpus.hinted.count)
        allowed &= ~(1U << STAGE_COMPARISONS);
    return schedule_choose(&exploration->schedule, allowed ? allowed : 1U << STAGE_FLIPS);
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
    /* A larger input can take more edits before nothing of it parses. */
    unsigned doublings = bytes->size < 256 ? 3 : bytes->size < 4096 ? 4 : 5;
    unsigned count = 1U << rng_below(rng, doublings + (foray->stage == (enum stage)EDIT_MIXED));
    edit_input(&mutant->bytes, (enum edit_kind)foray->stage, count, &foray->materials, rng);
}

void auto_learn(struct exploration *exploration, const struct foray *foray, double seconds,
                uint64_t finds, uint64_t bugs)
{
    double reward = (double)finds + BUG_REWARD * (double)bugs;
    schedule_learn(&exploration->schedule, foray->stage, seconds, reward);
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
