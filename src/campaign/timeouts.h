/* Runs that the short limit stopped. Most are hangs already known, or merely slow, but a few are
 * slow crashes: so some get a second chance with the full limit, those at rare places first. */
#pragma once

#include "campaign/loop.h"

/* Counts the mutant in the slot if its place is a confirmed hang, and else lets it wait there. */
void suspects_note(struct fuzzer *fuzzer, size_t slot, const struct identity *seen);
/* The short limit, made shorter still while the runs that it stops take much of the time. */
double suspects_limit(const struct fuzzer *fuzzer, double limit);
/* Call it after each step, with the time that the step took. */
void suspects_adapt(struct fuzzer *fuzzer, double seconds);
/* Gives one suspect its second chance, if the share of time for that allows. */
enum verdict suspects_retry(struct fuzzer *fuzzer, double now, struct error *error);
