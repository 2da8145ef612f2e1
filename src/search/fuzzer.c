#include "search/fuzzer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "runtime/harness/protocol.h"

/* With a budget of runs, which checking does not use up, each of the first mutants is checked. */
#define CHECKED_FIRST 1000

void fuzzer_open(struct fuzzer *fuzzer, const struct fuzzer_setup *setup)
{
    *fuzzer =
        (struct fuzzer){setup,
                        {&setup->budget->scheduler, WORK_MUTANTS, clock_now()},
                        .crashes = {setup->results, setup->budget->exact, .guided = setup->guided}};
    runners_open(&fuzzer->runners, setup->profile, setup->checkers, &setup->budget->stop);
    fuzzer->checking =
        (struct checking){&fuzzer->runners, &fuzzer->crashes, .sheet = &fuzzer->sheet};
    fuzzer->counting = (struct counting){&setup->feedback, &fuzzer->runners.plain,
                                         &fuzzer->shortcut, .stop = &setup->budget->stop};
    if (setup->fixup)
        fuzzer->fixer =
            target_open(&(struct target_setup){setup->fixup, .stop = &setup->budget->stop});
}

void candidate_free(struct candidate *candidate)
{
    buffer_free(&candidate->bytes);
    free(candidate->novelty.blocks.items);
    contents_free(&candidate->contents);
}

void fuzzer_close(struct fuzzer *fuzzer)
{
    const struct fuzzer_setup *setup = fuzzer->setup;
    if (setup->feedback.coverage)
        own_code_measure(setup->own_code, setup->feedback.coverage, true, &setup->results->stats);
    crashes_settle(&fuzzer->crashes);
    crashes_free(&fuzzer->crashes);
    timeouts_free(&fuzzer->timeouts);
    LIST_EACH (candidate, &fuzzer->candidates)
        candidate_free(candidate);
    free(fuzzer->candidates.items);
    target_close(fuzzer->fixer);
    counting_free(&fuzzer->counting);
    checking_free(&fuzzer->checking);
    shortcut_free(&fuzzer->shortcut);
    runners_close(&fuzzer->runners);
}

bool candidate_is_small_step(const struct candidate *candidate)
{
    const struct progress_made *progress = &candidate->novelty.progress;
    return (progress->counts || progress->closer) && !progress->edges &&
           !candidate->novelty.blocks.count;
}

size_t fuzzer_count_finds(const struct fuzzer *fuzzer)
{
    size_t count = 0;
    LIST_EACH (candidate, &fuzzer->candidates)
        count += !candidate_is_small_step(candidate);
    return count;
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
    if (input->contents)
        contents_assign(&candidate.contents, input->contents);
    *LIST_APPEND(&fuzzer->candidates) = candidate;
}

static bool is_accepted(const struct run *run, const struct seed *seed)
{
    return run->end == RUN_EXITED && seed->record.ending == (uint64_t)run->status + 1;
}

/* Returns whether the input did something new. */
static bool ask_feedbacks(struct fuzzer *fuzzer, const struct evaluation *evaluation,
                          const struct testcase *testcase)
{
    struct candidate candidate = {.seed = testcase->seed, .status = evaluation->run->status};
    struct novelty *novelty = evaluation->novelty ? evaluation->novelty : &candidate.novelty;
    struct coverage *coverage = fuzzer->setup->feedback.coverage;
    bool is_new = false, is_first = coverage && !coverage->seen;
    for (size_t i = 0; coverage && i < evaluation->run->hit_count; i++) {
        if (coverage_mark(coverage, evaluation->run->hits[i])) {
            *LIST_APPEND(&novelty->blocks) = evaluation->run->hits[i];
            is_new = true;
        }
    }
    if (evaluation->counted)
        candidate.novelty.progress = *evaluation->counted;
    if ((is_new || evaluation->counted) && !evaluation->novelty)
        add_candidate(fuzzer, candidate, &testcase->input);
    if (is_new && testcase->counts && testcase->seed) {
        struct evidence *evidence = &fuzzer->crashes.work.evidence;
        evidence->new_blocks += novelty->blocks.count;
        evidence->accepted_finds += is_accepted(evaluation->run, testcase->seed);
    }
    if (!is_new || !coverage)
        return is_new;
    struct stats *stats = &fuzzer->setup->results->stats;
    if (!is_first && !evaluation->novelty)
        LIST_EACH (hit, &novelty->blocks)
            own_code_note(fuzzer->setup->own_code, hit_feature(*hit));
    own_code_measure(fuzzer->setup->own_code, coverage, false, stats);
    return true;
}

static bool ask_checkers(struct fuzzer *fuzzer, struct evaluation *evaluation,
                         const struct testcase *testcase, struct error *error)
{
    struct checking *checking = &fuzzer->checking;
    double start = clock_now();
    bool done =
        checking_check(checking, testcase, &evaluation->harmful, error) &&
        (evaluation->origin != ORIGIN_TRIAGE || !fuzzer->setup->checkers->wants_memcheck ||
         evaluation->harmful || checking_run_memcheck(checking, true, &evaluation->harmful, error));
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
        timeouts_note(&fuzzer->timeouts, testcase, evaluation->maker, seen);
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
        bool is_rejected =
            fuzzer->setup->profile->program->harness.kind && outcome->status == HARNESS_REJECTED;
        if (outcome->end != RUN_EXITED || is_rejected)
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
    if (!checking_report(&fuzzer->checking, &fuzzer->runners.plain, &testcase,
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
    struct input inputs[CHUNK_INPUTS];
    const struct seed *seeds[CHUNK_INPUTS];
    const struct fuzzer_setup *setup = fuzzer->setup;
    struct clean_mutants mutants = {
        inputs, seeds, 0, limit,
        .checks_all =
            setup->budget->exact && (!setup->guided || fuzzer->checking.sampled < CHECKED_FIRST)};
    for (size_t at = 0; at < evaluation->count; at++) {
        if (fuzzer->runs[at].end == RUN_EXITED && !fuzzer->runs[at].last) {
            inputs[mutants.count] = evaluation->inputs[at];
            seeds[mutants.count++] = evaluation->seeds[at];
        }
    }
    if (!checking_sample(&fuzzer->checking, &mutants, error))
        return false;
    if (setup->guided && mutants.discoverer < mutants.count) {
        add_candidate(
            fuzzer,
            (struct candidate){.seed = seeds[mutants.discoverer], .status = -1, .is_wanted = true},
            &inputs[mutants.discoverer]);
        repair_memory_add(setup->repairs, &inputs[mutants.discoverer]);
    }
    return true;
}

static struct run_options options_for(const struct fuzzer *fuzzer,
                                      const struct evaluation *evaluation)
{
    enum origin origin = evaluation->origin;
    struct run_options options = fuzzer->runners.plain.options;
    if (evaluation->seconds > 0)
        options.seconds = evaluation->seconds;
    if (origin != ORIGIN_SEED_CHECK)
        options.coverage = fuzzer->setup->feedback.coverage;
    options.request =
        (struct coverage_request){evaluation->watched, evaluation->watched_count,
                                  .thorough = origin == ORIGIN_IMPORT || origin == ORIGIN_RETRY};
    return options;
}

bool fuzzer_try_repairs(struct fuzzer *fuzzer, const struct seed *seed,
                        const struct contents *mutant, uint64_t methods, struct error *error)
{
    bool done =
        fuzzer->setup->budget->closing ||
        repair_trials_offer(&fuzzer->trials, &fuzzer->counting, seed, mutant, methods, error);
    fuzzer->crashes.work.evidence.repairs |= fuzzer->trials.confirmed;
    return done;
}

/* Gathers the evidence of mutants that have all run. */
static bool note_mutants(struct fuzzer *fuzzer, const struct evaluation *evaluation,
                         struct error *error)
{
    size_t repaired = SIZE_MAX;
    for (size_t at = 0; at < evaluation->count; at++) {
        const struct run *run = &fuzzer->runs[at];
        fuzzer->crashes.work.evidence.zero_exits += run->end == RUN_EXITED && !run->status;
        if (evaluation->inputs[at].contents && is_accepted(run, evaluation->seeds[at]))
            repaired = at;
    }
    if (repaired == SIZE_MAX)
        return true;
    const struct contents *mutant = evaluation->inputs[repaired].contents;
    return fuzzer_try_repairs(fuzzer, evaluation->seeds[repaired], mutant,
                              repairs_methods(&mutant->repairs), error);
}

/* The seed that may warm a snapshot up for that input, or NULL if it must run whole. With a budget
 * of runs all do, as the campaign must not depend on the machine's speed. */
static const struct input *warming_seed(const struct fuzzer *fuzzer,
                                        const struct evaluation *evaluation, size_t at,
                                        struct input *room)
{
    if (evaluation->origin != ORIGIN_MUTANT || evaluation->counted || fuzzer->setup->budget->exact)
        return NULL;
    *room = seed_input(evaluation->seeds[at]);
    return room;
}

static bool run_plainly(struct fuzzer *fuzzer, struct evaluation *evaluation,
                        const struct run_options *options, struct run *runs, struct error *error)
{
    struct runner *runner = &fuzzer->runners.plain;
    struct range *done = &fuzzer->crashes.work.done;
    uint64_t is_mutant = evaluation->origin == ORIGIN_MUTANT;
    for (size_t at = 0; at < evaluation->count; at++) {
        struct input seed;
        size_t ran = shortcut_run_chunk(
            &fuzzer->shortcut, runner->target, warming_seed(fuzzer, evaluation, at, &seed),
            evaluation->inputs + at, evaluation->count - at, options, runs + at, error);
        if (!ran)
            return false;
        /* Only the last run that the target returns can be of interest. */
        at += ran - 1;
        done->end += is_mutant * (ran - 1);
        evaluation->run = &runs[at];
        if (is_mutant && evaluation->run->end == RUN_TIMED_OUT)
            fuzzer->timeouts.cut_time += options->seconds;
        if (!runner_judge(runner, &evaluation->inputs[at], evaluation->run, &evaluation->outcome,
                          error))
            return false;
        done->end += is_mutant;
        uint64_t known = fuzzer->crashes.new_bugs;
        if (!route(fuzzer, evaluation, at, error)) {
            /* A resumed campaign is to make this run again, unless it has been committed. */
            done->end -= done->end > done->first ? is_mutant : 0;
            return false;
        }
        if (fuzzer->crashes.new_bugs > known)
            repair_memory_add(fuzzer->setup->repairs, &evaluation->inputs[at]);
    }
    return true;
}

/* Runs a mutant that the instrumented copy has picked out, with the sums that it skipped put right.
 */
static bool run_picked(struct fuzzer *fuzzer, struct evaluation *evaluation, size_t at,
                       const struct run_options *options, struct progress_made *news,
                       struct error *error)
{
    struct input input = evaluation->inputs[at];
    AUTO_CONTENTS contents = {0};
    AUTO_BUFFER file = {0};
    bool changed = false;
    if (counting_skips_checks(&fuzzer->counting)) {
        if (input.contents)
            contents_assign(&contents, input.contents);
        else
            buffer_assign(&contents.bytes, input.data, input.size);
        if (!counting_repair(&fuzzer->counting, &contents, input.extension, options->seconds, &file,
                             &changed, error))
            return false;
        input = (struct input){file.data, file.size, input.extension,
                               .contents = input.contents ? &contents : NULL};
    }
    struct evaluation one = {
        ORIGIN_MUTANT,  &input, evaluation->seeds + at, 1, .maker = evaluation->maker,
        .counted = news};
    bool done = run_plainly(fuzzer, &one, options, fuzzer->runs + at, error);
    evaluation->confirm_time += one.confirm_time;
    const struct seed *seed = evaluation->seeds[at];
    return done && (!changed || !is_accepted(&fuzzer->runs[at], seed) ||
                    fuzzer_try_repairs(fuzzer, seed, &contents, REPAIRED_BY_PROGRAM, error));
}

static bool run_counted(struct fuzzer *fuzzer, struct evaluation *evaluation,
                        const struct run_options *options, struct error *error)
{
    for (size_t at = 0; at < evaluation->count; at++) {
        struct run *runs = fuzzer->runs + at;
        struct input seed;
        size_t ran = counting_run(&fuzzer->counting, warming_seed(fuzzer, evaluation, at, &seed),
                                  evaluation->inputs + at, evaluation->count - at, options->seconds,
                                  RECORD_NEWS, runs, error);
        if (!ran)
            return false;
        const struct run *last = runs + ran - 1;
        bool went_wrong = last->end != RUN_EXITED || last->last;
        struct progress_made news = {0};
        if (!went_wrong && last->probes)
            news = probes_take_news(last->probes);
        bool is_new = news.edges || news.counts || news.closer;
        size_t dull = ran - (went_wrong || is_new || last->hit_count);
        fuzzer->crashes.work.done.end += dull;
        if (last->end == RUN_TIMED_OUT)
            fuzzer->timeouts.cut_time += 2 * options->seconds;
        at += ran - 1;
        if (dull < ran &&
            !run_picked(fuzzer, evaluation, at, options, is_new ? &news : NULL, error))
            return false;
    }
    return true;
}

bool fuzzer_evaluate(struct fuzzer *fuzzer, struct evaluation *evaluation, struct error *error)
{
    struct runner *runner = &fuzzer->runners.plain;
    struct run_options options = options_for(fuzzer, evaluation);
    bool samples = evaluation->origin == ORIGIN_MUTANT && fuzzer->setup->checkers->list.count &&
                   !fuzzer->is_behind;
    const struct crashes *crashes = &fuzzer->crashes;
    double earlier_bugs = (double)crashes->new_bugs + crashes->rarity;
    size_t earlier_finds = fuzzer_count_finds(fuzzer);
    if (!(evaluation->is_counted ? run_counted(fuzzer, evaluation, &options, error)
                                 : run_plainly(fuzzer, evaluation, &options, fuzzer->runs, error)))
        return false;
    if (evaluation->origin == ORIGIN_MUTANT && !note_mutants(fuzzer, evaluation, error))
        return false;
    runner_refresh(runner);
    if (evaluation->origin == ORIGIN_MUTANT)
        scheduler_reward(fuzzer->sheet.scheduler, fuzzer->sheet.kind,
                         BUG_REWARD * ((double)crashes->new_bugs + crashes->rarity - earlier_bugs) +
                             (double)(fuzzer_count_finds(fuzzer) - earlier_finds));
    return !samples || sample_mutants(fuzzer, evaluation, options.seconds, error);
}

bool fuzzer_retry(struct fuzzer *fuzzer, unsigned *maker, struct error *error)
{
    struct timeouts *timeouts = &fuzzer->timeouts;
    struct suspect suspect;
    if (!timeouts->waiting ||
        !timeouts_take(timeouts, fuzzer->sheet.scheduler,
                       fuzzer->setup->budget->hard_end - clock_now(), &suspect))
        return true;
    log_decision("a second try, with the full limit, for an input that the short one stopped.");
    AUTO_BUFFER bytes = suspect.bytes;
    struct input input = {bytes.data, bytes.size, .extension = suspect.seed->record.extension};
    struct evaluation evaluation = {ORIGIN_RETRY, &input, &suspect.seed, 1,
                                    .confirm_hangs = suspect.may_confirm_hang};
    *maker = suspect.maker;
    timeouts->untried--;
    DOING(&fuzzer->sheet, WORK_SECOND_TRIES);
    return fuzzer_evaluate(fuzzer, &evaluation, error);
}
