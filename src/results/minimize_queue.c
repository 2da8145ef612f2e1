#include "results/minimize_queue.h"

#include <stdlib.h>

void minimize_queue_add(struct minimize_queue *queue, struct entry *entry, double turn)
{
    HOLDING(&queue->lock);
    *LIST_APPEND(&queue->waiting) = (struct unminimized){*entry, turn};
    *entry = (struct entry){0};
}

bool minimize_queue_take(struct minimize_queue *queue, bool again, struct entry *entry,
                         double *turn)
{
    HOLDING(&queue->lock);
    struct unminimized *next = NULL;
    LIST_EACH (waiting, &queue->waiting)
        if (!next || waiting->turn <= next->turn)
            next = waiting;
    if (!next || (next->turn > 0 && !again))
        return false;
    *entry = next->entry;
    *turn = next->turn;
    *next = queue->waiting.items[--queue->waiting.count];
    return true;
}

void minimize_queue_free(struct minimize_queue *queue)
{
    LIST_EACH (waiting, &queue->waiting)
        entry_free(&waiting->entry);
    free(queue->waiting.items);
}
