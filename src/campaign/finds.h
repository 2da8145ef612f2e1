/* What becomes of a run that went wrong: counted if known, else confirmed, saved and minimized. */
#pragma once

#include "campaign/crew.h"

struct specimen {
    struct input input;
    const struct seed *seed; /* or NULL */
    const char *source;      /* printable: where the input came from */
};

/* `seen` is what triage_identify said, or NULL. Gives VERDICT_FOUND if a hit was counted. The
 * worker's work must already include this run, for a new finding settles and commits it. */
enum verdict finds_count(struct worker *worker, const struct specimen *specimen,
                         const struct identity *seen, struct error *error);

/* Minimizes one waiting entry. Gives VERDICT_FINE if there was none. */
enum verdict finds_minimize_next(struct worker *worker, struct error *error);
/* Minimizes all that are waiting. */
enum verdict finds_minimize_all(struct worker *worker, struct error *error);
