#include "campaign/guided_state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "campaign/tunables.h"
#include "store/input_folder.h"
#include "store/store.h"

/* Returns whether the name is new. */
static bool learn_name(struct expedition *expedition, const char *name)
{
    bool is_new = !table_get(&expedition->names, table_key(name), NULL);
    table_put(&expedition->names, table_key(name), 0);
    return is_new;
}

static void scan(struct expedition *expedition, const char *folder)
{
    AUTO_WORDS names = {0};
    input_folder_list(folder, &names);
    LIST_EACH (name, &names)
        if (learn_name(expedition, *name))
            *LIST_APPEND(&expedition->arrivals) = (struct arrival){folder, text_copy(*name)};
}

bool expedition_open(struct expedition *expedition, const struct campaign_options *options,
                     struct error *error)
{
    struct queue *queue = &expedition->queue;
    LIST_EACH (name, &options->without)
        queue->without |= part_named(*name);
    expedition->coverage.with_edges = expedition_uses(expedition, PART_EDGES);
    LIST_EACH (path, &options->dictionaries) {
        AUTO_BUFFER text = {0};
        if (!file_read(*path, "the dictionary", 16 * MEGABYTE, &text, error) ||
            !dictionary_parse(&queue->given, *path, text.data, text.size, error))
            return false;
    }
    expedition->corpus_folder = text_format("%s/" CORPUS_FOLDER, options->folder);
    expedition->sync_folder = options->sync;
    expedition->last_find = clock_now();
    if (!store_check_plain(options->folder, CORPUS_FOLDER, error))
        return false;
    scan(expedition, expedition->corpus_folder);
    return !options->sync || file_make_folder(options->sync, error);
}

void expedition_close(struct expedition *expedition)
{
    LIST_EACH (arrival, &expedition->arrivals)
        free(arrival->name);
    free(expedition->arrivals.items);
    free(expedition->corpus_folder);
    table_free(&expedition->names);
    queue_free(&expedition->queue);
    coverage_free(&expedition->coverage);
}

struct arrival expedition_next_arrival(struct expedition *expedition, double now)
{
    HOLDING(&expedition->lock);
    if (expedition->sync_folder && now >= expedition->next_sync) {
        scan(expedition, expedition->sync_folder);
        /* A large folder on a network is slow to list. */
        expedition->next_sync = now + GREATER(SYNC_INTERVAL, 100 * (clock_now() - now));
    }
    return expedition->arrivals.count ? expedition->arrivals.items[--expedition->arrivals.count]
                                      : (struct arrival){0};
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

static const struct corpus_entry *add_entry(struct expedition *expedition,
                                            struct corpus_entry *entry, const char *name,
                                            const struct hit *reached, size_t hit_count)
{
    HOLDING(&expedition->lock);
    struct queue *queue = &expedition->queue;
    for (const struct hit *reach = reached; reach < reached + hit_count; reach++)
        blocks_words(&reach->module->binary, reach->module->blocks.items[reach->block], learn_word,
                     &(struct learner){&queue->learned, &entry->clues});
    if (queue->corpus.entries.count && queue->corpus.bytes + entry->bytes.size > CORPUS_BYTES)
        return NULL;
    learn_name(expedition, name);
    const struct corpus_entry *added =
        corpus_add(&queue->corpus, entry, hit_count, expedition->dry_runs);
    expedition->dry_runs = 0;
    expedition->last_find = clock_now();
    return added;
}

bool expedition_keep(struct expedition *expedition, struct corpus_entry *entry,
                     const char *extension, const struct hit *reached, size_t hit_count,
                     struct error *error)
{
    AUTO_FREE char *name = input_folder_name(&entry->bytes, extension);
    const struct corpus_entry *added = add_entry(expedition, entry, name, reached, hit_count);
    buffer_free(&entry->bytes);
    if (!added)
        return true;
    if (expedition->sync_folder &&
        !input_folder_put(expedition->sync_folder, name, &added->bytes, error) &&
        !atomic_exchange(&expedition->sync_failed, true))
        notice("going on without sharing every find: %s", error->text);
    return input_folder_put(expedition->corpus_folder, name, &added->bytes, error);
}

void expedition_write(struct expedition *expedition, const char *part, struct database *database)
{
    HOLDING(&expedition->lock);
    for (enum stage stage = 0; stage < COUNT_OF(expedition->yields); stage++) {
        struct stage_stats *yield = &expedition->yields[stage];
        snprintf(yield->stage, sizeof yield->stage, "%s", stage_name(stage));
        yield->ratio = stage < STAGE_FLIPS ? 0 : exp2(STAGE_FLIPS - (int)stage);
        if (yield->runs)
            stage_stats_add(yield, part, database);
        *yield = (struct stage_stats){0};
    }
}
