/* What the workers share: which runs are taken and done, and how often each finding was hit. A
 * run and its hit reach the disk in one transaction, so a resumed campaign counts each once. */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "campaign/campaign.h"
#include "store/store.h"

/* It keeps its address as long as the stats is open. */
struct crash_record {
    struct identity identity;
    uint64_t hits, hits_on_disk;
};

/* What a worker has done since it last settled. */
struct work {
    struct range done;
    const struct judged_file *file; /* in triage, in place of `done` */
    LIST(struct crash_record *) hits;
};

struct unminimized {
    struct entry entry;
    double turn; /* the length of its latest turn, or 0 */
};

struct stats {
    pthread_mutex_t counting; /* guards what follows, and is held only briefly */
    struct part part;
    uint64_t next_run;
    struct moment noted; /* the latest in the timeline */
    struct table by_id;
    struct crash_record *smash; /* of the first smashed stack, if there is one */
    LIST(struct crash_record *) tallies;
    LIST(struct unminimized) unminimized;
    LIST(struct judged_file) judged; /* since the last commit */
    struct progress progress;

    pthread_mutex_t writing; /* guards the store; taken first */
    struct store *store;
    double origin; /* the clock's reading when the campaign's time was zero */
};

/* `blank` names the part and `budget` bounds it. The entries of this `build` that are still to
 * be minimized are taken out of the record. */
void stats_open(struct stats *stats, struct store *store, struct record *record, const char *build,
                const struct part *blank, const struct progress *budget, double started);
/* Goes on with another part, from where the record left it. All must be committed, and no worker
 * running. */
void stats_turn_to(struct stats *stats, const struct record *record, const struct part *blank,
                   const struct progress *budget);
void stats_close(struct stats *stats);

/* Up to `count` runs that nobody has done or taken. Empty once the budget is handed out. */
struct range stats_claim(struct stats *stats, uint64_t count);
/* Counts the work, and empties it. */
void stats_settle(struct stats *stats, struct work *work);
/* A resumed campaign takes a while to see again all that it had, so the count never falls. */
void stats_note_coverage(struct stats *stats, uint64_t covered);
struct progress stats_progress(struct stats *stats);
bool stats_finished(struct stats *stats);

struct crash_record *stats_find(struct stats *stats, const char *id);
/* From now on `id` counts as the tally's finding. */
void stats_alias(struct stats *stats, const char *id, struct crash_record *tally);
struct crash_record *stats_add(struct stats *stats, const struct finding *finding);
/* A smashed stack that has been hit often enough to explain this many stray crashes, or NULL. */
struct crash_record *stats_find_smash(struct stats *stats, uint64_t strays);

/* The queue of entries to minimize. Each call moves the entry. */
void stats_defer(struct stats *stats, struct entry *entry, double turn);
/* The one whose latest turn was shortest. Unless `again`, it must have had none. */
bool stats_take(struct stats *stats, bool again, struct entry *entry, double *turn);

/* The store is the caller's between these two. */
void stats_lock_store(struct stats *stats);
void stats_unlock_store(struct stats *stats);
/* Adds all that is settled to the store's open transaction, and commits that. */
bool stats_commit(struct stats *stats, struct error *error);
