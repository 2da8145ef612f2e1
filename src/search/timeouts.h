/* Runs that the short limit stopped. Most are hangs already known, or merely slow, but a few are
 * slow crashes or reach new code. So some get a second try with the full limit, those that were
 * stopped at rare places first. */
#pragma once

#include "search/findings/crashes.h"
#include "search/results/scheduler.h"

/* An input that waits for its second try. */
struct suspect {
    struct buffer bytes;
    const struct seed *seed;
    unsigned maker;        /* see struct chunk */
    bool may_confirm_hang; /* there is time for that, which takes seconds */
};

/* One worker's. Empty when zeroed. */
struct timeouts {
    struct table by_id;
    LIST(struct timeout_place *) places;
    size_t waiting, waiting_bytes, places_tried;
    uint64_t untried;  /* runs that were stopped and never had the full limit */
    double impatience; /* from 0 up: how much of the short limit is taken off */
    double cut_time;   /* of the runs that it stopped in this chunk */
};

/* Lets the input wait, unless another waits that was stopped at the same place. */
void timeouts_note(struct timeouts *timeouts, const struct testcase *testcase, unsigned maker,
                   const struct identity *place_id);
/* The short limit, made shorter still while the runs that it stops take much of the time. */
double timeouts_limit(const struct timeouts *timeouts, double limit);
/* Call it after each chunk, with the time that the chunk took. */
void timeouts_adapt(struct timeouts *timeouts, double seconds);
/* Hands over the suspect whose turn it is, if the share of time for second tries allows. */
bool timeouts_take(struct timeouts *timeouts, struct scheduler *scheduler, double left,
                   struct suspect *suspect);
void timeouts_free(struct timeouts *timeouts);
