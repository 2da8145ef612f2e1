/* Shares the workers' time among all the kinds of work. Any thread may use it.
 *
 * Each second of work earns each kind its share of a second, and doing it spends that. So no
 * kind can take more than its share for long, and none is starved by what it spent long ago. */
#pragma once

#include "base/lock.h"
#include "store/record.h"

enum work_kind {
    /* These three are done as they come. */
    WORK_MUTANTS,
    WORK_NEW_ENTRIES,
    WORK_NEW_FINDINGS,

    WORK_COUNTED,
    WORK_ENTRY_CHECKS,
    WORK_IMPORTS,
    WORK_SOLVING,
    WORK_ANALYSIS,
    WORK_HEAP_CHECKS,
    WORK_SANITIZERS,
    WORK_MEMCHECK,
    WORK_AUDITS,
    WORK_SECOND_TRIES,
    WORK_HANGS,
    WORK_MINIMIZING,
    WORK_POLISHING,
    WORK_CONFIRMING,
    WORK_KINDS
};

/* What a new bug is worth, an input that reaches new code being worth 1. */
#define BUG_REWARD 20

/* Ready when zeroed. */
struct scheduler {
    pthread_mutex_t lock;
    struct work_record {
        double seconds;                       /* in all */
        double recent_seconds, recent_reward; /* both fade */
        double balance;                       /* earned less spent */
        double asked;                         /* see scheduler_ask */
    } kinds[WORK_KINDS];
    double seconds;
};

/* The seconds that this kind may spend now. It is negative while that is overdrawn. */
double scheduler_credit(struct scheduler *scheduler, enum work_kind kind);
/* Asks for at least this share from now on, as far as the kind's greatest allows. */
void scheduler_ask(struct scheduler *scheduler, enum work_kind kind, double share);
void scheduler_spend(struct scheduler *scheduler, enum work_kind kind, double seconds);
void scheduler_reward(struct scheduler *scheduler, enum work_kind kind, double reward);

void scheduler_restore(struct scheduler *scheduler, const struct part *part);
/* Adds to the open transaction. */
void scheduler_save(struct scheduler *scheduler, const char *part, struct database *database);

/* What one worker is doing, and since when. */
struct timesheet {
    struct scheduler *scheduler;
    enum work_kind kind;
    double since;
};

/* Puts the time so far down to the kind that was being done, and returns that. */
enum work_kind timesheet_switch(struct timesheet *sheet, enum work_kind kind);

struct interlude {
    struct timesheet *sheet;
    enum work_kind before;
};

static inline void interlude_end(struct interlude *interlude)
{
    timesheet_switch(interlude->sheet, interlude->before);
}

/* The time to the end of the block goes to that kind. */
#define DOING(sheet, kind) \
    CLEANUP(interlude_end) \
    __attribute__((unused)) struct interlude interlude = {sheet, timesheet_switch(sheet, kind)}
