/* Slurm's own commands. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Runs sbatch with these arguments. */
bool slurm_client_submit(const struct words *arguments, uint64_t *job, struct error *error);
/* Lists the user's jobs that are pending or running, an array under its own number. */
bool slurm_client_queue(struct words *jobs, struct error *error);
bool slurm_client_cancel(uint64_t job, struct error *error);
