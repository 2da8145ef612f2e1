/* A libFuzzer harness needs no options: what OSS-Fuzz keeps beside it is taken up. */
#pragma once

#include "cli/command.h"

/* Does nothing unless the command's program is a harness. */
bool harness_complete(const struct command *command, struct arguments *arguments,
                      struct error *error);
