/* Follows the input through the pipe of "cat FILE | program", during a survey. */
#pragma once

#include "base/table.h"
#include "exec/process/calls.h"

/* Ready when zeroed. Free `written` afterwards. */
struct relay {
    struct table written; /* by a pipe's inode: how many bytes went into it */
    ino_t pipe;           /* that cat writes the input to, or 0 */
    bool has_arrived;
};

/* For the first call that reads the input. */
void relay_begin(struct relay *relay, const struct call *call);
/* For each call that has finished. Returns whether it is the first by which a program, other
 * than a common filter, takes the input from its standard input. */
bool relay_follow(struct relay *relay, const struct call *call);
/* Whether that program got the input, which has this size, and nothing else. */
bool relay_is_whole(const struct relay *relay, size_t size);
