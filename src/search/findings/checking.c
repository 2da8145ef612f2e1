#include "search/findings/checking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "search/strategies/tunables.h"

/* A crash that is known can still have a new cause. It is checked on this many hits, and then each
 * time that their number has doubled. */
#define CHECKED_HITS 4
/* A sampled mutant gets this many times its plain limit, on top of the checker's cost for a seed.
 */
#define SAMPLE_LIMIT_FACTOR 4
/* Memcheck's share and advance, when the user has asked for what only it can find. */
#define WANTED_MEMCHECK_SHARE 0.4
#define WANTED_MEMCHECK_ADVANCE 2.0
#define MEMCHECK_WAITING 64

struct unchecked_input {
    struct buffer bytes;
    const struct seed *seed;
    const char *extension;
    char *source;
};

static const struct checker *checker_at(const struct checking *checking, size_t index)
{
    return checking->runners->checkers->list.items[index];
}

/* Whether the outcome is a finding of the checker's own. A hang is for plain runs to judge, and so
 * is a mere crash of an input that crashes those too. */
static bool is_finding(const struct outcome *outcome, bool has_crashed)
{
    return outcome->found && outcome->identity.class == FINDING_CRASH &&
           (outcome->identity.objected || !has_crashed);
}

/* A run stops at its first error, and a bad read often comes before a bad write. So an input with
 * the finding `read` runs again, for up to that long, with reads ignored. */
static bool look_past_read(struct checking *checking, const struct testcase *testcase,
                           const struct crash_record *read, double seconds, struct error *error)
{
    struct runner *runner = runners_past_reads(checking->runners);
    struct testcase aside = *testcase;
    aside.counts = false;
    struct outcome outcome;
    struct crash_record *record;
    return runner_try(runner, &aside.input, runner->options.executor, seconds, &outcome, error) &&
           (!is_finding(&outcome, true) || outcome.is_bad_read ||
            crashes_add(checking->crashes, runner, &aside, &outcome.identity, read->identity.id,
                        &record, error));
}

bool checking_find_cause(struct checking *checking, const struct runner *runner,
                         const struct testcase *testcase, bool has_crashed, char cause[ID_SIZE],
                         bool *harmful, struct error *error)
{
    struct testcase aside = *testcase;
    aside.counts &= !has_crashed;
    enum checker_kind own = runner->profile->program->checker;
    bool is_past_reads = runner->profile->program->ignores_reads;
    *cause = 0;
    for (size_t i = 0; !*cause && i < checking->runners->checkers->list.count; i++) {
        const struct checker *checker = checker_at(checking, i);
        enum checker_kind kind = checker->program.checker;
        if (kind == CHECKER_MEMCHECK || (own && kind >= own + is_past_reads) ||
            (has_crashed && kind == CHECKER_LEAKS))
            break;
        if (is_past_reads && kind != CHECKER_HEAP)
            continue;
        struct runner *checked = runners_at(checking->runners, i);
        struct outcome outcome;
        struct crash_record *record = NULL;
        if (!runner_try(checked, &aside.input, checked->options.executor, checked->options.seconds,
                        &outcome, error) ||
            (is_finding(&outcome, has_crashed) &&
             !crashes_add(checking->crashes, checked, &aside, &outcome.identity, "", &record,
                          error)))
            return false;
        if (record && outcome.is_bad_read &&
            !look_past_read(checking, &aside, record, checked->options.seconds, error))
            return false;
        *harmful |= record != NULL;
        if (record && (is_past_reads ? outcome.is_bad_read
                                     : outcome.identity.objected == OBJECTED_TO_MEMORY &&
                                           strcmp(record->identity.id, checker->seed_error) != 0))
            memcpy(cause, record->identity.id, ID_SIZE);
    }
    return true;
}

bool checking_report(struct checking *checking, struct runner *runner,
                     const struct testcase *testcase, const struct identity *seen,
                     struct crash_record **record, struct error *error)
{
    char cause[ID_SIZE] = "";
    bool harmful = false;
    DOING(checking->sheet, seen && seen->class == FINDING_HANG ? WORK_HANGS : WORK_NEW_FINDINGS);
    uint64_t hits = seen ? crashes_count(checking->crashes, seen) : 0;
    if (seen && seen->class == FINDING_CRASH && (hits < CHECKED_HITS || !(hits & (hits - 1)))) {
        double start = clock_now();
        if (!checking_find_cause(checking, runner, testcase, true, cause, &harmful, error))
            return false;
        checking->seconds += runner->profile->program->checker ? 0 : clock_now() - start;
    }
    return crashes_add(checking->crashes, runner, testcase, seen, cause, record, error);
}

static void free_unchecked(struct unchecked_input *input)
{
    buffer_free(&input->bytes);
    free(input->source);
}

/* The newest go first, since they have come furthest. */
static void await_memcheck(struct checking *checking, const struct testcase *testcase)
{
    __typeof__(checking->for_memcheck) *waiting = &checking->for_memcheck;
    if (waiting->count == MEMCHECK_WAITING) {
        free_unchecked(waiting->items);
        memmove(waiting->items, waiting->items + 1, --waiting->count * sizeof *waiting->items);
    }
    struct unchecked_input *input = LIST_APPEND(waiting);
    *input = (struct unchecked_input){.seed = testcase->seed,
                                      .extension = testcase->input.extension,
                                      .source = text_copy(testcase->source)};
    buffer_assign(&input->bytes, testcase->input.data, testcase->input.size);
}

static const struct checker *find_memcheck(const struct checking *checking)
{
    size_t count = checking->runners->checkers->list.count;
    const struct checker *last = count ? checker_at(checking, count - 1) : NULL;
    return last && last->program.checker == CHECKER_MEMCHECK ? last : NULL;
}

bool checking_check(struct checking *checking, const struct testcase *testcase, bool *harmful,
                    struct error *error)
{
    char cause[ID_SIZE];
    bool objected = false;
    double start = clock_now();
    if (!checking_find_cause(checking, &checking->runners->plain, testcase, false, cause, &objected,
                             error))
        return false;
    checking->seconds += clock_now() - start;
    *harmful |= objected;
    if (!objected && find_memcheck(checking) && testcase->input.size <= CHUNK_BYTES)
        await_memcheck(checking, testcase);
    return true;
}

bool checking_run_memcheck(struct checking *checking, bool at_once, bool *harmful,
                           struct error *error)
{
    if (!checking->for_memcheck.count)
        return true;
    bool is_wanted = checking->runners->checkers->wants_memcheck;
    scheduler_ask(checking->sheet->scheduler, WORK_MEMCHECK, is_wanted ? WANTED_MEMCHECK_SHARE : 0);
    double credit = scheduler_credit(checking->sheet->scheduler, WORK_MEMCHECK) +
                    (is_wanted ? WANTED_MEMCHECK_ADVANCE : 0);
    if (!at_once && find_memcheck(checking)->cost > credit)
        return true;
    DOING(checking->sheet, WORK_MEMCHECK);
    CLEANUP(free_unchecked)
    struct unchecked_input input = checking->for_memcheck.items[--checking->for_memcheck.count];
    struct testcase testcase = {{input.bytes.data, input.bytes.size, .extension = input.extension},
                                input.seed,
                                input.source,
                                false};
    struct runner *runner = runners_find(checking->runners, CHECKER_MEMCHECK);
    struct outcome outcome;
    struct crash_record *record = NULL;
    bool done = runner_try(runner, &testcase.input, EXECUTOR_SPAWN, runner->options.seconds,
                           &outcome, error) &&
                (!is_finding(&outcome, true) || crashes_add(checking->crashes, runner, &testcase,
                                                            &outcome.identity, "", &record, error));
    *harmful |= record != NULL;
    return done;
}

/* Runs the mutants until `end`, or all of them if that is infinite. */
static bool run_sample(struct checking *checking, size_t index, struct clean_mutants *mutants,
                       double end, struct error *error)
{
    struct runner *runner = runners_at(checking->runners, index);
    struct run_options options = runner->options;
    double cost = checker_at(checking, index)->cost;
    size_t stride = (size_t)fmax(1, fmin(CHUNK_INPUTS, CHUNK_TIME / cost));
    if (!mutants->checks_all)
        options.seconds = fmin(options.seconds, (mutants->limit + cost) * SAMPLE_LIMIT_FACTOR);
    struct run runs[CHUNK_INPUTS];
    for (size_t at = 0; at < mutants->count && clock_now() < end; at++) {
        size_t ran = target_run_chunk(runner->target, mutants->inputs + at,
                                      LESSER(mutants->count - at, stride), &options, runs, error);
        struct outcome outcome;
        if (!ran ||
            !runner_judge(runner, &mutants->inputs[at += ran - 1], &runs[ran - 1], &outcome, error))
            return false;
        const struct seed *seed = mutants->seeds[at];
        struct testcase testcase = {mutants->inputs[at], seed, seed->record.name, true};
        struct crash_record *record = NULL;
        uint64_t known = checking->crashes->new_bugs;
        if (is_finding(&outcome, false) &&
            !checking_report(checking, runner, &testcase, &outcome.identity, &record, error))
            return false;
        if (record && outcome.is_bad_read &&
            !look_past_read(checking, &testcase, record, options.seconds, error))
            return false;
        if (checking->crashes->new_bugs > known)
            mutants->discoverer = LESSER(mutants->discoverer, at);
    }
    return true;
}

bool checking_sample(struct checking *checking, struct clean_mutants *mutants, struct error *error)
{
    struct scheduler *scheduler = checking->sheet->scheduler;
    const struct crashes *crashes = checking->crashes;
    size_t count = checking->runners->checkers->list.count - !!find_memcheck(checking);
    mutants->discoverer = mutants->count;
    checking->sampled += mutants->count;
    for (size_t tried = 0; tried < count && mutants->count; tried++) {
        size_t index = mutants->checks_all ? tried : checking->turn++ % count;
        enum work_kind kind = checker_at(checking, index)->program.checker == CHECKER_HEAP
                                  ? WORK_HEAP_CHECKS
                                  : WORK_SANITIZERS;
        if (!mutants->checks_all && scheduler_credit(scheduler, kind) <= 0)
            continue;
        DOING(checking->sheet, kind);
        double start = clock_now(), before = (double)crashes->new_bugs + crashes->rarity;
        bool done = run_sample(checking, index, mutants,
                               mutants->checks_all ? INFINITY : start + CHUNK_TIME, error);
        checking->seconds += clock_now() - start;
        scheduler_reward(scheduler, kind,
                         BUG_REWARD * ((double)crashes->new_bugs + crashes->rarity - before));
        if (!done || !mutants->checks_all)
            return done;
    }
    return true;
}

void checking_free(struct checking *checking)
{
    LIST_EACH (input, &checking->for_memcheck)
        free_unchecked(input);
    free(checking->for_memcheck.items);
}
