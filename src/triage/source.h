/* Names, files and lines, from symbols and debug information. Nothing is fetched from a server. */
#pragma once

#include "triage/finding.h"
#include "triage/stack.h"

/* Adds the step to the finding's frames: once for each function inlined there, innermost first, and
 * once for the function that holds them. `sources` keeps the files open for next time. */
void source_add_frames(struct finding *finding, struct table *sources, const struct step *step);
void source_free_all(struct table *sources);
