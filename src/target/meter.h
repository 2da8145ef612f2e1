/* Measures the time and memory that a run's processes use. */
#pragma once

#include <sys/resource.h>

#include "target/tree.h"

struct meter {
    double cpu, asleep;
    size_t memory, peak_memory;
    double last_reading;
    pid_t suspect; /* the thread that most likely holds the run up */
    bool suspect_sleeps;
};

void meter_read(struct meter *meter, struct tree *tree, double now);
/* Counts what a process used between the last reading and its end. */
void meter_settle(struct meter *meter, const struct task *task, bool is_root,
                  const struct rusage *usage);
