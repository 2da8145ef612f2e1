#include "campaign/stats.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/lock.h"
#include "campaign/tunables.h"

#define COUNTING(stats) HOLDING(&(stats)->counting)

static void count_hits(struct stats *stats, struct crash_record *tally, uint64_t hits)
{
    tally->hits += hits;
    if (tally->identity.class == FINDING_CRASH)
        stats->progress.crashes += hits;
}

static void resume_part(struct stats *stats, const struct record *record)
{
    const struct part *stored = record_find_part(record, stats->part.key);
    if (!stored)
        return;
    stats->part.runs = stored->runs;
    stats->noted.covered = stats->part.covered = stored->covered;
    stats->progress.last_find = stored->seconds;
    stats->origin -= stored->seconds;
    LIST_EACH (range, &stored->done)
        ranges_add(&stats->part.done, *range);
    LIST_EACH (count, &stored->hits) {
        struct crash_record *tally = stats_find(stats, count->id);
        if (tally) {
            count_hits(stats, tally, count->hits);
            tally->hits_on_disk = tally->hits;
        }
    }
}

void stats_open(struct stats *stats, struct store *store, struct record *record, const char *build,
                const struct part *blank, const struct progress *budget, double started)
{
    *stats = (struct stats){.counting = PTHREAD_MUTEX_INITIALIZER,
                            .writing = PTHREAD_MUTEX_INITIALIZER,
                            .part = *blank,
                            .progress = *budget,
                            .store = store,
                            .origin = started};
    LIST_EACH (entry, &record->entries) {
        stats_add(stats, &entry->finding);
        if (!entry->minimized && !strcmp(entry->build, build))
            stats_defer(stats, entry, 0);
    }
    resume_part(stats, record);
}

void stats_turn_to(struct stats *stats, const struct record *record, const struct part *blank,
                   const struct progress *budget)
{
    part_free(&stats->part);
    stats->part = *blank;
    stats->next_run = 0;
    stats->origin = clock_now();
    stats->progress.run_budget = budget->run_budget;
    stats->progress.time_budget = budget->time_budget;
    stats->progress.crashes = 0;
    LIST_EACH (tally, &stats->tallies)
        (*tally)->hits = (*tally)->hits_on_disk = 0;
    resume_part(stats, record);
}

void stats_close(struct stats *stats)
{
    LIST_EACH (tally, &stats->tallies)
        free(*tally);
    LIST_EACH (waiting, &stats->unminimized)
        entry_free(&waiting->entry);
    LIST_EACH (file, &stats->judged)
        free(file->name);
    free(stats->tallies.items);
    free(stats->unminimized.items);
    free(stats->judged.items);
    table_free(&stats->by_id);
    part_free(&stats->part);
}

struct range stats_claim(struct stats *stats, uint64_t count)
{
    COUNTING(stats);
    struct range gap = ranges_gap(&stats->part.done, stats->next_run);
    gap.end = LESSER(gap.end, gap.first + count);
    gap.end = GREATER(gap.first, LESSER(gap.end, stats->progress.run_budget));
    stats->next_run = gap.end;
    return gap;
}

void stats_settle(struct stats *stats, struct work *work)
{
    COUNTING(stats);
    ranges_add(&stats->part.done, work->done);
    stats->part.runs += work->done.end - work->done.first;
    work->done.first = work->done.end;
    if (work->file) {
        struct judged_file *file = LIST_APPEND(&stats->judged);
        *file = *work->file;
        file->name = text_copy(file->name);
        stats->part.runs++;
        work->file = NULL;
    }
    LIST_EACH (tally, &work->hits)
        count_hits(stats, *tally, 1);
    work->hits.count = 0;
}

void stats_note_coverage(struct stats *stats, uint64_t covered)
{
    COUNTING(stats);
    double seconds = clock_now() - stats->origin;
    if (covered > stats->part.covered)
        stats->progress.last_find = seconds;
    if (covered > stats->noted.covered && seconds > stats->noted.seconds * TIMELINE_GROWTH)
        *LIST_APPEND(&stats->part.timeline) = stats->noted = (struct moment){seconds, covered};
    stats->progress.covered = stats->part.covered = GREATER(stats->part.covered, covered);
}

struct progress stats_progress(struct stats *stats)
{
    COUNTING(stats);
    stats->progress.runs = stats->part.runs;
    stats->progress.seconds = clock_now() - stats->origin;
    return stats->progress;
}

bool stats_finished(struct stats *stats)
{
    struct progress now = stats_progress(stats);
    return now.runs >= now.run_budget || (now.runs && now.seconds >= now.time_budget);
}

struct crash_record *stats_find(struct stats *stats, const char *id)
{
    COUNTING(stats);
    return table_find(&stats->by_id, table_key(id));
}

void stats_alias(struct stats *stats, const char *id, struct crash_record *tally)
{
    COUNTING(stats);
    if (!table_find(&stats->by_id, table_key(id)))
        table_keep(&stats->by_id, table_key(id), tally);
}

struct crash_record *stats_find_smash(struct stats *stats, uint64_t strays)
{
    COUNTING(stats);
    return stats->smash && strays < FREE_STRAYS + stats->smash->hits / HITS_PER_STRAY ? stats->smash
                                                                                      : NULL;
}

struct crash_record *stats_add(struct stats *stats, const struct finding *finding)
{
    COUNTING(stats);
    const struct identity *identity = &finding->identity;
    struct crash_record *tally = memory_zeroed(1, sizeof *tally);
    tally->identity = *identity;
    *LIST_APPEND(&stats->tallies) = tally;
    if (!stats->smash && !strcmp(finding->kind, "smashed-stack"))
        stats->smash = tally;
    table_keep(&stats->by_id, table_key(identity->id), tally);
    stats->progress.findings[identity->class]++;
    stats->progress.last_find = clock_now() - stats->origin;
    return tally;
}

void stats_defer(struct stats *stats, struct entry *entry, double turn)
{
    COUNTING(stats);
    *LIST_APPEND(&stats->unminimized) = (struct unminimized){*entry, turn};
    *entry = (struct entry){0};
}

bool stats_take(struct stats *stats, bool again, struct entry *entry, double *turn)
{
    COUNTING(stats);
    struct unminimized *next = NULL;
    LIST_EACH (waiting, &stats->unminimized)
        if (!next || waiting->turn <= next->turn)
            next = waiting;
    if (!next || (next->turn > 0 && !again))
        return false;
    *entry = next->entry;
    *turn = next->turn;
    *next = stats->unminimized.items[--stats->unminimized.count];
    return true;
}

void stats_lock_store(struct stats *stats)
{
    pthread_mutex_lock(&stats->writing);
}

void stats_unlock_store(struct stats *stats)
{
    pthread_mutex_unlock(&stats->writing);
}

/* The rows only reach SQLite's cache here, so the workers do not wait for the disk. */
static void write_counts(struct stats *stats, bool finished)
{
    COUNTING(stats);
    struct part *part = &stats->part;
    part->seconds = clock_now() - stats->origin;
    part->finished = finished;
    part->hits.count = 0;
    LIST_EACH (tally, &stats->tallies) {
        if ((*tally)->hits == (*tally)->hits_on_disk)
            continue;
        struct hit_count *count = LIST_APPEND(&part->hits);
        memcpy(count->id, (*tally)->identity.id, sizeof count->id);
        count->hits = (*tally)->hits_on_disk = (*tally)->hits;
    }
    part_write(part, &stats->store->database);
    part->timeline.count = 0;
    LIST_EACH (file, &stats->judged) {
        judged_file_write(file, &stats->store->database);
        free(file->name);
    }
    stats->judged.count = 0;
}

bool stats_commit(struct stats *stats, struct error *error)
{
    write_counts(stats, stats_finished(stats));
    return store_commit(stats->store, error);
}
