/* Experiments on a program: which executor can be trusted with it, and whether it has a checksum.
 * Their runs count for nothing in the campaign. */
#pragma once

#include "campaign/runner.h"

/* Gives VERDICT_FOUND if the executor's outcome differs from one on which spawn agrees with itself.
 * An input that is slower than `seconds` under spawn is passed over. */
enum verdict probe_disagrees(struct runner *runner, const struct input *input,
                             enum executor executor, double seconds, struct error *error);

/* Sets runner->options.executor to the fastest, up to the one there, that can run the program and,
 * with `compare`, agrees with spawn. `why` gets the reason for the choice. */
enum verdict probe_executors(struct runner *runner, const struct input *seed, double seconds,
                             bool compare, struct buffer *why, struct error *error);

/* Warns if the program rejects nearly every single flip of a seed that ends with `status`. */
enum verdict probe_checksum(struct runner *runner, const struct input *seed, int status,
                            double seconds, struct error *error);

/* Measures one run of the seed on the runner's executor. */
enum verdict probe_cost(struct runner *runner, const struct input *seed, double *cost,
                        struct error *error);
