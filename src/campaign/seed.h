/* Makes each seed ready when it is first needed: checks it, measures it and analyses it. */
#pragma once

#include "campaign/state.h"

/* The seed of mutant `index`, a bad one giving way to the next. NULL if it is not ready yet. */
const struct seed *prepare_peek(struct campaign *job, const struct plan *plan, uint64_t index);
/* Works or waits until prepare_peek has an answer. Gives VERDICT_FINE, or halts. */
enum verdict prepare_seed(struct campaign *job, const struct plan *plan, struct runner *runner,
                          uint64_t index, struct error *error);

/* Analyses a seed, stores its mean dependence and tells the user. That is 0 after a failure. */
enum verdict prepare_analyse(struct campaign *job, struct seed *seed, struct measurement *result,
                             struct error *error);
/* Whether analyses have failed so often that no more are tried. */
bool prepare_is_hopeless(const struct campaign *job);

/* Marks the seed as bad, and says why. */
void prepare_skip(struct campaign *job, struct seed *seed, const struct error *reason);
/* Raises the job's limits to suit a seed that ran so. */
void prepare_limits(struct campaign *job, const struct outcome *seed_run);
