#include "fuzz/counting.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/table.h"

/* Counted runs get as much time as plain ones when new blocks or bugs come this many seconds apart,
 * and at most this many times as much. Behind a check that only they skip, they get more. */
#define EVEN_GAP 0.5
#define MOST_STANDING 2.0
#define SKIPPING_STANDING 6.0
#define GAP_MEMORY 8
/* The probes make a run this much slower, at worst. */
#define COUNTED_SLOWNESS 2.0
/* The copy is given up if it ends otherwise than the program on this many entries, and on most. */
#define MOST_DIFFERENCES 8
/* An entry keeps this many of its comparisons. */
#define KEPT_OPERANDS 128
/* For one input's sums, and for each of those. */
#define REPAIR_RUNS 64
#define REPAIR_PLACES 6

bool counting_is_on(const struct counting *counting)
{
    const struct counters *counters = counting->state->counters;
    return counters && !counters->is_given_up && counting->plain->executor != EXECUTOR_SPAWN;
}

bool counting_skips_checks(const struct counting *counting)
{
    return counting_is_on(counting) && counting->state->counters->forced;
}

bool counting_is_due(const struct counting *counting)
{
    return counting_is_on(counting) && counting->agreed && counting->credit > 0;
}

void counting_learn(struct counting *counting, bool was_counted, double seconds, bool has_found)
{
    double now = clock_now(), since = counting->last_find > 0 ? now - counting->last_find : 0;
    if (has_found || counting->last_find == 0) {
        counting->gap += (since - counting->gap) / GAP_MEMORY;
        counting->last_find = now;
    }
    double standing = counting_skips_checks(counting)
                          ? SKIPPING_STANDING
                          : fmin(fmax(counting->gap, since) / EVEN_GAP, MOST_STANDING);
    counting->credit = fmin(counting->credit + (was_counted ? -1 : standing) * seconds, 1);
}

static size_t run_copy(struct counting *counting, const struct input *inputs, size_t count,
                       double seconds, bool logs, struct run *runs, struct error *error)
{
    if (!counting->target)
        counting->target = target_open(
            &(struct target_setup){counting->plain->profile->program, .stop = counting->stop});
    struct run_options options = counting->plain->options;
    options.executor = counting->plain->executor;
    options.seconds = fmin(options.seconds, seconds * COUNTED_SLOWNESS);
    options.logs = logs;
    feedback_counters.observe(counting->state, &options);
    size_t ran = target_run_batch(counting->target, inputs, count, &options, runs, error);
    return ran && runs[ran - 1].end == RUN_CANCELLED ? error_cancel(error) : ran;
}

size_t counting_run(struct counting *counting, const struct input *inputs, size_t count,
                    double seconds, struct run *runs, struct error *error)
{
    return run_copy(counting, inputs, count, seconds, false, runs, error);
}

static struct operand_pair pair_of(struct compared_record record)
{
    uint8_t size = (uint8_t)(1 << record.tag % 4);
    uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    return (struct operand_pair){{record.sides[0] & mask, record.sides[1] & mask}, size};
}

static void add_pair(struct operand_pairs *pairs, struct table *known,
                     struct compared_record record)
{
    const uint64_t lowest_pointer = 1ULL << 46;
    struct operand_pair pair = pair_of(record);
    uint64_t key = pair.sides[0] * 0x9e3779b97f4a7c15 + pair.sides[1];
    bool are_pointers = pair.sides[0] / lowest_pointer == 1 && pair.sides[1] / lowest_pointer == 1;
    if (pairs->count == KEPT_OPERANDS || are_pointers || table_get(known, key, NULL))
        return;
    table_put(known, key, 0);
    *LIST_APPEND(pairs) = pair;
}

/* Those that it has brought closer come first, then the last that the run made, since one of those
 * may have ended it, and then a sample of the rest. */
static void list_operands(const struct counter_area *area, const struct progress_made *progress,
                          struct operand_pairs *pairs)
{
    AUTO_TABLE known = {0};
    AUTO_TABLE closer = {0};
    size_t count = LESSER(area->record_count, LOGGED_RECORDS), recent = area->recent_count;
    LIST_EACH (comparison, &progress->closer)
        table_put(&closer, *comparison, 0);
    for (size_t i = count; i-- && pairs->count < KEPT_OPERANDS / 2;)
        if (table_get(&closer, area->records[i].tag / 4, NULL))
            add_pair(pairs, &known, area->records[i]);
    for (size_t i = 1; i <= LESSER(recent, RECENT_RECORDS); i++)
        add_pair(pairs, &known, area->records[LOGGED_RECORDS + (recent - i) % RECENT_RECORDS]);
    struct rng rng = rng_stream(count, recent);
    for (size_t i = 0; i < LESSER(count, 2 * (size_t)KEPT_OPERANDS); i++)
        add_pair(pairs, &known,
                 area->records[count > 2 * (size_t)KEPT_OPERANDS ? rng_below(&rng, count)
                                                                 : count - 1 - i]);
}

static void note_agreement(struct counting *counting, const struct run *run, int status)
{
    bool agrees = run->probes && run->end == RUN_EXITED && (status < 0 || run->status == status);
    ++*(agrees ? &counting->agreed : &counting->differed);
    bool is_hopeless = run->executor == EXECUTOR_SPAWN ||
                       (counting->differed >= MOST_DIFFERENCES &&
                        counting->differed > counting->agreed && !counting_skips_checks(counting));
    if (is_hopeless && !atomic_exchange(&counting->state->counters->is_given_up, true))
        log_fallback("no-counters", 0, "going on with breakpoints only, as %s.",
                     run->probes ? "a counted copy of the code does not behave as the program does"
                                 : "none of the program's code can be copied to count in");
}

bool counting_observe(struct counting *counting, const struct input *input, int status,
                      struct novelty *novelty, struct operand_pairs *operands, struct error *error)
{
    struct run run;
    if (!run_copy(counting, input, 1, INFINITY, true, &run, error))
        return false;
    note_agreement(counting, &run, status);
    if (run.end == RUN_EXITED && run.probes) {
        feedback_counters.judge(counting->state, &run, novelty);
        list_operands(run.probes->area, &novelty->progress, operands);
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
    LIST(struct compared_record) wrong; /* the checks that the latest run would have failed */
};

static bool ask(struct inquiry *inquiry, struct error *error)
{
    struct counting *counting = inquiry->counting;
    packer_make(&counting->packer, inquiry->contents, inquiry->file);
    struct input input = {inquiry->file->data, inquiry->file->size,
                          .extension = inquiry->extension};
    struct run run;
    inquiry->runs++;
    inquiry->wrong.count = 0;
    if (!run_copy(counting, &input, 1, inquiry->seconds, true, &run, error))
        return false;
    size_t count = run.probes ? LESSER(run.probes->area->record_count, LOGGED_RECORDS) : 0;
    for (size_t i = 0; i < LESSER(count, LOGGED_RECORDS); i++) {
        struct compared_record record = run.probes->area->records[i];
        if (record.tag / 4 < MOST_COMPARISONS &&
            run.probes->area->modes[record.tag / 4] & MODE_FORCED)
            *LIST_APPEND(&inquiry->wrong) = record;
    }
    return true;
}

static size_t count_alike(const struct inquiry *inquiry, struct compared_record record, size_t side)
{
    size_t count = 0;
    LIST_EACH (other, &inquiry->wrong)
        count += other->tag == record.tag && other->sides[side] == record.sides[side];
    return count;
}

/* Either side may be the stored one. It is looked for ever further from where the analysis saw it.
 */
static bool mend_first(struct inquiry *inquiry, bool *mended, struct error *error)
{
    struct compared_record record = *inquiry->wrong.items;
    struct counters *counters = inquiry->counting->state->counters;
    struct number_field field = counters_forced_field(counters, record.tag / 4);
    struct operand_pair pair = pair_of(record);
    struct buffer *bytes = &inquiry->contents->bytes;
    size_t alike[] = {count_alike(inquiry, record, 0), count_alike(inquiry, record, 1)};
    uint32_t usual = (uint32_t)LESSER(field.offset, bytes->size), tries = 0;
    *mended = false;
    for (uint32_t step = 0; field.size && step <= 4 * bytes->size && tries < REPAIR_PLACES;
         step++) {
        size_t side = step % 2;
        field.offset = step & 2 ? usual - 1 - step / 4 : usual + step / 4;
        if (!number_is(bytes, field, pair.sides[side]))
            continue;
        tries++;
        number_spell(bytes->data + field.offset, field, pair.sides[!side]);
        if (!ask(inquiry, error))
            return false;
        *mended = count_alike(inquiry, record, side) < alike[side];
        if (*mended)
            break;
        number_spell(bytes->data + field.offset, field, pair.sides[side]);
    }
    if (field.size)
        counters_note_repair(counters, record.tag / 4, *mended);
    return true;
}

bool counting_repair(struct counting *counting, struct contents *contents, const char *extension,
                     double seconds, struct buffer *file, bool *changed, struct error *error)
{
    struct inquiry inquiry = {counting, contents, file, extension, .seconds = seconds};
    bool done = ask(&inquiry, error), mended = true;
    *changed = false;
    while (done && mended && inquiry.wrong.count && inquiry.runs < REPAIR_RUNS) {
        done = mend_first(&inquiry, &mended, error);
        *changed |= mended;
    }
    if (!mended)
        packer_make(&counting->packer, contents, file);
    free(inquiry.wrong.items);
    return done;
}

void counting_free(struct counting *counting)
{
    target_close(counting->target);
    packer_free(&counting->packer);
}
