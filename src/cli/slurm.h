/* fuzz --slurm. */
#pragma once

#include "cli/command.h"

/* Whether any of the Slurm options was given. */
bool slurm_wanted(const struct arguments *arguments);
enum status slurm_run(const char *subcommand, struct arguments *arguments, struct error *error);
/* For batch. With --wait, it returns when the jobs have ended. */
bool slurm_run_table(struct arguments *arguments, struct error *error);
