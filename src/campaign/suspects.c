#include "campaign/suspects.h"

#include <math.h>

#include "base/clock.h"
#include "campaign/prepare.h"

void suspects_note(struct fuzzer *fuzzer, size_t slot, const struct identity *seen)
{
    struct worker *worker = fuzzer->worker;
    struct place *place = worker_place(worker, seen);
    if (place->tally) {
        *LIST_APPEND(&worker->work.hits) = place->tally;
        return;
    }
    /* A mutant can be made again from its number, so nothing else need be kept. */
    fuzzer->waiting += !place->waiting;
    place->waiting = true;
    place->waiting_index = fuzzer->slots[slot].index;
    worker->job->cut_short++;
}

static struct place *least_tried(const struct worker *worker)
{
    struct place *best = NULL;
    LIST_EACH (place, &worker->places)
        if ((*place)->waiting && (!best || (*place)->chances < best->chances))
            best = *place;
    return best;
}

static enum verdict run_in_full(struct fuzzer *fuzzer, uint64_t index, struct outcome *outcome,
                                struct error *error)
{
    struct runner *runner = &fuzzer->worker->runner;
    enum verdict verdict =
        fuzzer_make(fuzzer, 0, prepare_peek(fuzzer->worker->job, index), index, error);
    if (verdict != VERDICT_FINE)
        return verdict;
    return runner_try(runner, fuzzer->inputs, runner->options.executor, runner->options.seconds,
                      outcome, error);
}

enum verdict suspects_retry(struct fuzzer *fuzzer, double now, struct error *error)
{
    struct worker *worker = fuzzer->worker;
    double elapsed = now - worker->started, left = worker->job->hard_end - now;
    /* A short campaign may spend its whole share on new places as soon as they turn up. */
    double horizon = elapsed + fmin(left, SUSPECT_ADVANCE);
    bool early = fuzzer->places_tried < FREE_SUSPECT_PLACES;
    if (!fuzzer->waiting || (!early && fuzzer->suspect_time > horizon * NEW_SUSPECT_SHARE))
        return VERDICT_FINE;
    struct place *place = least_tried(worker);
    if (place->chances && fuzzer->suspect_time > elapsed * OLD_SUSPECT_SHARE)
        return VERDICT_FINE;
    place->waiting = false;
    fuzzer->places_tried += !place->chances++;
    fuzzer->waiting--;

    struct outcome outcome = {0};
    double start = clock_now();
    enum verdict verdict = run_in_full(fuzzer, place->waiting_index, &outcome, error);
    double end = clock_now();
    fuzzer->suspect_time += end - start;
    /* Confirming a hang takes seconds. It has its own share, so as not to starve slow crashes. */
    bool dear = outcome.found && outcome.identity.class == FINDING_HANG &&
                !worker_place(worker, &outcome.identity)->tally;
    if (dear && fuzzer->confirming_time > horizon * HANG_SHARE)
        return VERDICT_FINE;
    worker->job->cut_short--;
    if (outcome.found)
        verdict = fuzzer_count(fuzzer, 0, &outcome.identity, error);
    if (dear)
        fuzzer->confirming_time += clock_now() - end;
    return verdict;
}
