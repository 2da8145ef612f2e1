/* How inputs get into the corpus: seeds, files of earlier runs and other shards, and mutants. */
#pragma once

#include "campaign/workers.h"

/* What runs are to be covered with, or NULL. */
struct coverage *intake_coverage(struct campaign *job);
/* Tries one waiting seed or file. Gives VERDICT_FINE if there was none. If the caller is `starving`
 * it waits a little for other workers, and fails if no seed is fit to use. */
enum verdict intake_next(struct worker *worker, bool starving, struct error *error);
/* Trims, measures and keeps a mutant whose run reached new code. */
enum verdict intake_admit(struct worker *worker, const struct guided_batch *batch,
                          const struct input *input, const struct run *run, struct error *error);
