#include "results/crash_table.h"

#include <stdlib.h>
#include <string.h>

/* Crashes at one place count as strays of a smashed stack up to this many, and one more for every
 * so many hits of that. A commoner one has a cause of its own. */
#define FREE_STRAYS 16
#define HITS_PER_STRAY 4

struct crash_record *crash_table_add(struct crash_table *table, const struct finding *finding)
{
    HOLDING(&table->lock);
    struct crash_record *record = *LIST_APPEND(&table->records) = memory_zeroed(1, sizeof *record);
    record->identity = finding->identity;
    if (!table->smash && !strcmp(finding->kind, "smashed-stack"))
        table->smash = record;
    table_keep(&table->by_id, table_key(record->identity.id), record);
    return record;
}

struct crash_record *crash_table_find(struct crash_table *table, const char *id)
{
    HOLDING(&table->lock);
    return table_find(&table->by_id, table_key(id));
}

void crash_table_alias(struct crash_table *table, const char *id, struct crash_record *record)
{
    HOLDING(&table->lock);
    if (!table_find(&table->by_id, table_key(id)))
        table_keep(&table->by_id, table_key(id), record);
}

struct crash_record *crash_table_find_smash(struct crash_table *table, uint64_t strays)
{
    HOLDING(&table->lock);
    return table->smash && strays < FREE_STRAYS + table->smash->hits / HITS_PER_STRAY ? table->smash
                                                                                      : NULL;
}

void crash_table_free(struct crash_table *table)
{
    LIST_EACH (record, &table->records)
        free(*record);
    free(table->records.items);
    table_free(&table->by_id);
}
