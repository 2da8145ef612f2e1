/* Analyses corpus entries, within a share of the time. */
#pragma once

#include "strategy/guided/guided.h"

/* Analyses the most promising entry, if that is due. */
bool taint_stage_run(struct batch *batch, struct error *error);
