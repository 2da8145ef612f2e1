/* What the workers share: which runs are taken and done, and how often each finding was hit. A
 * run and its hit reach the disk in one transaction, so a resumed campaign counts each once. */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "campaign/campaign.h"
#include "store/store.h"

/* It keeps its address as long as the ledger is open. */
struct tally {
    struct identity identity;
    uint64_t hits, hits_on_disk;
};

/* What a worker has done since it last settled. */
struct work {
    struct range done;
    const struct judged_file *file; /* in triage, in place of `done` */
    LIST(struct tally *) hits;
};

struct unminimized {
    struct entry entry;
    double turn; /* the length of its latest turn, or 0 */
};

struct ledger {
    pthread_mutex_t counting; /* guards what follows, and is held only briefly */
    struct part part;
    uint64_t next_run;
    struct moment noted; /* the latest in the timeline */
    struct table by_id;
    struct tally *smash; /* of the first smashed stack, if there is one */
    LIST(struct tally *) tallies;
    LIST(struct unminimized) unminimized;
    LIST(struct judged_file) judged; /* since the last commit */
    struct progress progress;

    pthread_mutex_t writing; /* guards the store; taken first */
    struct store *store;
    double origin; /* the clock's reading when the campaign's time was zero */
};

/* `blank` names the part and `budget` bounds it. The entries of this `build` that are still to
 * be minimized are taken out of the record. */
void ledger_open(struct ledger *ledger, struct store *store, struct record *record,
                 const char *build, const struct part *blank, const struct progress *budget,
                 double started);
/* Goes on with another part, from where the record left it. All must be committed, and no worker
 * running. */
void ledger_turn_to(struct ledger *ledger, const struct record *record, const struct part *blank,
                    const struct progress *budget);
void ledger_close(struct ledger *ledger);

/* Up to `count` runs that nobody has done or taken. Empty once the budget is handed out. */
struct range ledger_claim(struct ledger *ledger, uint64_t count);
/* Counts the work, and empties it. */
void ledger_settle(struct ledger *ledger, struct work *work);
/* A resumed campaign takes a while to see again all that it had, so the count never falls. */
void ledger_note_coverage(struct ledger *ledger, uint64_t covered);
struct progress ledger_progress(struct ledger *ledger);
bool ledger_finished(struct ledger *ledger);

struct tally *ledger_find(struct ledger *ledger, const char *id);
/* From now on `id` counts as the tally's finding. */
void ledger_alias(struct ledger *ledger, const char *id, struct tally *tally);
struct tally *ledger_add(struct ledger *ledger, const struct finding *finding);
/* A smashed stack that has been hit often enough to explain this many stray crashes, or NULL. */
struct tally *ledger_find_smash(struct ledger *ledger, uint64_t strays);

/* The queue of entries to minimize. Each call moves the entry. */
void ledger_defer(struct ledger *ledger, struct entry *entry, double turn);
/* The one whose latest turn was shortest. Unless `again`, it must have had none. */
bool ledger_take(struct ledger *ledger, bool again, struct entry *entry, double *turn);

/* The store is the caller's between these two. */
void ledger_lock_store(struct ledger *ledger);
void ledger_unlock_store(struct ledger *ledger);
/* Adds all that is settled to the store's open transaction, and commits that. */
bool ledger_commit(struct ledger *ledger, struct error *error);
