/* The counted copies in one fork server, and what they record of its runs. */
#pragma once

#include "counters/counters.h"
#include "process/x86_64.h"

/* There are none when zeroed. */
struct probes {
    struct counters *counters;
    struct counter_area *area;
    uint64_t address;                       /* of the area, in the process */
    size_t counter_count, comparison_count; /* in the copies that it has */
    unsigned edition;
    bool is_logging, is_dirty;
};

/* What a run was the first to do. */
struct progress_made {
    size_t edges, counts;
    LIST(uint32_t) closer; /* comparisons */
};

/* `at` is as for cpu_call. Returns whether any code is counted. Free them in any case. */
bool probes_install(struct probes *probes, struct counters *counters, pid_t server,
                    const cpu_registers *at);
void probes_free(struct probes *probes);

/* A run that `logs` records the sides of comparisons, and must be the only one of its batch. */
void probes_begin_batch(struct probes *probes, bool logs);
/* For the batch's last run, if that ended normally. Adds what is new in it, which from then on is
 * not, and returns whether there was any. */
bool probes_judge(struct probes *probes, struct progress_made *progress);
