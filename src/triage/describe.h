/* Turns a diagnosis into a finding for people to read. */
#pragma once

#include "triage/diagnosis.h"

/* Sets every field but the counts of runs. */
void describe_finding(struct finding *finding, struct table *images, struct table *sources,
                      const struct diagnosis *diagnosis, const struct buffer *output);
