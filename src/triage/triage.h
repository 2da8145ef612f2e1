/* Says which bug a run met, confirms it and makes its input small. One for each thread. */
#pragma once

#include "exec/target.h"
#include "triage/finding.h"

struct triage;
/* `options` gives the fast executor and the limits of an ordinary run. It is read at each use, and
 * must outlive the triage, as must the target and the program. */
struct triage *triage_open(struct target *target, const struct program *program,
                           const struct run_options *options);
void triage_close(struct triage *triage);

enum verdict {
    VERDICT_FINE,      /* nothing is wrong, or nothing that is the program's fault */
    VERDICT_FOUND,     /* the result is filled in */
    VERDICT_CANCELLED, /* see target_setup.stop */
    VERDICT_FAILED     /* the error is filled in */
};

/* Whether the verdict leaves nothing to go on with. */
static inline bool verdict_halts(enum verdict verdict)
{
    return verdict == VERDICT_CANCELLED || verdict == VERDICT_FAILED;
}

/* Judges the target's latest run, which was of `input`. For a place seen before this costs next to
 * nothing; for a new one it may run the input again. A run that a limit ended is only a suspect:
 * its identity names the place where it was stopped, and triage_confirm decides. */
enum verdict triage_identify(struct triage *triage, const struct input *input,
                             const struct run *run, struct identity *identity, struct error *error);

/* Runs the input in fresh processes and describes what it does there. `seen` is what
 * triage_identify said, or NULL for a file from elsewhere. The finding's identity may differ from
 * it: a suspected hang can prove to be a slow crash. Hangs get a much longer limit. */
enum verdict triage_confirm(struct triage *triage, const struct input *input,
                            const struct identity *seen, struct finding *finding,
                            struct error *error);

struct aim {
    const struct buffer *seed; /* or NULL */
    bool edited;               /* so its length does not tell whether the input is near the seed */
    double deadline;
    double least_limit; /* for one try, however soon the crash comes */
};

/* Moves the input toward the seed, to the bit, or else shrinks
 * it. The result always shows the same bug, and `finding` is brought up to date for it. When the
 * time is up the best so far is the result; `finished` tells which. */
enum verdict triage_minimize(struct triage *triage, const struct input *input,
                             const struct aim *aim, struct finding *finding, struct buffer *result,
                             bool *finished, struct error *error);
