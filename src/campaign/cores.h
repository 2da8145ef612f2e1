/* How many workers the machine has room for, and a core of its own for each. */
#pragma once

#include <sched.h>
#include <stddef.h>

/* By this process's affinity and its CPU quota. */
size_t cores_usable(void);
/* Watches the usable cores for a moment, and gives those that were mostly idle. */
cpu_set_t cores_idle(void);
/* Ties the calling thread to one of the cores that no other worker on the machine has claimed.
 * Returns the claim, a descriptor to close, or -1 if the thread is left free. */
int cores_pin(const cpu_set_t *idle);
