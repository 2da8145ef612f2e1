/* How a campaign's workers share their time, and when they must stop. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "search/results/scheduler.h"

/* After --time, for finds that are being confirmed or minimized. */
#define CLOSING_TIME 1.0
/* A campaign that has run mutants and found nothing has only the last inputs to see to. */
#define QUIET_CLOSING_TIME 0.4
/* Finishing each defect's input may take this share of --time instead, up to this long. */
#define CLOSING_SHARE 0.05
#define LONGEST_CLOSING_TIME 30.0

struct budget {
    bool exact;          /* it counts runs: each gets the full limit, and every find is confirmed */
    atomic_bool closing; /* the time is up: start no more runs */
    _Atomic double soft_end; /* when all but the defects' inputs must be left as they are */
    _Atomic double hard_end; /* when `stop` is set, whatever the workers are doing */
    atomic_bool stop;        /* cancels the runs in progress */
    struct scheduler scheduler;
};
