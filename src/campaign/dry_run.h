/* Proof that a run tests something: the program reads its input, and a seed runs cleanly. These
 * give VERDICT_FINE if so, and VERDICT_FOUND, with the reason in the error, if not. */
#pragma once

#include "campaign/runner.h"
#include "exec/survey.h"

/* The limits for a first run: the user's, or else generous ones. */
struct run_options check_limits(const struct settings *given);

/* Surveys the program, which no target may be using. */
enum verdict check_reading(struct program *program, const struct input *input,
                           const struct run_options *limits, const atomic_bool *stop,
                           struct survey *survey, struct error *error);
/* Runs the seed in a fresh process. */
enum verdict check_seed(struct runner *runner, const struct input *seed, const char *name,
                        const struct settings *given, struct outcome *outcome, struct error *error);
/* What confinement denied in the survey is a fault if the run failed, and else gets a warning. */
enum verdict check_denials(const struct program *program, const struct survey *survey, bool failed,
                           struct error *error);
/* Adds the last lines that the program printed, if any. */
void check_add_output(struct error *error, const void *output, size_t size);
