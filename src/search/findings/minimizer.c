#include "search/findings/minimizer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "search/findings/retest.h"
#include "search/repair/fixup.h"

/* The longest turn at minimizing one bug. */
#define MINIMIZE_TIME 10.0
/* One turn takes at most this much of the time that is left. */
#define TURN_SHARE 0.35
/* A turn ends in a confirmation, and must be worth that. Each is this much longer than the last. */
#define LEAST_TURN_TIME 0.03
#define LEAST_LEAD_TURN_TIME 0.5
#define LEAST_TURN_RUNS 100
#define TURN_GROWTH 3
/* A turn at a hang may overdraw its share by this much. In a slow program it has to be saved for.
 */
#define HANG_ADVANCE 2.0

struct turn_at {
    struct fuzzer *fuzzer;
    struct waiting_entry waiting;
    struct runner *runner; /* of the profile that shows it */
    const struct seed *seed;
    struct buffer bytes;    /* its minimized input */
    struct buffer unpacked; /* see search */
    double end;
};

static void turn_free(struct turn_at *turn)
{
    entry_free(&turn->waiting.entry);
    buffer_free(&turn->bytes);
    buffer_free(&turn->unpacked);
}

static struct input input_of(const struct turn_at *turn, const struct buffer *bytes)
{
    return (struct input){bytes->data, bytes->size, .extension = turn->waiting.entry.extension};
}

static struct aim aim_of(const struct turn_at *turn)
{
    const struct seed *seed = turn->seed;
    bool is_timed = seed && seed->state == SEED_GOOD;
    return (struct aim){seed ? &seed->bytes : NULL, turn->fuzzer->setup->guided, turn->end,
                        .least_limit = is_timed ? fuzzer_short_limit(turn->fuzzer, seed->cost)
                                                : turn->runner->options.seconds};
}

/* Minimizing takes away the errors that a crash does not need, so its cause is sought anew. */
static bool find_cause(struct turn_at *turn, struct error *error)
{
    struct entry *entry = &turn->waiting.entry;
    struct testcase testcase = {input_of(turn, &turn->bytes), turn->seed, entry->source, false};
    bool harmful = false;
    bool done = checking_find_cause(&turn->fuzzer->checking, turn->runner, &testcase, true,
                                    entry->cause, &harmful, error);
    entry->follows_read = turn->runner->profile->program->ignores_reads && *entry->cause;
    return done;
}

/* As triage_minimize, but on the input's contents if it needs repairs. `unpacked` gets the result's
 * contents if it has compressed streams. */
static bool search(struct turn_at *turn, const struct input *input, struct aim aim,
                   struct finding *finding, struct buffer *result, struct buffer *unpacked,
                   bool *finished, struct error *error)
{
    struct fuzzer *fuzzer = turn->fuzzer;
    struct repair_memory *memory = fuzzer->setup->repairs;
    AUTO_REPAIRING repairing;
    if (repairing_open(&repairing, &fuzzer->counting, memory, input, aim.least_limit)) {
        bool packs = repairs_pack(&repairing.accepted.repairs);
        struct aim inside = aim;
        inside.draft = &repairing.draft;
        inside.seed = packs ? NULL : aim.seed;
        if (!triage_minimize(turn->runner->triage, input, &inside, finding, result, finished,
                             error))
            return false;
        if (repairing.has_worked) {
            repair_memory_add(memory, &(struct input){result->data, result->size,
                                                      .contents = &repairing.accepted});
            if (packs)
                buffer_assign(unpacked, repairing.accepted.bytes.data,
                              repairing.accepted.bytes.size);
            return true;
        }
    }
    return triage_minimize(turn->runner->triage, input, &aim, finding, result, finished, error);
}

static bool minimize(struct turn_at *turn, struct error *error)
{
    struct fuzzer *fuzzer = turn->fuzzer;
    struct entry *entry = &turn->waiting.entry;
    struct input goal = turn->seed ? seed_input(turn->seed) : (struct input){0};
    bool is_bug = entry->finding.identity.class == FINDING_CRASH;
    if (is_bug && fuzzer->fixer && turn->seed && goal.size == turn->bytes.size &&
        !fixup_minimize(fuzzer->fixer, turn->runner, &goal, &entry->finding.identity,
                        (clock_now() + turn->end) / 2, &turn->bytes, error))
        return false;
    struct input input = input_of(turn, &turn->bytes);
    struct aim aim = aim_of(turn);
    AUTO_BUFFER result = {0};
    if (!search(turn, &input, aim, &entry->finding, &result, &turn->unpacked, &entry->minimized,
                error))
        return false;
    buffer_assign(&turn->bytes, result.data, result.size);
    entry_measure(entry, &result, aim.seed);
    return (!is_bug || find_cause(turn, error)) &&
           results_update(fuzzer->setup->results, &turn->waiting, ENTRY_MINIMIZED, &result, error);
}

/* An input that was not brought near its seed has been shrunk already. */
static bool shorten(struct turn_at *turn, struct error *error)
{
    struct results *results = turn->fuzzer->setup->results;
    struct entry *entry = &turn->waiting.entry;
    AUTO_FREE char *path = entry_path(entry, ENTRY_SHORTEST);
    AUTO_BUFFER start = {0};
    AUTO_BUFFER result = {0};
    if (!entry->shortening || !store_read_file(results->store->folder, path, &start, error))
        buffer_assign(&start, turn->bytes.data, turn->bytes.size);
    struct input input = input_of(turn, &start);
    struct aim aim = aim_of(turn);
    aim.seed = NULL;
    CLEANUP(finding_free)
    struct finding finding = {entry->finding.identity, .crashes = entry->finding.crashes,
                              .tries = entry->finding.tries};
    bool finished = true;
    if (entry->flipped_bits == NO_FLIP_COUNT)
        buffer_assign(&result, start.data, start.size);
    else if (!search(turn, &input, aim, &finding, &result, &turn->unpacked, &finished, error))
        return false;
    entry_measure_shortest(entry, &result, finished);
    if (turn->unpacked.size) {
        AUTO_FREE char *excerpt = entry_excerpt(&turn->unpacked);
        free(entry->excerpt);
        entry->excerpt = text_format("With its compressed streams unpacked:\n%s", excerpt);
    }
    return results_update(results, &turn->waiting, ENTRY_SHORTEST, &result, error);
}

static bool confirm_with_memcheck(struct turn_at *turn, struct error *error)
{
    struct entry *entry = &turn->waiting.entry;
    struct input input = input_of(turn, &turn->bytes);
    return retest_with_memcheck(&turn->fuzzer->runners, &input, &entry->memcheck,
                                &entry->finding.report, error) &&
           results_update(turn->fuzzer->setup->results, &turn->waiting, ENTRY_REPORT, NULL, error);
}

static bool review(struct turn_at *turn, struct error *error)
{
    struct results *results = turn->fuzzer->setup->results;
    struct waiting_entry *waiting = &turn->waiting;
    waiting->needs_review = false;
    struct input input = input_of(turn, &turn->bytes);
    AUTO_RETEST retest;
    if (!retest_entry(&turn->fuzzer->runners, &results->crashes, waiting->record, &waiting->entry,
                      &input, &retest, error))
        return false;
    /* In the same build, a new checker may know its cause. */
    if (retest.result == RETEST_SAME && turn->runner &&
        !strcmp(waiting->entry.build, results->build) &&
        !(find_cause(turn, error) && results_update(results, waiting, ENTRY_REPORT, NULL, error)))
        return false;
    if (retest.result == RETEST_UNCHECKED)
        notice("not sure whether bug %s is fixed: %s.", waiting->record->identity.id, retest.doubt);
    return retest.result == RETEST_UNCHECKED ||
           results_note_state(results, waiting->record, retest.result > RETEST_UNCHECKED, error);
}

/* A turn at a hang ends in a confirmation that takes the whole long limit. */
static double hang_turn_time(const struct fuzzer *fuzzer)
{
    return 2 * triage_long_limit(fuzzer->runners.plain.triage);
}

/* Most of an input goes in the first few runs, and the last bytes take most of the time. So against
 * the clock, every bug has a short turn before any has a longer one. */
static double turn_length(const struct fuzzer *fuzzer, const struct turn_at *turn, enum chore chore)
{
    const struct budget *budget = fuzzer->setup->budget;
    if (budget->exact || (budget->closing && isinf(budget->hard_end)))
        return MINIMIZE_TIME;
    const struct seed *seed = turn->seed;
    double least = fmax(chore == CHORE_LEAD   ? LEAST_LEAD_TURN_TIME
                        : chore == CHORE_HANG ? hang_turn_time(fuzzer)
                                              : LEAST_TURN_TIME,
                        seed && seed->state == SEED_GOOD ? LEAST_TURN_RUNS * seed->cost : 0);
    return fmin(MINIMIZE_TIME, fmax(fmax(least, turn->waiting.turn * TURN_GROWTH),
                                    scheduler_credit(fuzzer->sheet.scheduler, WORK_POLISHING) / 2));
}

static bool work_on_inputs(struct fuzzer *fuzzer, struct turn_at *turn, enum chore chore,
                           double left, struct error *error)
{
    struct waiting_entry *waiting = &turn->waiting;
    const struct entry *entry = &waiting->entry;
    double start = clock_now(), seconds = turn_length(fuzzer, turn, chore);
    /* One slow bug must not take all of a short campaign. */
    double most = fmin(fmax(CLOSING_TIME, left * TURN_SHARE), left - CLOSING_TIME / 4);
    turn->end = start + fmin(seconds, most);
    log_decision("minimizing %s for up to %.2f s, as %s.", entry->finding.identity.id,
                 turn->end - start,
                 waiting->record->is_lead ? "it leads a defect" : "its last turn was the shortest");
    bool was_minimized = entry->minimized;
    bool done = (was_minimized || minimize(turn, error)) &&
                (!entry->minimized || !waiting->record->is_lead ||
                 entry->checker == CHECKER_MEMCHECK || shorten(turn, error));
    waiting->turn = seconds;
    waiting->is_given_up = seconds >= MINIMIZE_TIME && entry->minimized == was_minimized &&
                           entry->shortening != SHORTEST_FINAL;
    return done;
}

/* Returns false if the entry cannot be worked on. */
static bool prepare(struct turn_at *turn)
{
    const struct fuzzer_setup *setup = turn->fuzzer->setup;
    struct entry *entry = &turn->waiting.entry;
    AUTO_FREE char *path = entry_path(entry, ENTRY_MINIMIZED);
    struct error error;
    if (!store_read_file(setup->results->store->folder, path, &turn->bytes, &error)) {
        /* The user may have removed it. */
        log_fallback("unreadable-file", UINT64_MAX, "%s", error.text);
        return false;
    }
    turn->runner = runners_for(&turn->fuzzer->runners, entry);
    runner_refresh(&turn->fuzzer->runners.plain);
    turn->seed = seeds_find(setup->seeds, entry->seed);
    if (!turn->seed &&
        (turn->seed = seeds_nearest(setup->seeds, entry->extension, turn->bytes.size)))
        memcpy(entry->seed, turn->seed->record.digest, sizeof entry->seed);
    return turn->runner || turn->waiting.needs_review;
}

static enum work_kind kind_of(unsigned chore)
{
    return chore == CHORE_REVIEW     ? WORK_NEW_FINDINGS
           : chore == CHORE_LEAD     ? WORK_MINIMIZING
           : chore == CHORE_MEMCHECK ? WORK_CONFIRMING
                                     : WORK_POLISHING;
}

/* `taken` says whether any bug had one of the `allowed` chores. */
static bool take_turn(struct fuzzer *fuzzer, unsigned allowed, bool *taken, struct error *error)
{
    const struct fuzzer_setup *setup = fuzzer->setup;
    struct minimize_queue *queue = &setup->results->unminimized;
    CLEANUP(turn_free) struct turn_at turn = {.fuzzer = fuzzer};
    double start = clock_now(), left = setup->budget->hard_end - start;
    double soft_left = setup->budget->soft_end - start;
    const unsigned for_leads = CHORE_LEAD | CHORE_STUBBORN;
    allowed &= left < CLOSING_TIME / 2 ? 0 : soft_left < CLOSING_TIME / 2 ? for_leads : CHORE_ANY;
    if (soft_left < CLOSING_TIME + hang_turn_time(fuzzer))
        allowed &= ~(unsigned)CHORE_HANG;
    enum chore chore = minimize_queue_take(queue, allowed, &turn.waiting);
    *taken = chore;
    if (!chore || !prepare(&turn))
        return true;
    DOING(&fuzzer->sheet, kind_of(chore));
    bool done =
        chore == CHORE_REVIEW ? review(&turn, error)
        : chore == CHORE_MEMCHECK
            ? confirm_with_memcheck(&turn, error)
            : work_on_inputs(fuzzer, &turn, chore, chore & for_leads ? left : soft_left, error);
    if (done)
        minimize_queue_add(queue, &turn.waiting);
    return done;
}

bool minimizer_step(struct fuzzer *fuzzer, struct error *error)
{
    static const unsigned chores[] = {
        CHORE_LEAD, CHORE_STUBBORN | CHORE_FIRST_TURN | CHORE_POLISH | CHORE_HANG, CHORE_MEMCHECK};
    unsigned allowed = 0;
    for (size_t i = 0; i < COUNT_OF(chores); i++)
        allowed |=
            scheduler_credit(fuzzer->sheet.scheduler, kind_of(chores[i])) >= 0 ? chores[i] : 0;
    if (hang_turn_time(fuzzer) >
        scheduler_credit(fuzzer->sheet.scheduler, WORK_POLISHING) + HANG_ADVANCE)
        allowed &= ~(unsigned)CHORE_HANG;
    bool taken;
    return take_turn(fuzzer, allowed, &taken, error);
}

static bool take_all(struct fuzzer *fuzzer, unsigned allowed, struct error *error)
{
    for (bool taken = true; taken;) {
        if (fuzzer->setup->budget->stop)
            return error_cancel(error);
        if (!take_turn(fuzzer, allowed, &taken, error))
            return false;
    }
    return true;
}

bool minimizer_review(struct fuzzer *fuzzer, struct error *error)
{
    return take_all(fuzzer, CHORE_REVIEW, error);
}

bool minimizer_finish(struct fuzzer *fuzzer, struct error *error)
{
    return take_all(fuzzer, CHORE_ANY, error);
}
