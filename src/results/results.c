#include "results/results.h"

#include <stdio.h>
#include <string.h>

void results_open(struct results *results, struct record *record)
{
    LIST_EACH (entry, &record->entries) {
        crash_table_add(&results->crashes, &entry->finding);
        if (!entry->minimized && !strcmp(entry->build, results->build))
            minimize_queue_add(&results->unminimized, entry, 0);
    }
}

void results_close(struct results *results)
{
    stats_free(&results->stats);
    crash_table_free(&results->crashes);
    minimize_queue_free(&results->unminimized);
}

bool results_commit(struct results *results, struct error *error)
{
    stats_write(&results->stats, &results->store->database);
    return store_commit(results->store, error);
}

/* Writes the smallest input so far, its report, and last its row, in a transaction left open. */
static bool write_entry(struct results *results, struct entry *entry, const struct buffer *input,
                        const struct buffer *seed, struct error *error)
{
    entry_measure(entry, input, seed);
    AUTO_BUFFER report = {0};
    results->listener->describe(&report, results->settings, entry);
    if (!store_save_file(results->store, entry, ENTRY_MINIMIZED, input, error) ||
        !store_save_file(results->store, entry, ENTRY_REPORT, &report, error))
        return false;
    store_begin(results->store);
    entry_write(entry, &results->store->database);
    return true;
}

/* A new build moves a bug and so changes its id. By its signature it keeps its old entry. */
static struct crash_record *find_carried(struct results *results, const struct finding *finding)
{
    LIST_EACH (old, &results->record->entries) {
        if (!finding->signature || !old->finding.signature ||
            strcmp(finding->signature, old->finding.signature) != 0 ||
            !strcmp(old->build, results->build))
            continue;
        struct crash_record *record = crash_table_find(&results->crashes, old->finding.identity.id);
        crash_table_alias(&results->crashes, finding->identity.id, record);
        return record;
    }
    return NULL;
}

struct crash_record *results_add(struct results *results, struct entry *entry,
                                 const struct buffer *input, const struct buffer *seed,
                                 struct work *work, bool *is_new, struct error *error)
{
    HOLDING(&results->store->writing);
    const struct identity identity = entry->finding.identity;
    struct crash_record *record = crash_table_find(&results->crashes, identity.id);
    record = record ? record : find_carried(results, &entry->finding);
    *is_new = !record;
    if (record)
        return record;

    snprintf(entry->build, sizeof entry->build, "%s", results->build);
    entry->found_after = stats_progress(&results->stats).seconds;
    /* Only crashes are minimized: each try at anything else would cost a whole limit. */
    entry->minimized = identity.class != FINDING_CRASH;
    if (!store_save_file(results->store, entry, ENTRY_ORIGINAL, input, error) ||
        !write_entry(results, entry, input, seed, error))
        return NULL;
    record = *LIST_APPEND(&work->hits) = crash_table_add(&results->crashes, &entry->finding);
    stats_note_finding(&results->stats, identity.class);
    stats_settle(&results->stats, work);
    if (!results_commit(results, error))
        return NULL;
    results->listener->announce(results->listener->context, entry);
    if (!entry->minimized)
        minimize_queue_add(&results->unminimized, entry, 0);
    return record;
}

bool results_update(struct results *results, struct entry *entry, const struct buffer *input,
                    const struct buffer *seed, struct error *error)
{
    HOLDING(&results->store->writing);
    return write_entry(results, entry, input, seed, error) && results_commit(results, error);
}
