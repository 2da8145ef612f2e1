/* Diagnoses an error that a checker found: the heap checker by its stop, others by their reports.
 */
#pragma once

#include "triage/diagnosis.h"

void objection_diagnose(struct diagnosis *diagnosis, struct table *images, const struct run *run,
                        bool whole);
/* Takes the stacks from the diagnosis's message. `stop` is any of the process that printed it. */
void objection_locate_report(struct diagnosis *diagnosis, struct table *images,
                             const struct stop *stop);
