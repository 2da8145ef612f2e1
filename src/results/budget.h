/* When a campaign's workers must stop. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* After --time, for finds that are being confirmed or minimized. */
#define CLOSING_TIME 1.0

struct budget {
    bool exact;          /* it counts runs: each gets the full limit, and every find is confirmed */
    atomic_bool closing; /* the time is up: start no more runs */
    double hard_end;     /* when `stop` is set, whatever the workers are doing */
    atomic_bool stop;    /* cancels the runs in progress */
};
