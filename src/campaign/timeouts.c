#include "campaign/timeouts.h"

#include <math.h>

#include "base/clock.h"
#include "campaign/crashes.h"

void suspects_note(struct fuzzer *fuzzer, size_t slot, const struct identity *seen)
{
    struct worker *worker = fuzzer->worker;
    struct sighting *place = worker_place(worker, seen);
    if (place->tally) {
        *LIST_APPEND(&worker->work.hits) = place->tally;
        return;
    }
    const struct input *input = &fuzzer->inputs[slot];
    worker->job->cut_short++;
    if (place->waiting_seed ||
        (fuzzer->waiting && fuzzer->waiting_bytes + input->size > SUSPECT_BYTES))
        return;
    place->waiting_seed = fuzzer->slots[slot].seed;
    buffer_assign(&place->waiting_input, input->data, input->size);
    fuzzer->waiting++;
    fuzzer->waiting_bytes += input->size;
}

double suspects_limit(const struct fuzzer *fuzzer, double limit)
{
    return limit * (1 - fuzzer->impatience);
}

void suspects_adapt(struct fuzzer *fuzzer, double seconds)
{
    double excess = fuzzer->cut_time - seconds * CUT_SHARE;
    fuzzer->impatience =
        fmin(fmax(fuzzer->impatience + excess / IMPATIENCE_TIME, 0), MOST_IMPATIENCE);
    fuzzer->cut_time = 0;
}

static struct sighting *least_tried(const struct worker *worker)
{
    struct sighting *best = NULL;
    LIST_EACH (place, &worker->places)
        if ((*place)->waiting_seed && (!best || (*place)->chances < best->chances))
            best = *place;
    return best;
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
    struct sighting *place = least_tried(worker);
    if (place->chances && fuzzer->suspect_time > elapsed * OLD_SUSPECT_SHARE)
        return VERDICT_FINE;
    AUTO_BUFFER bytes = place->waiting_input;
    const struct seed *seed = place->waiting_seed;
    struct testcase testcase = {
        {bytes.data, bytes.size, .extension = seed->record.extension}, seed, seed->record.name};
    place->waiting_input = (struct buffer){0};
    place->waiting_seed = NULL;
    fuzzer->places_tried += !place->chances++;
    fuzzer->waiting--;
    fuzzer->waiting_bytes -= bytes.size;

    struct runner *runner = &worker->runner;
    struct outcome outcome = {0};
    double start = clock_now();
    enum verdict verdict = runner_try(runner, &testcase.input, runner->options.executor,
                                      runner->options.seconds, &outcome, error);
    double end = clock_now();
    fuzzer->suspect_time += end - start;
    /* Confirming a hang takes seconds. It has its own share, so as not to starve slow crashes. */
    bool dear = outcome.found && outcome.identity.class == FINDING_HANG &&
                !worker_place(worker, &outcome.identity)->tally;
    if (dear && fuzzer->confirming_time > horizon * HANG_SHARE)
        return VERDICT_FINE;
    worker->job->cut_short--;
    if (outcome.found)
        verdict = finds_count(worker, &testcase, &outcome.identity, error);
    if (dear)
        fuzzer->confirming_time += clock_now() - end;
    return verdict;
}
