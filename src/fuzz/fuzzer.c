#include "fuzz/fuzzer.h"

#include <stdlib.h>

#include "base/clock.h"

/* With a budget of runs, which checking does not use up, each of the first mutants is checked. */
#define CHECKED_FIRST 1000

static const struct feedback *const feedbacks[] = {&feedback_blocks};

void fuzzer_open(struct fuzzer *fuzzer, const struct fuzzer_setup *setup)
{
    *fuzzer =
        (struct fuzzer){setup, clock_now(),
                        .crashes = {setup->results, setup->budget->exact, .guided = setup->guided}};
    runners_open(&fuzzer->runners, setup->profile, setup->checkers, &setup->budget->stop);
    fuzzer->inspection =
        (struct inspection){&fuzzer->runners, &fuzzer->crashes, .started = fuzzer->started};
    if (setup->fixup)
        fuzzer->fixer =
            target_open(&(struct target_setup){setup->fixup, .stop = &setup->budget->stop});
}

void candidate_free(struct candidate *candidate)
{
    buffer_free(&candidate->bytes);
    free(candidate->novelty.blocks.items);
}

void fuzzer_close(struct fuzzer *fuzzer)
{
    crashes_settle(&fuzzer->crashes);
    crashes_free(&fuzzer->crashes);
    timeouts_free(&fuzzer->timeouts);
    LIST_EACH (candidate, &fuzzer->candidates)
        candidate_free(candidate);
    free(fuzzer->candidates.items);
    target_close(fuzzer->fixer);
    inspection_free(&fuzzer->inspection);
    runners_close(&fuzzer->runners);
}

double fuzzer_short_limit(const struct fuzzer *fuzzer, double cost)
{
    return fuzzer->setup->budget->exact ? fuzzer->runners.plain.options.seconds
                                        : runner_short_limit(&fuzzer->runners.plain, cost);
}

static struct testcase testcase_of(const struct evaluation *evaluation, size_t at)
{
    enum origin origin = evaluation->origin;
    const struct seed *seed = evaluation->seeds ? evaluation->seeds[at] : NULL;
    const char *source = evaluation->source ? evaluation->source : seed ? seed->record.name : "";
    return (struct testcase){evaluation->inputs[at], seed, source,
                             .counts = origin == ORIGIN_MUTANT || origin == ORIGIN_RETRY ||
                                       origin == ORIGIN_TRIAGE};
}

static void add_candidate(struct fuzzer *fuzzer, struct candidate candidate,
                          const struct input *input)
{
    buffer_assign(&candidate.bytes, input->data, input->size);
    *LIST_APPEND(&fuzzer->candidates) = candidate;
}

/* Returns whether the input did something new. */
static bool ask_feedbacks(struct fuzzer *fuzzer, const struct evaluation *evaluation,
                          const struct testcase *testcase)
{
    struct candidate candidate = {.seed = testcase->seed, .status = evaluation->run->status};
    struct novelty *novelty = evaluation->novelty ? evaluation->novelty : &candidate.novelty;
    bool is_new = false;
    for (size_t i = 0; i < COUNT_OF(feedbacks); i++)
        is_new |= feedbacks[i]->judge(&fuzzer->setup->feedback, evaluation->run, novelty);
    if (is_new && !evaluation->novelty)
        add_candidate(fuzzer, candidate, &testcase->input);
    if (is_new && testcase->counts && testcase->seed) {
        struct evidence *evidence = &fuzzer->crashes.work.evidence;
        evidence->new_blocks += novelty->blocks.count;
        evidence->accepted_finds += testcase->seed->record.ending == (uint64_t)candidate.status + 1;
    }
    if (is_new)
        stats_note_coverage(&fuzzer->setup->results->stats, fuzzer->setup->feedback.coverage->seen);
    return is_new;
}

static bool ask_checkers(struct fuzzer *fuzzer, struct evaluation *evaluation,
                         const struct testcase *testcase, struct error *error)
{
    struct inspection *inspection = &fuzzer->inspection;
    double start = clock_now();
    bool done = inspection_check(inspection, testcase, &evaluation->harmful, error) &&
                (evaluation->origin != ORIGIN_TRIAGE || !fuzzer->setup->checkers->wants_memcheck ||
                 evaluation->harmful ||
                 inspection_run_memcheck(inspection, true, &evaluation->harmful, error));
    evaluation->confirm_time += clock_now() - start;
    return done;
}

/* Whether a run that a limit ended goes no further for now. */
static bool holds_back(struct fuzzer *fuzzer, const struct evaluation *evaluation,
                       const struct testcase *testcase)
{
    const struct identity *seen = &evaluation->outcome.identity;
    if (evaluation->origin == ORIGIN_SEED_CHECK)
        return seen->class != FINDING_CRASH && !evaluation->expect_harm;
    if (seen->class != FINDING_HANG || evaluation->confirm_hangs || fuzzer->setup->budget->exact ||
        crashes_know(&fuzzer->crashes, seen))
        return false;
    if (evaluation->origin == ORIGIN_RETRY)
        fuzzer->timeouts.untried++;
    else
        timeouts_note(&fuzzer->timeouts, testcase, seen);
    return true;
}

/* Sends the input of the evaluation's latest run where it belongs. */
static bool route(struct fuzzer *fuzzer, struct evaluation *evaluation, size_t at,
                  struct error *error)
{
    const struct outcome *outcome = &evaluation->outcome;
    struct testcase testcase = testcase_of(evaluation, at);
    evaluation->harmful = false;
    if (outcome->end == RUN_FLOODED)
        log_fallback("flooded-run", 1,
                     "a run started too many processes or wrote too much, and was stopped.\n"
                     "Such runs are counted, and not judged.");
    if (!outcome->found && !evaluation->expect_harm) {
        if (outcome->end != RUN_EXITED)
            return true;
        /* A candidate is checked when it comes back to have its cost measured. */
        bool is_new = ask_feedbacks(fuzzer, evaluation, &testcase);
        bool is_entry = evaluation->origin == ORIGIN_CALIBRATION ||
                        (evaluation->origin == ORIGIN_IMPORT && !is_new);
        return !is_entry || ask_checkers(fuzzer, evaluation, &testcase, error);
    }
    if (outcome->found && holds_back(fuzzer, evaluation, &testcase))
        return true;
    bool is_known = outcome->found && crashes_know(&fuzzer->crashes, &outcome->identity);
    double start = is_known ? 0 : clock_now();
    struct crash_record *record = NULL;
    if (!inspection_report(&fuzzer->inspection, &fuzzer->runners.plain, &testcase,
                           outcome->found ? &outcome->identity : NULL, &record, error))
        return false;
    evaluation->harmful = record;
    evaluation->confirm_time += is_known ? 0 : clock_now() - start;
    return record || evaluation->origin != ORIGIN_TRIAGE ||
           ask_checkers(fuzzer, evaluation, &testcase, error);
}

/* A mutant that a checker finds something new in is kept, as more errors are likely to lie near. */
static bool sample_mutants(struct fuzzer *fuzzer, const struct evaluation *evaluation, double limit,
                           struct error *error)
{
    struct input inputs[BATCH_INPUTS];
    const struct seed *seeds[BATCH_INPUTS];
    const struct fuzzer_setup *setup = fuzzer->setup;
    struct clean_mutants mutants = {
        inputs, seeds, 0, limit,
        .checks_all =
            setup->budget->exact && (!setup->guided || fuzzer->inspection.sampled < CHECKED_FIRST)};
    for (size_t at = 0; at < evaluation->count; at++) {
        if (fuzzer->runs[at].end == RUN_EXITED && !fuzzer->runs[at].last) {
            inputs[mutants.count] = evaluation->inputs[at];
            seeds[mutants.count++] = evaluation->seeds[at];
        }
    }
    if (!inspection_sample(&fuzzer->inspection, &mutants, error))
        return false;
    if (setup->guided && mutants.discoverer < mutants.count)
        add_candidate(fuzzer, (struct candidate){.seed = seeds[mutants.discoverer]},
                      &inputs[mutants.discoverer]);
    return true;
}

static struct run_options options_for(const struct fuzzer *fuzzer,
                                      const struct evaluation *evaluation)
{
    enum origin origin = evaluation->origin;
    struct run_options options = fuzzer->runners.plain.options;
    if (evaluation->seconds > 0)
        options.seconds = evaluation->seconds;
    for (size_t i = 0; origin != ORIGIN_SEED_CHECK && i < COUNT_OF(feedbacks); i++)
        feedbacks[i]->observe(&fuzzer->setup->feedback, &options);
    options.request =
        (struct coverage_request){evaluation->watched, evaluation->watched_count,
                                  .thorough = origin == ORIGIN_IMPORT || origin == ORIGIN_RETRY};
    return options;
}

bool fuzzer_evaluate(struct fuzzer *fuzzer, struct evaluation *evaluation, struct error *error)
{
    struct runner *runner = &fuzzer->runners.plain;
    struct range *done = &fuzzer->crashes.work.done;
    uint64_t counted = evaluation->origin == ORIGIN_MUTANT;
    struct run_options options = options_for(fuzzer, evaluation);
    bool samples = counted && fuzzer->setup->checkers->list.count;
    const struct crashes *crashes = &fuzzer->crashes;
    double start = samples ? clock_now() - fuzzer->inspection.seconds : 0;
    double earlier_bugs = (double)crashes->new_bugs + crashes->rarity;
    size_t earlier_candidates = fuzzer->candidates.count;
    for (size_t at = 0; at < evaluation->count; at++) {
        size_t ran = target_run_batch(runner->target, evaluation->inputs + at,
                                      evaluation->count - at, &options, fuzzer->runs + at, error);
        if (!ran)
            return false;
        for (const struct run *run = fuzzer->runs + at; run < fuzzer->runs + at + ran; run++)
            fuzzer->crashes.work.evidence.zero_exits +=
                counted && run->end == RUN_EXITED && !run->status;
        /* Only the last run that the target returns can be of interest. */
        at += ran - 1;
        done->end += counted * (ran - 1);
        evaluation->run = &fuzzer->runs[at];
        if (counted && evaluation->run->end == RUN_TIMED_OUT)
            fuzzer->timeouts.cut_time += options.seconds;
        if (!runner_judge(runner, &evaluation->inputs[at], evaluation->run, &evaluation->outcome,
                          error))
            return false;
        done->end += counted;
        if (!route(fuzzer, evaluation, at, error)) {
            /* A resumed campaign is to make this run again, unless it has been committed. */
            done->end -= done->end > done->first ? counted : 0;
            return false;
        }
    }
    runner_refresh(runner);
    if (!samples)
        return true;
    inspection_learn(
        &fuzzer->inspection,
        GREATER(0, clock_now() - fuzzer->inspection.seconds - start - evaluation->confirm_time),
        (double)crashes->new_bugs + crashes->rarity - earlier_bugs,
        fuzzer->candidates.count - earlier_candidates);
    return sample_mutants(fuzzer, evaluation, options.seconds, error);
}

bool fuzzer_retry(struct fuzzer *fuzzer, double now, struct error *error)
{
    struct timeouts *timeouts = &fuzzer->timeouts;
    struct suspect suspect;
    if (!timeouts_take(timeouts, now - fuzzer->started, fuzzer->setup->budget->hard_end - now,
                       &suspect))
        return true;
    log_decision("a second try, with the full limit, for an input that the short one stopped.");
    AUTO_BUFFER bytes = suspect.bytes;
    struct input input = {bytes.data, bytes.size, .extension = suspect.seed->record.extension};
    struct evaluation evaluation = {ORIGIN_RETRY, &input, &suspect.seed, 1,
                                    .confirm_hangs = suspect.may_confirm_hang};
    timeouts->untried--;
    double start = clock_now();
    bool done = fuzzer_evaluate(fuzzer, &evaluation, error);
    timeouts->retry_time += clock_now() - start - evaluation.confirm_time;
    if (evaluation.outcome.identity.class == FINDING_HANG)
        timeouts->confirm_time += evaluation.confirm_time;
    return done;
}
