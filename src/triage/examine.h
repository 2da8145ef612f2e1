/* The state behind triage.h, and running an input to diagnose it. */
#pragma once

#include "triage/diagnosis.h"
#include "triage/triage.h"

struct triage {
    struct target *target;
    const struct program *program;
    const struct run_options *options;
    struct table images, sources;
    struct table memo;       /* identities, by the key of a diagnosis that had a need */
    struct diagnosis latest; /* of the last run that triage_identify judged */
    enum executor latest_executor;
};

/* Options for a fresh process with the long limit. */
struct run_options examine_options(const struct triage *triage, bool plain);
bool examine_run(struct triage *triage, const struct input *input,
                 const struct run_options *options, struct run *run, struct error *error);
/* Runs the input in a fresh process, and diagnoses it in full. The diagnosis has an empty id if
 * nothing went wrong. */
bool examine(struct triage *triage, const struct input *input, const struct run_options *options,
             struct diagnosis *diagnosis, struct buffer *output, struct error *error);
