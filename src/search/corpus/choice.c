/* Whose turn it is. */
#include <math.h>
#include <string.h>

#include "search/corpus/corpus.h"

/* Enough that a new entry is soon drawn, even from thousands. */
#define CONTESTANTS 16
#define MOST_NEWCOMERS 1024
/* An entry that is the cheapest way to no code gets this much of the energy of one that is. */
#define UNFAVOURED_ENERGY 0.3
/* Rarity is taken from this many of an entry's features, evenly spread. */
#define SAMPLED_FEATURES 256
/* A slow entry costs this many times what its seed does, and at least this long. */
#define SLOW_FACTOR 10
#define SLOW_COST 0.005

struct corpus_entry *corpus_any(const struct corpus *corpus, struct rng *rng)
{
    return corpus->entries.items[rng_below(rng, corpus->entries.count)];
}

struct corpus_entry *corpus_any_at_hand(const struct corpus *corpus, struct rng *rng)
{
    struct corpus_entry *entry = corpus_any(corpus, rng);
    return entry->body || corpus->cached.count < CONTESTANTS
               ? entry
               : corpus->cached.items[rng_below(rng, corpus->cached.count)];
}

/* Code that n entries reach is worth 1 / n squared to each, so that only the rarest counts. */
void entry_measure_rarity(const struct corpus *corpus, struct corpus_entry *entry)
{
    size_t stride = 1 + entry->features.count / SAMPLED_FEATURES;
    entry->rarity = 0;
    for (size_t i = 0; i < entry->features.count; i += stride) {
        const struct known_feature *known = &corpus->features.items[entry->features.items[i]];
        if (feature_is_code(known->feature.id))
            entry->rarity += (double)stride / known->holders / known->holders;
    }
}

bool entry_is_slow(const struct corpus_entry *entry)
{
    return entry->facts.slowness > SLOW_FACTOR && entry->facts.cost > SLOW_COST;
}

/* What took long to find is hard to reach, and much rare code has much around it. */
double entry_energy(const struct corpus_entry *entry)
{
    bool is_favoured = entry->code_claims || entry->facts.is_wanted || entry->facts.is_twin;
    return (is_favoured ? 1 : UNFAVOURED_ENERGY) * log2(2 + entry->rarity) * entry->facts.effort +
           entry->facts.earned;
}

/* Slow code has features like any other, and would fill the corpus with slow entries. */
static double fullness(const struct corpus_entry *entry)
{
    const struct entry_facts *facts = &entry->facts;
    return (facts->spent + facts->cost) * fmax(1, facts->slowness) / entry_energy(entry);
}

struct corpus_entry *corpus_choose(const struct corpus *corpus, struct corpus_entry *best,
                                   bool (*is_fit)(const struct corpus_entry *), struct rng *rng)
{
    double least = best ? fullness(best) : INFINITY;
    for (int i = 0; i < CONTESTANTS; i++) {
        struct corpus_entry *other = corpus_any(corpus, rng);
        if ((!is_fit || is_fit(other)) && (!best || fullness(other) < least))
            least = fullness(best = other);
    }
    if (best)
        entry_measure_rarity(corpus, best);
    return best;
}

struct corpus_entry *corpus_unanalysed(const struct corpus *corpus, struct rng *rng)
{
    struct corpus_entry *best = NULL;
    double best_score = 0;
    LIST_EACH (slot, &corpus->entries) {
        struct corpus_entry *entry = *slot;
        if (entry->analysed)
            continue;
        /* The first is a seed, whose analysis gives the ratio. Later ones have gone further. */
        double score = !entry->number     ? INFINITY
                       : entry->is_urgent ? 1e300 / (double)entry->number
                                          : entry_energy(entry) * sqrt((double)entry->number) *
                                                (1 + rng_unit(rng));
        if (score > best_score) {
            best = entry;
            best_score = score;
        }
    }
    return best;
}

void newcomers_add(struct newcomers *newcomers, const struct corpus_entry *entry)
{
    if (entry_is_slow(entry))
        return;
    if (newcomers->count == MOST_NEWCOMERS)
        memcpy(newcomers->items, newcomers->items + MOST_NEWCOMERS / 2,
               (newcomers->count /= 2) * sizeof *newcomers->items);
    *LIST_APPEND(newcomers) = entry->key;
}

struct corpus_entry *newcomers_take(struct newcomers *newcomers, const struct corpus *corpus)
{
    while (newcomers->count) {
        struct corpus_entry *entry = corpus_find(corpus, newcomers->items[--newcomers->count]);
        if (entry && entry->body)
            return entry;
    }
    return NULL;
}
