/* The user's command that repairs a mutant, such as by computing its checksum anew. */
#pragma once

#include "campaign/runner.h"

/* A command that makes the repair in the input file, whichever way the user's own works. */
void fixup_command(struct words *command, const char *script);

/* Gives VERDICT_FOUND with the repaired input, or VERDICT_FINE if the command failed on it. */
enum verdict fixup_repair(struct runner *runner, const struct input *input, struct buffer *repaired,
                          struct error *error);

/* Moves `input` toward a seed of its length, repairing each try, while it shows the same bug. */
enum verdict fixup_minimize(struct runner *runner, const struct input *seed,
                            const struct identity *bug, double seconds, struct buffer *input,
                            struct error *error);
