#include "search/timeouts.h"

#include <math.h>
#include <stdlib.h>

/* While the runs that the short limit stops take more than this share of the time, it shrinks by up
 * to this much, over about this long. */
#define CUT_SHARE 0.1
#define MOST_IMPATIENCE 0.7
#define IMPATIENCE_TIME 0.3
/* A place that has never had a second try may overdraw the time for those, and for confirming
 * hangs, by this share of the time that is left, and at most by this much. */
#define ADVANCE_SHARE 0.05
#define LONGEST_ADVANCE 2.0
#define FREE_SUSPECT_PLACES 4         /* tried in any campaign, however short or busy the machine */
#define SUSPECT_BYTES (32 * MEGABYTE) /* of inputs that wait, in one worker */

struct timeout_place {
    struct suspect suspect; /* has no seed unless one waits */
    unsigned tries;
};

void timeouts_note(struct timeouts *timeouts, const struct testcase *testcase, unsigned maker,
                   const struct identity *place_id)
{
    struct timeout_place *place = table_find(&timeouts->by_id, table_key(place_id->id));
    if (!place) {
        place = *LIST_APPEND(&timeouts->places) = memory_zeroed(1, sizeof *place);
        table_keep(&timeouts->by_id, table_key(place_id->id), place);
    }
    const struct input *input = &testcase->input;
    timeouts->untried++;
    log_fallback("short-limit", 0, "a slow run was stopped early to save time.");
    if (place->suspect.seed ||
        (timeouts->waiting && timeouts->waiting_bytes + input->size > SUSPECT_BYTES))
        return;
    place->suspect.seed = testcase->seed;
    place->suspect.maker = maker;
    buffer_assign(&place->suspect.bytes, input->data, input->size);
    timeouts->waiting++;
    timeouts->waiting_bytes += input->size;
}

double timeouts_limit(const struct timeouts *timeouts, double limit)
{
    return limit * (1 - timeouts->impatience);
}

void timeouts_adapt(struct timeouts *timeouts, double seconds)
{
    double excess = timeouts->cut_time - seconds * CUT_SHARE;
    timeouts->impatience =
        fmin(fmax(timeouts->impatience + excess / IMPATIENCE_TIME, 0), MOST_IMPATIENCE);
    timeouts->cut_time = 0;
}

static struct timeout_place *least_tried(const struct timeouts *timeouts)
{
    struct timeout_place *best = NULL;
    LIST_EACH (place, &timeouts->places)
        if ((*place)->suspect.seed && (!best || (*place)->tries < best->tries))
            best = *place;
    return best;
}

bool timeouts_take(struct timeouts *timeouts, struct scheduler *scheduler, double left,
                   struct suspect *suspect)
{
    double advance = fmin(left * ADVANCE_SHARE, LONGEST_ADVANCE);
    double credit = scheduler_credit(scheduler, WORK_SECOND_TRIES);
    if (timeouts->places_tried >= FREE_SUSPECT_PLACES && credit < -advance)
        return false;
    struct timeout_place *place = least_tried(timeouts);
    if (!place || (place->tries && credit < 0))
        return false;
    *suspect = place->suspect;
    /* Confirming hangs has its own share, so as not to starve slow crashes. */
    suspect->may_confirm_hang = scheduler_credit(scheduler, WORK_HANGS) >= -advance;
    place->suspect = (struct suspect){0};
    timeouts->places_tried += !place->tries++;
    timeouts->waiting--;
    timeouts->waiting_bytes -= suspect->bytes.size;
    return true;
}

void timeouts_free(struct timeouts *timeouts)
{
    LIST_EACH (place, &timeouts->places) {
        buffer_free(&(*place)->suspect.bytes);
        free(*place);
    }
    free(timeouts->places.items);
    table_free(&timeouts->by_id);
}
