/* What a sweep has in common with a fuzzing campaign. */
#pragma once

#include "campaign/state.h"

/* job->seeds and job->plan.strategy must be set. The stats is left for the caller to open. */
bool fuzz_open(struct campaign *job, double analysis_time, struct error *error);
