/* What a finding depends on besides its input: the program's version, and its environment. */
#pragma once

#include "sandbox/program.h"
#include "store/settings.h"

/* Fills in the settings' package, build id, producer and environment. The program is surveyed. */
void provenance_note(struct settings *settings, const struct program *program);
/* Whether both are known to come from compilers, or options, that differ. */
bool provenance_is_recompiled(const struct settings *old, const struct settings *new);
/* Sets the stored variables that are not set now. Adds a sentence for each that differed. Call it
 * before any thread starts. */
void provenance_restore(const struct settings *settings, struct words *differences);
/* Adds a sentence for each variable that matters to the program now, and was not set then. */
void provenance_compare(const struct settings *settings, const struct program *program,
                        struct words *differences);
