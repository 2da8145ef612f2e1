#include "search/corpus/corpus.h"

#include <stdlib.h>
#include <unistd.h>

/* An entry does not list a feature that this many list already, unless it claims it. That bounds
 * the index by the number of features, however many entries there are. */
#define COMMON_HOLDERS 16
/* Times are noisy, so a claim passes only to an entry that is this much cheaper. */
#define CLEARLY_CHEAPER 0.75
#define MOST_RIVAL_BLOCKS 32

static struct known_feature *find_feature(const struct corpus *corpus, uint64_t id)
{
    uint64_t place;
    return table_get(&corpus->feature_places, id, &place) ? &corpus->features.items[place] : NULL;
}

static double price(const struct entry_facts *facts)
{
    return (double)facts->size * facts->cost;
}

static bool is_closer(const struct known_feature *known, struct feature feature)
{
    return feature_tag(feature.id) == TAG_DISTANCE && feature.distance < known->feature.distance;
}

static bool would_claim(const struct known_feature *known, const struct entry_facts *facts,
                        struct feature feature)
{
    if (!known->claimant || feature_tag(feature.id) == TAG_DISTANCE)
        return !known->claimant || is_closer(known, feature);
    return price(facts) < CLEARLY_CHEAPER * price(&known->claimant->facts);
}

struct progress_made corpus_judge(const struct corpus *corpus, const struct features *features)
{
    struct progress_made progress = {0};
    LIST_EACH (feature, features) {
        const struct known_feature *known = find_feature(corpus, feature->id);
        if (!known || !known->claimant || is_closer(known, *feature))
            ++*(feature_is_code(feature->id)  ? &progress.edges
                : feature_bucket(feature->id) ? &progress.counts
                                              : &progress.closer);
    }
    return progress;
}

void corpus_list_rivals(const struct corpus *corpus, const struct entry_facts *facts,
                        const struct features *features, struct features *blocks)
{
    AUTO_TABLE losses = {0};
    LIST_EACH (feature, features) {
        const struct known_feature *known = find_feature(corpus, feature->id);
        if (!known || !known->claimant || !would_claim(known, facts, *feature))
            continue;
        const struct corpus_entry *rival = known->claimant;
        uint64_t lost = 0;
        table_get(&losses, rival->key, &lost);
        table_put(&losses, rival->key, ++lost);
        if (lost != rival->claims - rival->block_claims || rival->facts.is_wanted ||
            blocks->count + rival->block_claims > MOST_RIVAL_BLOCKS)
            continue;
        LIST_EACH (place, &rival->features) {
            const struct known_feature *held = &corpus->features.items[*place];
            if (held->claimant == rival && feature_is_block(held->feature.id))
                *LIST_APPEND(blocks) = held->feature;
        }
    }
}

struct corpus_entry *corpus_find(const struct corpus *corpus, uint64_t key)
{
    return table_find(&corpus->by_key, key);
}

char *corpus_file_name(const struct corpus *corpus, const struct entry_facts *facts)
{
    return text_format("%s%s", facts->digest, corpus->seeds->items[facts->seed].record.extension);
}

void corpus_note_change(struct corpus *corpus, struct corpus_entry *entry)
{
    if (!entry->is_unsaved)
        *LIST_APPEND(&corpus->unsaved) = entry->key;
    entry->is_unsaved = true;
}

static void count_claim(struct corpus_entry *entry, uint64_t id, uint32_t step)
{
    entry->claims += step;
    entry->code_claims += feature_is_code(id) ? step : 0;
    entry->distance_claims += feature_tag(id) == TAG_DISTANCE ? step : 0;
    entry->block_claims += feature_is_block(id) ? step : 0;
}

/* A twin's key differs from its entry's in the lowest bit. */
static uint64_t key_of(const struct entry_facts *facts)
{
    return table_key(facts->digest) / 2 * 2 + facts->is_twin;
}

void corpus_retire(struct corpus *corpus, struct corpus_entry *entry)
{
    LIST_EACH (place, &entry->features) {
        struct known_feature *known = &corpus->features.items[*place];
        known->holders--;
        known->claimant = known->claimant == entry ? NULL : known->claimant;
    }
    entry->features.count = 0;
    struct corpus_entry *last = corpus->entries.items[--corpus->entries.count];
    corpus->entries.items[last->place = entry->place] = last;
    table_keep(&corpus->by_key, entry->key, NULL);
    corpus_note_change(corpus, entry);
    entry->is_retired = true;
    entry->pins++;
    corpus_unpin(corpus, entry);
}

static void retire_redundant(struct corpus *corpus, struct corpus_entry *entry)
{
    struct corpus_entry *twin = corpus_find(corpus, entry->key + 1);
    AUTO_FREE char *name = corpus_file_name(corpus, &entry->facts);
    AUTO_FREE char *path = text_format("%s/%s", corpus->folder, name);
    if (!entry->facts.is_given)
        unlink(path);
    corpus_retire(corpus, entry);
    if (twin)
        corpus_retire(corpus, twin);
}

static void add_feature(struct corpus *corpus, struct corpus_entry *entry, struct feature feature,
                        const struct table *listed)
{
    struct known_feature *known = find_feature(corpus, feature.id);
    if (!known) {
        table_put(&corpus->feature_places, feature.id, corpus->features.count);
        *(known = LIST_APPEND(&corpus->features)) = (struct known_feature){.feature = feature};
        corpus->block_count += feature_is_block(feature.id);
    }
    uint32_t place = (uint32_t)(known - corpus->features.items);
    bool claims = would_claim(known, &entry->facts, feature);
    bool is_rare = known->holders < COMMON_HOLDERS && feature_tag(feature.id) != TAG_DISTANCE;
    if ((claims || is_rare) && known->claimant != entry && !table_get(listed, place, NULL)) {
        *LIST_APPEND(&entry->features) = place;
        known->holders++;
    }
    if (!claims)
        return;
    struct corpus_entry *former = known->claimant;
    known->feature = feature;
    known->claimant = entry;
    count_claim(entry, feature.id, 1);
    if (!former)
        return;
    count_claim(former, feature.id, -1U);
    if (!former->claims && !former->facts.is_wanted)
        retire_redundant(corpus, former);
}

/* A slow one would keep dozens waiting, so it changes places with the one that is due last. */
static void await_checks(struct corpus *corpus, const struct corpus_entry *entry)
{
    uint64_t *first = LIST_APPEND(&corpus->unchecked);
    uint64_t *own = entry_is_slow(entry) ? corpus->unchecked.items : first;
    *first = *own;
    *own = entry->key;
}

struct corpus_entry *corpus_add(struct corpus *corpus, const struct entry_facts *facts,
                                const struct features *features)
{
    struct corpus_entry *entry = corpus_find(corpus, key_of(facts));
    if (!entry) {
        entry = memory_zeroed(1, sizeof *entry);
        *entry = (struct corpus_entry){*facts, key_of(facts), corpus->added++,
                                       .place = corpus->entries.count};
        *LIST_APPEND(&corpus->entries) = entry;
        table_keep(&corpus->by_key, entry->key, entry);
        if (facts->is_unchecked)
            await_checks(corpus, entry);
    }
    entry->pins++;
    entry->facts.is_wanted |= facts->is_wanted;
    AUTO_TABLE listed = {0};
    LIST_EACH (place, &entry->features)
        table_put(&listed, *place, 0);
    LIST_EACH (feature, features)
        add_feature(corpus, entry, *feature, &listed);
    if (entry->features.count)
        entry->features.items = memory_resize(entry->features.items, entry->features.count,
                                              sizeof *entry->features.items);
    entry->features.capacity = entry->features.count;
    entry_measure_rarity(corpus, entry);
    corpus_note_change(corpus, entry);
    return entry;
}

void corpus_free(struct corpus *corpus)
{
    LIST_EACH (pending, &corpus->hinted) {
        taint_release(pending->taint);
        corpus_unpin(corpus, pending->entry);
    }
    if (corpus->with_lengths)
        corpus_unpin(corpus, corpus->with_lengths);
    while (corpus->entries.count)
        corpus_retire(corpus, corpus->entries.items[0]);
    void *lists[] = {corpus->entries.items,  corpus->features.items, corpus->unsaved.items,
                     corpus->cached.items,   corpus->clued.items,    corpus->fresh.items,
                     corpus->unsolved.items, corpus->hinted.items,   corpus->unchecked.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    table_free(&corpus->by_key);
    table_free(&corpus->feature_places);
}
