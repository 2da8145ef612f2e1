/* Tries an input in fresh processes, plainly and under each checker, to see what it does now. */
#pragma once

#include "search/findings/checkers.h"
#include "search/findings/crash_table.h"

struct retest {
    /* The least hopeful last. */
    enum retest_result {
        RETEST_CLEAN,
        RETEST_OTHER,     /* its error is gone, and it goes on to another defect that is known */
        RETEST_UNCHECKED, /* its error did not show, but that does not prove a fix */
        RETEST_DIFFERENT, /* it goes wrong in a way that is not known */
        RETEST_SAME
    } result;
    struct finding now; /* has no kind if nothing went wrong */
    const struct profile *shown_by;
    char *doubt; /* with RETEST_UNCHECKED, the reason */
};

#define AUTO_RETEST CLEANUP(retest_free) struct retest

/* For a saved finding, whose `record` is in the table. */
bool retest_entry(struct runners *runners, struct crash_table *table, struct crash_record *record,
                  const struct entry *entry, const struct input *input, struct retest *retest,
                  struct error *error);
/* For any other input. It gives the first error, so the strictest checker goes first. Each runs it
 * just once, on its fast executor, unless something goes wrong. */
bool retest_input(struct runners *runners, const struct input *input, struct retest *retest,
                  struct error *error);
/* Says whether Memcheck objects to the input. `report` may be NULL; else it takes Memcheck's. */
bool retest_with_memcheck(struct runners *runners, const struct input *input,
                          enum memcheck_result *result, char **report, struct error *error);
void retest_free(struct retest *retest);
/* If the input's first error is a bad read, gives the bad write or free that follows, if any. */
bool retest_past_read(struct runners *runners, const struct input *input, const struct entry *first,
                      struct retest *retest, struct error *error);
