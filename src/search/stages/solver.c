#include "search/stages/solver.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "search/records.h"

/* Colouring ends after this many runs, or this long. It leaves bytes past the first so many. */
#define COLOURING_RUNS 128
#define COLOURING_TIME 0.2
#define COLOURED_BYTES ((size_t)64 * 1024)

struct solver {
    struct counting *counting;
    struct contents contents; /* as coloured so far */
    struct buffer file;
    struct input seed;
    double seconds;
    struct error *error;
    bool is_halted;
};

/* NULL if the run did not end normally. */
static struct probes *run(struct solver *solver, enum recording recording)
{
    struct run result;
    packer_make(&solver->counting->packer, &solver->contents, &solver->file);
    struct input input = {solver->file.data, solver->file.size,
                          .extension = solver->seed.extension};
    solver->is_halted =
        solver->is_halted || !counting_run(solver->counting, &solver->seed, &input, 1,
                                           solver->seconds, recording, &result, solver->error);
    return !solver->is_halted && result.end == RUN_EXITED ? result.probes : NULL;
}

/* Text stays text of the same class, since parsers branch on that. */
static uint8_t other_byte(uint8_t byte, bool is_text, struct rng *rng)
{
    unsigned first = isdigit(byte) ? '0' : islower(byte) ? 'a' : isupper(byte) ? 'A' : 0;
    unsigned count = !first ? 256 : first == '0' ? 10 : 26;
    if (is_text && !first)
        return byte;
    return (uint8_t)(first + (byte - first + 1 + rng_below(rng, count - 1)) % count);
}

/* A stretch that cannot be coloured whole is tried in halves, the longest first. */
static void colour(struct solver *solver, uint64_t path, struct rng *rng)
{
    struct buffer *bytes = &solver->contents.bytes;
    bool is_text = edit_is_text(bytes);
    LIST(struct stretch) stretches = {0};
    AUTO_BUFFER before = {0};
    *LIST_APPEND(&stretches) = (struct stretch){0, (uint32_t)LESSER(bytes->size, COLOURED_BYTES)};
    double end = clock_now() + COLOURING_TIME;
    for (size_t at = 0; at < LESSER(stretches.count, COLOURING_RUNS) && clock_now() < end; at++) {
        struct stretch stretch = stretches.items[at];
        uint8_t *start = bytes->data + stretch.start;
        buffer_assign(&before, start, stretch.end - stretch.start);
        for (size_t i = 0; i < before.size; i++)
            start[i] = other_byte(start[i], is_text, rng);
        const struct probes *probes = run(solver, RECORD_COUNTS);
        if (probes && probes_path(probes) == path)
            continue;
        memcpy(start, before.data, before.size);
        uint32_t middle = (stretch.start + stretch.end) / 2;
        if (before.size == 1)
            continue;
        *LIST_APPEND(&stretches) = (struct stretch){stretch.start, middle};
        *LIST_APPEND(&stretches) = (struct stretch){middle, stretch.end};
    }
    free(stretches.items);
}

static void solve(struct solver *solver, const struct buffer *bytes, struct operands *operands,
                  struct traced_operands *hints, struct rng *rng)
{
    const struct probes *probes = run(solver, RECORD_SIDES);
    if (!probes)
        return;
    struct logged_comparisons logged = {0};
    records_list_operands(probes, bytes, operands);
    records_list_unsolved(probes, &logged);
    if (logged.count) {
        colour(solver, probes_path(probes), rng);
        if ((probes = run(solver, RECORD_SIDES))) {
            records_add_coloured(probes, &logged);
            match_comparisons(&logged, bytes, &solver->contents.bytes, hints);
        }
    }
    free(logged.items);
}

static bool is_unsolved(const struct corpus_entry *entry)
{
    return !entry->is_solved;
}

/* It is pinned. NULL if none is to be solved now. */
static struct corpus_entry *choose(struct corpus *corpus, struct contents *contents,
                                   struct rng *rng)
{
    HOLDING(&corpus->lock);
    if (corpus->hinted.count)
        return NULL;
    struct corpus_entry *entry = newcomers_take(&corpus->unsolved, corpus);
    entry = entry ? entry : corpus_choose(corpus, NULL, is_unsolved, rng);
    if (!entry || entry->is_solved || !corpus_pin(corpus, entry))
        return NULL;
    entry->is_solved = true;
    buffer_assign(&contents->bytes, entry->body->bytes.data, entry->body->bytes.size);
    if (entry->body->repairs)
        repairs_assign(&contents->repairs, entry->body->repairs);
    return entry;
}

bool solver_step(struct fuzzer *fuzzer, struct corpus *corpus, struct rng *rng, struct error *error)
{
    struct solver solver = {&fuzzer->counting, .error = error};
    bool is_due = counting_is_on(&fuzzer->counting) &&
                  scheduler_credit(fuzzer->sheet.scheduler, WORK_SOLVING) > 0;
    struct corpus_entry *entry = is_due ? choose(corpus, &solver.contents, rng) : NULL;
    if (!entry)
        return true;
    DOING(&fuzzer->sheet, WORK_SOLVING);
    solver.seed = seed_input(&corpus->seeds->items[entry->facts.seed]);
    solver.seconds = fuzzer_short_limit(fuzzer, entry->facts.cost);
    CLEANUP(operands_free) struct operands operands = {0};
    struct traced_operands hints = {0};
    solve(&solver, &entry->body->bytes, &operands, &hints, rng);
    contents_free(&solver.contents);
    buffer_free(&solver.file);
    log_decision("solved an entry of %zu bytes: %zu compared values to try.",
                 entry->body->bytes.size, hints.list.count);
    struct taint *taint = taint_make(&(struct dependence_map){0}, &hints, 0);
    taint->source = WORK_SOLVING;
    HOLDING(&corpus->lock);
    corpus_set_operands(corpus, entry, &operands);
    corpus_add_hints(corpus, entry, taint);
    taint_release(taint);
    corpus_unpin(corpus, entry);
    return !solver.is_halted;
}
