#include "search/corpus/corpus_index.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    IS_WANTED = 1,
    IS_GIVEN = 2,
    IS_PACKED = 4,
    IS_TWIN = 8,
    IS_UNCHECKED = 16,
    STATUS_SHIFT = 8 /* the nine bits from there hold the exit status plus one */
};

/* Each is its id in 64 bits. A distance follows its id. */
static void decode_features(const uint8_t *bytes, size_t size, struct features *features)
{
    features->count = 0;
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        struct feature *last = features->count ? &features->items[features->count - 1] : NULL;
        bool is_distance =
            last && feature_tag(last->id) == TAG_DISTANCE && last->distance == UINT64_MAX;
        if (!is_distance)
            *(last = LIST_APPEND(features)) = (struct feature){.distance = UINT64_MAX};
        memcpy(is_distance ? &last->distance : &last->id, bytes + at, sizeof(uint64_t));
    }
}

static void encode_features(const struct corpus *corpus, const struct corpus_entry *entry,
                            struct buffer *bytes)
{
    LIST_EACH (place, &entry->features) {
        const struct known_feature *known = &corpus->features.items[*place];
        bool is_distance = feature_tag(known->feature.id) == TAG_DISTANCE;
        if (!is_distance || known->claimant == entry)
            buffer_append(bytes, &known->feature,
                          is_distance ? sizeof known->feature : sizeof(uint64_t));
    }
}

static void read_digest(char digest[DIGEST_SIZE], struct rows *rows)
{
    const char *text = rows_text(rows);
    snprintf(digest, DIGEST_SIZE, "%s", text && names_is_hex(text, DIGEST_SIZE - 1) ? text : "");
}

/* Returns false if it is of no seed that the campaign has. */
static bool read_facts(const struct table *seeds, struct rows *rows, struct entry_facts *facts)
{
    char seed[DIGEST_SIZE];
    read_digest(facts->digest, rows);
    read_digest(facts->parent, rows);
    read_digest(seed, rows);
    facts->size = rows_number(rows);
    double *amounts[] = {&facts->cost, &facts->slowness, &facts->effort, &facts->earned,
                         &facts->spent};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        *amounts[i] = rows_amount(rows);
    uint64_t flags = rows_number(rows);
    facts->is_wanted = flags & IS_WANTED;
    facts->is_given = flags & IS_GIVEN;
    facts->is_packed = flags & IS_PACKED;
    facts->is_twin = flags & IS_TWIN;
    facts->is_unchecked = flags & IS_UNCHECKED;
    facts->status = (int)(flags >> STATUS_SHIFT & 0x1ff) - 1;
    return table_get(seeds, table_key(seed), &facts->seed) && facts->cost > 0 && facts->effort > 0;
}

void corpus_load(struct corpus *corpus, struct corpus_files *files, const char *build,
                 struct database *database)
{
    HOLDING(&corpus->lock);
    AUTO_TABLE seeds = {0};
    AUTO_TABLE loaded = {0};
    LIST_EACH (seed, corpus->seeds)
        table_put(&seeds, table_key(seed->record.digest), (uint64_t)(seed - corpus->seeds->items));
    struct features features = {0};
    AUTO_ROWS rows = database_query(
        database,
        "SELECT key, digest, parent, seed, size, cost, slowness, effort, earned, spent, flags, "
        "features FROM corpus WHERE build = ? ORDER BY rowid",
        "t", build);
    while (rows_next(&rows)) {
        struct entry_facts facts = {0};
        const char *key = rows_text(&rows);
        uint64_t stored_key = strtoull(key ? key : "", NULL, 16);
        AUTO_FREE char *name =
            read_facts(&seeds, &rows, &facts) ? corpus_file_name(corpus, &facts) : NULL;
        if (!name || !corpus_files_have(files, name)) {
            *LIST_APPEND(&corpus->unsaved) = stored_key;
            continue;
        }
        size_t size;
        const uint8_t *bytes = rows_bytes(&rows, &size);
        decode_features(bytes, size, &features);
        struct corpus_entry *entry = corpus_add(corpus, &facts, &features);
        entry->is_unsaved = false;
        entry->saved_spent = facts.spent;
        corpus_unpin(corpus, entry);
        table_put(&loaded, table_key(name), 0);
    }
    free(features.items);
    size_t gone = 0;
    LIST_EACH (key, &corpus->unsaved)
        if (!corpus_find(corpus, *key))
            corpus->unsaved.items[gone++] = *key;
    corpus->unsaved.count = gone;
    corpus_files_skip(files, &loaded);
}

static void save_entry(const struct corpus *corpus, struct corpus_entry *entry, const char *key,
                       const char *build, struct database *database)
{
    const struct entry_facts *facts = &entry->facts;
    AUTO_BUFFER features = {0};
    encode_features(corpus, entry, &features);
    uint64_t flags = (facts->is_wanted ? IS_WANTED : 0U) | (facts->is_given ? IS_GIVEN : 0U) |
                     (facts->is_packed ? IS_PACKED : 0U) | (facts->is_twin ? IS_TWIN : 0U) |
                     (facts->is_unchecked ? IS_UNCHECKED : 0U) |
                     (uint64_t)(facts->status + 1) << STATUS_SHIFT;
    database_run(
        database,
        "INSERT INTO corpus VALUES (?, ?2, ?, ?, ?5, ?, ?7, ?8, ?9, ?10, ?11, ?12, ?13) ON "
        "CONFLICT DO UPDATE SET build = ?2, seed = ?5, cost = ?7, slowness = ?8, effort = "
        "?9, earned = ?10, spent = ?11, flags = ?12, features = ?13",
        "tttttifffffib", key, build, facts->digest, facts->parent,
        corpus->seeds->items[facts->seed].record.digest, facts->size, facts->cost, facts->slowness,
        facts->effort, facts->earned, facts->spent, flags, &features);
    entry->is_unsaved = false;
    entry->saved_spent = facts->spent;
}

void corpus_save(struct corpus *corpus, const char *build, struct database *database)
{
    HOLDING(&corpus->lock);
    LIST_EACH (key, &corpus->unsaved) {
        struct corpus_entry *entry = corpus_find(corpus, *key);
        AUTO_FREE char *text = text_format("%016llx", (unsigned long long)*key);
        if (!entry)
            database_run(database, "DELETE FROM corpus WHERE key = ?", "t", text);
        else if (entry->is_unsaved)
            save_entry(corpus, entry, text, build, database);
    }
    corpus->unsaved.count = 0;
}
