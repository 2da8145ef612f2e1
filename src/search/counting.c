#include "search/counting.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "search/records.h"

/* Counted runs get as much time as plain ones when new blocks come this many seconds and runs
 * apart, and at most this many times as much. Behind a check that only they skip, they get more. */
#define EVEN_GAP 0.5
#define EVEN_RUNS 200
#define MOST_WEIGHT 2.0
#define SKIPPING_WEIGHT 6.0
#define GAP_MEMORY 8
/* While bugs keep turning up, speed pays more. This many in about this long halve that time. */
#define HALVING_BUGS 4.0
#define BUG_MEMORY 20.0
/* The probes make a run this much slower, at worst. */
#define COUNTED_SLOWNESS 2.0
/* The copy is given up if it ends otherwise than the program on this many entries, and on most. */
#define MOST_DIFFERENCES 8
/* For one input's sums, and for each of those. */
#define REPAIR_RUNS 64
#define REPAIR_PLACES 6

bool counting_is_on(const struct counting *counting)
{
    const struct counters *counters = counting->state->counters;
    return counters && !counters->is_given_up;
}

bool counting_skips_checks(const struct counting *counting)
{
    return counting_is_on(counting) && counting->state->counters->forced;
}

bool counting_is_due(const struct counting *counting, struct scheduler *scheduler)
{
    return counting_is_on(counting) && counting->agreed &&
           scheduler_credit(scheduler, WORK_COUNTED) > 0;
}

void counting_learn(struct counting *counting, struct scheduler *scheduler, double seconds,
                    uint64_t runs, bool has_found, uint64_t bugs)
{
    double now = clock_now(), since = counting->last_find > 0 ? now - counting->last_find : 0;
    if (has_found || counting->last_find == 0) {
        counting->gap += (since - counting->gap) / GAP_MEMORY;
        counting->last_find = now;
    }
    counting->recent_bugs = counting->recent_bugs * exp(-seconds / BUG_MEMORY) + (double)bugs;
    double even_gap = fmax(EVEN_GAP, EVEN_RUNS * seconds / (double)GREATER(runs, 1));
    double weight = counting_skips_checks(counting)
                        ? SKIPPING_WEIGHT
                        : fmin(fmax(counting->gap, since) / even_gap, MOST_WEIGHT) /
                              (1 + counting->recent_bugs / HALVING_BUGS);
    scheduler_ask(scheduler, WORK_COUNTED, weight / (1 + weight));
}

size_t counting_run(struct counting *counting, const struct input *seed, const struct input *inputs,
                    size_t count, double seconds, enum recording recording, struct run *runs,
                    struct error *error)
{
    if (!counting->target)
        counting->target = target_open(
            &(struct target_setup){counting->plain->profile->program, .stop = counting->stop});
    struct run_options options = counting->plain->options;
    options.executor = counting->plain->executor;
    options.seconds = fmin(options.seconds, seconds * COUNTED_SLOWNESS);
    options.recording = recording;
    options.counters = counting->state->counters;
    size_t ran = shortcut_run_chunk(counting->shortcut, counting->target, seed, inputs, count,
                                    &options, runs, error);
    return ran && runs[ran - 1].end == RUN_CANCELLED ? error_cancel(error) : ran;
}

static void note_agreement(struct counting *counting, const struct run *run, int status)
{
    bool is_copied = run->probes && run->probes->counter_count > 1;
    bool agrees = is_copied && run->end == RUN_EXITED && (status < 0 || run->status == status);
    ++*(agrees ? &counting->agreed : &counting->differed);
    bool is_hopeless =
        !is_copied || (counting->differed >= MOST_DIFFERENCES &&
                       counting->differed > counting->agreed && !counting_skips_checks(counting));
    if (is_hopeless && !atomic_exchange(&counting->state->counters->is_given_up, true))
        log_fallback("no-counters", 0, "going on with breakpoints only, as %s.",
                     is_copied
                         ? "an instrumented copy of the code does not behave as the program does"
                         : "none of the program's code can be copied to count in");
}

bool counting_observe(struct counting *counting, const struct input *seed,
                      const struct input *input, int status, struct features *features,
                      struct operands *operands, struct error *error)
{
    struct run run;
    if (!counting_run(counting, seed, input, 1, INFINITY, RECORD_SIDES, &run, error))
        return false;
    note_agreement(counting, &run, status);
    if (run.end == RUN_EXITED && run.probes) {
        probes_list_features(run.probes, features);
        const struct buffer file = {(uint8_t *)input->data, .size = input->size};
        records_list_operands(run.probes, input->contents ? &input->contents->bytes : &file,
                              operands);
    }
    return true;
}

struct inquiry {
    struct counting *counting;
    struct contents *contents;
    struct buffer *file;
    const char *extension;
    double seconds;
    unsigned runs;
    struct failed_checks failures; /* of the latest run */
};

static bool ask(struct inquiry *inquiry, struct error *error)
{
    struct counting *counting = inquiry->counting;
    packer_make(&counting->packer, inquiry->contents, inquiry->file);
    struct input input = {inquiry->file->data, inquiry->file->size,
                          .extension = inquiry->extension};
    struct run run;
    inquiry->runs++;
    inquiry->failures.count = 0;
    if (!counting_run(counting, NULL, &input, 1, inquiry->seconds, RECORD_SIDES, &run, error))
        return false;
    if (run.probes)
        records_list_failures(run.probes, &inquiry->failures);
    return true;
}

static size_t count_alike(const struct inquiry *inquiry, const struct failed_check *check,
                          size_t side)
{
    size_t count = 0;
    LIST_EACH (other, &inquiry->failures)
        count += other->comparison == check->comparison &&
                 !memcmp(&other->sides[side], &check->sides[side], sizeof *check->sides);
    return count;
}

/* Either side may be the stored one. It is sought ever further from where the analysis saw it. */
static bool mend_first(struct inquiry *inquiry, bool *mended, struct error *error)
{
    struct failed_check check = *inquiry->failures.items;
    struct buffer *bytes = &inquiry->contents->bytes;
    size_t alike[] = {count_alike(inquiry, &check, 0), count_alike(inquiry, &check, 1)};
    size_t size = check.sides[0].size == check.sides[1].size ? check.sides[0].size : 0;
    size_t usual = LESSER(check.field.offset, bytes->size), tries = 0;
    *mended = false;
    for (size_t step = 0; size && step <= 4 * bytes->size && tries < REPAIR_PLACES; step++) {
        size_t side = step % 2, offset = step & 2 ? usual - 1 - step / 4 : usual + step / 4;
        if (offset >= bytes->size || size > bytes->size - offset ||
            memcmp(bytes->data + offset, check.sides[side].bytes, size) != 0)
            continue;
        tries++;
        memcpy(bytes->data + offset, check.sides[!side].bytes, size);
        if (!ask(inquiry, error))
            return false;
        *mended = count_alike(inquiry, &check, side) < alike[side];
        if (*mended)
            break;
        memcpy(bytes->data + offset, check.sides[side].bytes, size);
    }
    counters_note_repair(inquiry->counting->state->counters, check.comparison, *mended);
    return true;
}

bool counting_repair(struct counting *counting, struct contents *contents, const char *extension,
                     double seconds, struct buffer *file, bool *changed, struct error *error)
{
    struct inquiry inquiry = {counting, contents, file, extension, .seconds = seconds};
    bool done = ask(&inquiry, error), mended = true;
    *changed = false;
    while (done && mended && inquiry.failures.count && inquiry.runs < REPAIR_RUNS) {
        done = mend_first(&inquiry, &mended, error);
        *changed |= mended;
    }
    if (!mended)
        packer_make(&counting->packer, contents, file);
    free(inquiry.failures.items);
    return done;
}

void counting_free(struct counting *counting)
{
    target_close(counting->target);
    packer_free(&counting->packer);
}
