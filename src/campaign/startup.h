/* The start-up check: it proves that the job can work, chooses the executor and sets the limits. */
#pragma once

#include "campaign/state.h"

/* Uses the first seed that runs cleanly. With no seeds it makes do with `sample`, which may crash.
 * Gives VERDICT_FINE, or halts. */
enum verdict startup_check(struct campaign *job, const struct input *sample, struct error *error);
