/* What becomes of a run that went wrong: counted if known, else confirmed and saved. */
#pragma once

#include "campaign/workers.h"

struct testcase {
    struct input input;
    const struct seed *seed; /* or NULL */
    const char *source;      /* printable: where the input came from */
};

/* `seen` is what triage_identify said, or NULL. Gives VERDICT_FOUND if a hit was counted. The
 * worker's work must already include this run, for a new finding settles and commits it. */
enum verdict finds_count(struct worker *worker, const struct testcase *testcase,
                         const struct identity *seen, struct error *error);

/* Writes the smallest input so far, its report, and last its row. The store must be locked. */
bool finds_write(struct campaign *job, struct entry *entry, const struct buffer *input,
                 const struct seed *seed, struct error *error);
