/* Shares a worker's time among the saved crashes that wait to be minimized. */
#pragma once

#include "fuzz/fuzzer.h"

/* Ready when `fuzzer` is set and the rest is zero. */
struct minimizer {
    struct fuzzer *fuzzer;
    double spent;
};

/* Gives one waiting crash a turn, if the share of time allows. */
bool minimizer_step(struct minimizer *minimizer, struct error *error);
/* Goes on until none waits, or the campaign's time is up. */
bool minimizer_finish(struct minimizer *minimizer, struct error *error);
