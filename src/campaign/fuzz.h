/* What a sweep has in common with a fuzzing campaign. */
#pragma once

#include "campaign/job.h"

/* job->seeds and job->plan.strategy must be set. The ledger is left for the caller to open. */
bool fuzz_open(struct job *job, double analysis_time, struct error *error);
