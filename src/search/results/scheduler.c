#include "search/results/scheduler.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

/* Yields fade over a third of the campaign so far, but at least this long. */
#define LEAST_MEMORY 5.0
/* A kind that finds nothing keeps this much of its weight. */
#define YIELD_FLOOR 0.15

/* A kind with a weight competes with the mutants: while both find equally much, it gets that many
 * times their time. So that luck does not decide, each is first credited with a `prior` reward. */
static const struct policy {
    const char *name;
    double least, greatest;     /* shares of the time */
    double advance, most_saved; /* seconds */
    double weight, prior;
} policies[WORK_KINDS] = {
    [WORK_MUTANTS] = {"mutants", .greatest = 1},
    [WORK_NEW_ENTRIES] = {"new-entries", .greatest = 1},
    [WORK_NEW_FINDINGS] = {"new-findings", .greatest = 1},
    [WORK_COUNTED] = {"counted-mutants", 0, 0.86, .most_saved = 1},
    [WORK_ENTRY_CHECKS] = {"entry-checks", 0.15, 0.15, 0.5, .most_saved = 5},
    [WORK_IMPORTS] = {"imports", 0.5, 0.5, 1, .most_saved = 1},
    [WORK_SOLVING] = {"solving", 0.01, 0.25, 0, 0.2, 0.08, 4},
    [WORK_ANALYSIS] = {"analysis", 0.04, 0.7, 0, 2, 0.35, 4},
    /* The heap checker sees fewer kinds of error than a sanitizer. Both earn only by bugs. */
    [WORK_HEAP_CHECKS] = {"heap-checks", 0.03, 0.8, 0, 0.2, 0.25, 4 * BUG_REWARD},
    [WORK_SANITIZERS] = {"sanitizers", 0.05, 0.8, 0, 0.2, 0.5, 4 * BUG_REWARD},
    [WORK_MEMCHECK] = {"memcheck", 0.015, 0.4, .most_saved = 60},
    [WORK_AUDITS] = {"audits", 0.005, 0.1, .most_saved = 0.1},
    [WORK_SECOND_TRIES] = {"second-tries", 0.03, 0.03, .most_saved = 3},
    [WORK_HANGS] = {"hangs", 0.05, 0.05, .most_saved = 10},
    /* Each defect's own input comes first. The inputs of its other bugs get spare time. */
    [WORK_MINIMIZING] = {"minimizing", 0.32, 0.32, 1, .most_saved = 30},
    [WORK_POLISHING] = {"polishing", 0.03, 0.03, 0.5, .most_saved = 20},
    [WORK_CONFIRMING] = {"confirming", 0.03, 0.03, 1, .most_saved = 10},
};

/* Its share is of the time that it and the mutants have between them. */
static bool competes(enum work_kind kind)
{
    return policies[kind].weight > 0 || kind == WORK_COUNTED;
}

static double share_of(const struct scheduler *scheduler, enum work_kind kind)
{
    const struct policy *policy = &policies[kind];
    const struct work_record *own = &scheduler->kinds[kind];
    double share = own->asked;
    if (policy->weight > 0) {
        const struct work_record *plain = &scheduler->kinds[WORK_MUTANTS];
        const struct work_record *counted = &scheduler->kinds[WORK_COUNTED];
        double seconds = plain->recent_seconds + counted->recent_seconds;
        double reward = plain->recent_reward + counted->recent_reward;
        double usual =
            (reward + own->recent_reward + 1e-3) / (seconds + own->recent_seconds + 1e-3);
        double prior = policy->prior;
        double ours = (own->recent_reward + prior) / (own->recent_seconds * usual + prior);
        double theirs = (reward + prior) / (seconds * usual + prior);
        double odds =
            policy->weight * (YIELD_FLOOR + ours * ours) / (YIELD_FLOOR + theirs * theirs);
        share = fmax(share, odds / (1 + odds));
    }
    return fmin(fmax(share, policy->least), policy->greatest);
}

double scheduler_credit(struct scheduler *scheduler, enum work_kind kind)
{
    HOLDING(&scheduler->lock);
    return scheduler->kinds[kind].balance + policies[kind].advance;
}

void scheduler_ask(struct scheduler *scheduler, enum work_kind kind, double share)
{
    HOLDING(&scheduler->lock);
    scheduler->kinds[kind].asked = share;
}

void scheduler_spend(struct scheduler *scheduler, enum work_kind kind, double seconds)
{
    HOLDING(&scheduler->lock);
    scheduler->seconds += seconds;
    double fading = exp(-seconds / fmax(LEAST_MEMORY, scheduler->seconds / 3));
    scheduler->kinds[kind].balance -= seconds;
    for (enum work_kind each = 0; each < WORK_KINDS; each++) {
        struct work_record *record = &scheduler->kinds[each];
        if (!competes(each) || each == kind || kind == WORK_MUTANTS || kind == WORK_COUNTED)
            record->balance = fmin(record->balance + share_of(scheduler, each) * seconds,
                                   policies[each].most_saved);
        record->recent_seconds *= fading;
        record->recent_reward *= fading;
    }
    scheduler->kinds[kind].seconds += seconds;
    scheduler->kinds[kind].recent_seconds += seconds;
}

void scheduler_reward(struct scheduler *scheduler, enum work_kind kind, double reward)
{
    HOLDING(&scheduler->lock);
    scheduler->kinds[kind].recent_reward += reward;
}

void scheduler_restore(struct scheduler *scheduler, const struct part *part)
{
    HOLDING(&scheduler->lock);
    for (enum work_kind kind = 0; kind < WORK_KINDS; kind++) {
        struct time_use use = part_time_use(part, policies[kind].name);
        scheduler->kinds[kind] = (struct work_record){use.seconds, use.recent_seconds,
                                                      .recent_reward = use.recent_reward};
        scheduler->seconds += use.seconds;
    }
}

void scheduler_save(struct scheduler *scheduler, const char *part, struct database *database)
{
    HOLDING(&scheduler->lock);
    for (enum work_kind kind = 0; kind < WORK_KINDS; kind++) {
        const struct work_record *record = &scheduler->kinds[kind];
        struct time_use use = {"", record->seconds, record->recent_seconds, record->recent_reward};
        snprintf(use.name, sizeof use.name, "%s", policies[kind].name);
        time_use_write(&use, part, database);
    }
}

enum work_kind timesheet_switch(struct timesheet *sheet, enum work_kind kind)
{
    enum work_kind before = sheet->kind;
    double now = clock_now();
    scheduler_spend(sheet->scheduler, before, now - sheet->since);
    *sheet = (struct timesheet){sheet->scheduler, kind, now};
    return before;
}
