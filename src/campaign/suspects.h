/* Runs that the short limit stopped. Most are hangs already known, or merely slow, but a few are
 * slow crashes: so some get a second chance with the full limit, those at rare places first. */
#pragma once

#include "campaign/fuzzer.h"

/* Counts the mutant in the slot if its place is a confirmed hang, and else lets it wait there. */
void suspects_note(struct fuzzer *fuzzer, size_t slot, const struct identity *seen);
/* Gives one suspect its second chance, if the share of time for that allows. */
enum verdict suspects_retry(struct fuzzer *fuzzer, double now, struct error *error);
