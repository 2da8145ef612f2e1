/* Puts the heap checker into a traced process, before any of the program's code has run.
 *
 * A breakpoint stops a static program at its entry. Another stops the dynamic loader each time that
 * it has loaded libraries. A process that cannot be checked runs as it is. */
#pragma once

#include <sys/types.h>

#include "heap/modules.h"

/* For a process that has just begun a new executable. */
void heap_prepare(struct heap_checker *checker, pid_t pid);

enum heap_service {
    HEAP_NOT_OURS,
    HEAP_SERVED,      /* the thread can go on */
    HEAP_NEEDS_CHANGE /* it has loaded code to check, and was not to be changed */
};

/* For a thread stopped by SIGTRAP. See struct heap_setup for `watched`. */
enum heap_service heap_serve(struct heap_checker *checker, pid_t tid, uint64_t watched,
                             bool may_change);
/* Why the latest process of that executable went unchecked, or NULL. */
const char *heap_obstacle(struct heap_checker *checker, const char *executable);
