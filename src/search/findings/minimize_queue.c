#include "search/findings/minimize_queue.h"

#include <stdlib.h>

/* What outlasts this many seconds seldom ends soon, and could take a third of a short campaign. */
#define LONG_TURN 4.0

void minimize_queue_add(struct minimize_queue *queue, struct waiting_entry *waiting)
{
    HOLDING(&queue->lock);
    *LIST_APPEND(&queue->waiting) = *waiting;
    waiting->entry = (struct entry){0};
}

static enum chore chore_of(const struct waiting_entry *waiting)
{
    const struct entry *entry = &waiting->entry;
    bool is_lead = waiting->record->is_lead;
    if (waiting->needs_review)
        return CHORE_REVIEW;
    if (waiting->is_given_up)
        return 0;
    if (entry->finding.identity.class == FINDING_HANG)
        return entry->minimized ? 0 : CHORE_HANG;
    /* Each try under Memcheck takes half a second, so that waits for spare time. */
    if (entry->checker == CHECKER_MEMCHECK)
        return entry->minimized ? 0 : CHORE_POLISH;
    if (is_lead && entry->shortening != SHORTEST_FINAL)
        return waiting->turn < LONG_TURN ? CHORE_LEAD : CHORE_STUBBORN;
    if (is_lead && entry->checker == CHECKER_HEAP && !entry->follows_read &&
        entry->memcheck == MEMCHECK_UNTRIED && !kind_is_of_variable(finding_kind(&entry->finding)))
        return CHORE_MEMCHECK;
    return entry->minimized                      ? 0
           : *entry->cause && waiting->turn == 0 ? CHORE_FIRST_TURN
                                                 : CHORE_POLISH;
}

enum chore minimize_queue_take(struct minimize_queue *queue, unsigned allowed,
                               struct waiting_entry *taken)
{
    HOLDING(&queue->lock);
    struct waiting_entry *next = NULL;
    enum chore most = 0;
    LIST_EACH (waiting, &queue->waiting) {
        enum chore chore = chore_of(waiting) & allowed;
        if (chore > most || (next && chore == most && waiting->turn <= next->turn)) {
            next = waiting;
            most = chore;
        }
    }
    if (next) {
        *taken = *next;
        *next = queue->waiting.items[--queue->waiting.count];
    }
    return most;
}

bool minimize_queue_has_work(struct minimize_queue *queue)
{
    HOLDING(&queue->lock);
    LIST_EACH (waiting, &queue->waiting)
        if (chore_of(waiting))
            return true;
    return false;
}

void minimize_queue_free(struct minimize_queue *queue)
{
    LIST_EACH (waiting, &queue->waiting)
        entry_free(&waiting->entry);
    free(queue->waiting.items);
}
