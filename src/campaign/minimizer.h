/* Minimizes the crashes that a campaign has saved, and shares time among them. */
#pragma once

#include "campaign/workers.h"

/* Gives one waiting crash a turn, if the share of time allows. VERDICT_FINE means that none had. */
enum verdict minimizer_step(struct worker *worker, struct error *error);
/* Goes on until none waits, or the job's time is up. */
enum verdict minimizer_finish(struct worker *worker, struct error *error);
