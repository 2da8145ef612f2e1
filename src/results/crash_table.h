/* The findings that a campaign knows, by id. Any thread may use it. */
#pragma once

#include <stdatomic.h>

#include "base/lock.h"
#include "base/table.h"
#include "triage/finding.h"

/* It keeps its address as long as the table. */
struct crash_record {
    struct identity identity;
    atomic_uint_fast64_t hits; /* these two are kept by the statistics */
    uint64_t hits_on_disk;
};

/* Empty when zeroed. */
struct crash_table {
    pthread_mutex_t lock;
    struct table by_id;
    LIST(struct crash_record *) records;
    struct crash_record *smash; /* the first smashed stack, if there is one */
};

struct crash_record *crash_table_add(struct crash_table *table, const struct finding *finding);
struct crash_record *crash_table_find(struct crash_table *table, const char *id);
/* From now on `id` counts as the record's finding. */
void crash_table_alias(struct crash_table *table, const char *id, struct crash_record *record);
/* A smashed stack that has been hit often enough to explain this many stray crashes, or NULL. */
struct crash_record *crash_table_find_smash(struct crash_table *table, uint64_t strays);
void crash_table_free(struct crash_table *table);
