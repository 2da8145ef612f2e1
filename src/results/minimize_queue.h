/* The saved crashes that wait to be minimized. Any thread may use it. */
#pragma once

#include "base/lock.h"
#include "store/entry.h"

struct unminimized {
    struct entry entry;
    double turn; /* the length of its latest turn, or 0 */
};

/* Empty when zeroed. */
struct minimize_queue {
    pthread_mutex_t lock;
    LIST(struct unminimized) waiting;
};

/* These two move the entry. */
void minimize_queue_add(struct minimize_queue *queue, struct entry *entry, double turn);
/* The one whose latest turn was shortest. Unless `again`, it must have had none. */
bool minimize_queue_take(struct minimize_queue *queue, bool again, struct entry *entry,
                         double *turn);
void minimize_queue_free(struct minimize_queue *queue);
