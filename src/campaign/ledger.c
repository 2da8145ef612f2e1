#include "campaign/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/lock.h"
#include "campaign/tunables.h"

#define COUNTING(ledger) HOLDING(&(ledger)->counting)

static void count_hits(struct ledger *ledger, struct tally *tally, uint64_t hits)
{
    tally->hits += hits;
    if (tally->identity.class == FINDING_CRASH)
        ledger->progress.crashes += hits;
}

static void resume_part(struct ledger *ledger, const struct record *record)
{
    const struct part *stored = record_find_part(record, ledger->part.key);
    if (!stored)
        return;
    ledger->part.runs = stored->runs;
    ledger->noted.covered = ledger->part.covered = stored->covered;
    ledger->progress.last_find = stored->seconds;
    ledger->origin -= stored->seconds;
    LIST_EACH (range, &stored->done)
        ranges_add(&ledger->part.done, *range);
    LIST_EACH (count, &stored->hits) {
        struct tally *tally = ledger_find(ledger, count->id);
        if (tally) {
            count_hits(ledger, tally, count->hits);
            tally->hits_on_disk = tally->hits;
        }
    }
}

void ledger_open(struct ledger *ledger, struct store *store, struct record *record,
                 const char *build, const struct part *blank, const struct progress *budget,
                 double started)
{
    *ledger = (struct ledger){.counting = PTHREAD_MUTEX_INITIALIZER,
                              .writing = PTHREAD_MUTEX_INITIALIZER,
                              .part = *blank,
                              .progress = *budget,
                              .store = store,
                              .origin = started};
    LIST_EACH (entry, &record->entries) {
        ledger_add(ledger, &entry->finding);
        if (!entry->minimized && !strcmp(entry->build, build))
            ledger_defer(ledger, entry, 0);
    }
    resume_part(ledger, record);
}

void ledger_turn_to(struct ledger *ledger, const struct record *record, const struct part *blank,
                    const struct progress *budget)
{
    part_free(&ledger->part);
    ledger->part = *blank;
    ledger->next_run = 0;
    ledger->origin = clock_now();
    ledger->progress.run_budget = budget->run_budget;
    ledger->progress.time_budget = budget->time_budget;
    ledger->progress.crashes = 0;
    LIST_EACH (tally, &ledger->tallies)
        (*tally)->hits = (*tally)->hits_on_disk = 0;
    resume_part(ledger, record);
}

void ledger_close(struct ledger *ledger)
{
    LIST_EACH (tally, &ledger->tallies)
        free(*tally);
    LIST_EACH (waiting, &ledger->unminimized)
        entry_free(&waiting->entry);
    LIST_EACH (file, &ledger->judged)
        free(file->name);
    free(ledger->tallies.items);
    free(ledger->unminimized.items);
    free(ledger->judged.items);
    table_free(&ledger->by_id);
    part_free(&ledger->part);
}

struct range ledger_claim(struct ledger *ledger, uint64_t count)
{
    COUNTING(ledger);
    struct range gap = ranges_gap(&ledger->part.done, ledger->next_run);
    gap.end = LESSER(gap.end, gap.first + count);
    gap.end = GREATER(gap.first, LESSER(gap.end, ledger->progress.run_budget));
    ledger->next_run = gap.end;
    return gap;
}

void ledger_settle(struct ledger *ledger, struct work *work)
{
    COUNTING(ledger);
    ranges_add(&ledger->part.done, work->done);
    ledger->part.runs += work->done.end - work->done.first;
    work->done.first = work->done.end;
    if (work->file) {
        struct judged_file *file = LIST_APPEND(&ledger->judged);
        *file = *work->file;
        file->name = text_copy(file->name);
        ledger->part.runs++;
        work->file = NULL;
    }
    LIST_EACH (tally, &work->hits)
        count_hits(ledger, *tally, 1);
    work->hits.count = 0;
}

void ledger_note_coverage(struct ledger *ledger, uint64_t covered)
{
    COUNTING(ledger);
    double seconds = clock_now() - ledger->origin;
    if (covered > ledger->part.covered)
        ledger->progress.last_find = seconds;
    if (covered > ledger->noted.covered && seconds > ledger->noted.seconds * TIMELINE_GROWTH)
        *LIST_APPEND(&ledger->part.timeline) = ledger->noted = (struct moment){seconds, covered};
    ledger->progress.covered = ledger->part.covered = GREATER(ledger->part.covered, covered);
}

struct progress ledger_progress(struct ledger *ledger)
{
    COUNTING(ledger);
    ledger->progress.runs = ledger->part.runs;
    ledger->progress.seconds = clock_now() - ledger->origin;
    return ledger->progress;
}

bool ledger_finished(struct ledger *ledger)
{
    struct progress now = ledger_progress(ledger);
    return now.runs >= now.run_budget || (now.runs && now.seconds >= now.time_budget);
}

struct tally *ledger_find(struct ledger *ledger, const char *id)
{
    COUNTING(ledger);
    return table_find(&ledger->by_id, table_key(id));
}

void ledger_alias(struct ledger *ledger, const char *id, struct tally *tally)
{
    COUNTING(ledger);
    if (!table_find(&ledger->by_id, table_key(id)))
        table_keep(&ledger->by_id, table_key(id), tally);
}

struct tally *ledger_find_smash(struct ledger *ledger, uint64_t strays)
{
    COUNTING(ledger);
    return ledger->smash && strays < FREE_STRAYS + ledger->smash->hits / HITS_PER_STRAY
               ? ledger->smash
               : NULL;
}

struct tally *ledger_add(struct ledger *ledger, const struct finding *finding)
{
    COUNTING(ledger);
    const struct identity *identity = &finding->identity;
    struct tally *tally = memory_zeroed(1, sizeof *tally);
    tally->identity = *identity;
    *LIST_APPEND(&ledger->tallies) = tally;
    if (!ledger->smash && !strcmp(finding->kind, "smashed-stack"))
        ledger->smash = tally;
    table_keep(&ledger->by_id, table_key(identity->id), tally);
    ledger->progress.findings[identity->class]++;
    ledger->progress.last_find = clock_now() - ledger->origin;
    return tally;
}

void ledger_defer(struct ledger *ledger, struct entry *entry, double turn)
{
    COUNTING(ledger);
    *LIST_APPEND(&ledger->unminimized) = (struct unminimized){*entry, turn};
    *entry = (struct entry){0};
}

bool ledger_take(struct ledger *ledger, bool again, struct entry *entry, double *turn)
{
    COUNTING(ledger);
    struct unminimized *next = NULL;
    LIST_EACH (waiting, &ledger->unminimized)
        if (!next || waiting->turn <= next->turn)
            next = waiting;
    if (!next || (next->turn > 0 && !again))
        return false;
    *entry = next->entry;
    *turn = next->turn;
    *next = ledger->unminimized.items[--ledger->unminimized.count];
    return true;
}

void ledger_lock_store(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->writing);
}

void ledger_unlock_store(struct ledger *ledger)
{
    pthread_mutex_unlock(&ledger->writing);
}

/* The rows only reach SQLite's cache here, so the workers do not wait for the disk. */
static void write_counts(struct ledger *ledger, bool finished)
{
    COUNTING(ledger);
    struct part *part = &ledger->part;
    part->seconds = clock_now() - ledger->origin;
    part->finished = finished;
    part->hits.count = 0;
    LIST_EACH (tally, &ledger->tallies) {
        if ((*tally)->hits == (*tally)->hits_on_disk)
            continue;
        struct hit_count *count = LIST_APPEND(&part->hits);
        memcpy(count->id, (*tally)->identity.id, sizeof count->id);
        count->hits = (*tally)->hits_on_disk = (*tally)->hits;
    }
    part_write(part, &ledger->store->database);
    part->timeline.count = 0;
    LIST_EACH (file, &ledger->judged) {
        judged_file_write(file, &ledger->store->database);
        free(file->name);
    }
    ledger->judged.count = 0;
}

bool ledger_commit(struct ledger *ledger, struct error *error)
{
    write_counts(ledger, ledger_finished(ledger));
    return store_commit(ledger->store, error);
}
