#include "exec/shortcut.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"

/* A program whose runs take less than this has too little to gain. */
#define SLOW_RUN 100e-6
/* A warm snapshot must be this much faster than whole runs to be used, and than the best so far to
 * replace that. */
#define LEAST_GAIN 1.25
#define LEAST_FURTHER_GAIN 1.07
/* The seconds that a run of a trial may take at least, since it has many breakpoints to serve. */
#define TRIAL_LIMIT 1.0
/* Of the samples, it must notice this share. The rest may have found set-up or tear-down. */
#define LEAST_NOTICED 0.6
/* A trial takes no further sample after this long, once it has timed a few. */
#define TRIAL_TIME 0.15
/* The sooner a search ends, the longer its gain lasts. So the runs between trials get only this
 * share of their time. A search that has ended is repeated after this many times its cost, if no
 * function was found, as another seed may do better. */
#define TRIAL_PAUSE 0.25
#define SEARCH_AGAIN 100
/* Whole runs get the share of the time that they have of the recent finds, within these bounds. */
#define LEAST_WHOLE_SHARE 0.08
#define MOST_WHOLE_SHARE 0.9
#define FIND_MEMORY 32.0
/* Dull warm runs are repeated whole for this share of the time. A warm snapshot is given up when
 * this many repeats, and this share of them, have ended otherwise. */
#define AUDIT_SHARE 0.01
#define MOST_DIFFERENCES 3
#define DIFFERENCE_TOLERANCE 0.005

enum {
    THOROUGH_TRIAL = WARM_CALLERS + 1,
    LATE_TRIAL,
    LARGEST_KEPT = 256 << 10, /* copying a larger mutant would slow its chunk */
    LEAST_SAMPLES = SHORTCUT_SAMPLES / 2,
    FEWEST_TIMED = 3, /* samples */
    TIMED_RUNS = 3    /* the first ones of an input also serve breakpoints and page faults */
};

static void keep_input(struct kept_input *kept, const struct input *input)
{
    buffer_assign(&kept->bytes, input->data, input->size);
    free(kept->extension);
    kept->extension = text_copy(input->extension ? input->extension : "");
}

static struct input input_of(const struct kept_input *kept)
{
    return (struct input){kept->bytes.data, kept->bytes.size, .extension = kept->extension};
}

static void free_input(struct kept_input *kept)
{
    buffer_free(&kept->bytes);
    free(kept->extension);
}

void shortcut_free(struct shortcut *shortcut)
{
    free_input(&shortcut->seed);
    for (size_t i = 0; i < SHORTCUT_SAMPLES; i++)
        free_input(&shortcut->samples[i].input);
    for (size_t i = 0; i < WARM_MUTANTS; i++)
        free_input(&shortcut->mutants[i]);
}

static void take_mutant(struct shortcut *shortcut, const struct input *input, const struct run *run)
{
    if (run->end == RUN_EXITED && !run->last && !run->hit_count && input->size <= LARGEST_KEPT &&
        !shortcut->point.is_thorough)
        keep_input(&shortcut->mutants[shortcut->mutant_count++ % WARM_MUTANTS], input);
}

/* The plan points into `mutants`. */
static struct warm_plan make_plan(const struct shortcut *shortcut, const struct input *seed,
                                  struct input mutants[WARM_MUTANTS])
{
    for (size_t i = 0; i < WARM_MUTANTS; i++)
        mutants[i] = input_of(&shortcut->mutants[i]);
    return (struct warm_plan){seed, shortcut->point, .mutants = mutants};
}

/* Returns whether the run was a find. */
static bool take_sample(struct shortcut *shortcut, const struct input *input, const struct run *run)
{
    if (run->end != RUN_EXITED || run->last)
        return false;
    struct sample *sample = &shortcut->samples[shortcut->sample_count % SHORTCUT_SAMPLES];
    size_t count = 0, step = run->hit_count / SAMPLE_HITS + 1;
    for (size_t i = 0; i < run->hit_count; i += step)
        if (!coverage_has(run->hits[i]))
            sample->hits[count++] = run->hits[i];
    if (!count)
        return false;
    keep_input(&sample->input, input);
    sample->hit_count = count;
    sample->status = run->status;
    shortcut->sample_count++;
    return true;
}

/* How one kind of run does on a sample. */
struct showing {
    double seconds; /* the least processor time */
    bool notices;   /* it hit any of the sample's blocks */
};

/* Fails unless a snapshot ends the run as the sample's did. */
static bool try_sample(struct target *target, const struct sample *sample,
                       struct run_options options, struct showing *showing, struct error *flaw)
{
    struct input input = input_of(&sample->input);
    struct run run;
    options.is_timed = true;
    options.request = (struct coverage_request){
        sample->hits, .watched_count = isinf(showing->seconds) ? sample->hit_count : 0};
    if (!target_run(target, &input, &options, &run, flaw))
        return false;
    if (run.end != RUN_EXITED || run.status != sample->status || run.executor != EXECUTOR_SNAPSHOT)
        return FAIL(flaw, "a run ended otherwise than a whole one");
    for (size_t i = 0; i < run.hit_count; i++)
        showing->notices |= hits_contain(sample->hits, sample->hit_count, run.hits[i]);
    showing->seconds = fmin(showing->seconds, run.seconds);
    return true;
}

/* The geometric mean of the plan's gains in speed, or 0 if it has a flaw. The two kinds of run take
 * turns, so that a change in the machine's speed touches both. */
static double measure(struct shortcut *shortcut, struct target *target,
                      const struct warm_plan *plan, struct run_options options, struct error *flaw)
{
    options.seconds = fmax(options.seconds, TRIAL_LIMIT);
    struct run_options warmly = options;
    warmly.warm = plan;
    size_t count = LESSER(shortcut->sample_count, SHORTCUT_SAMPLES), timed = 0, noticed = 0;
    double sum = 0, end = INFINITY;
    for (struct sample *sample = shortcut->samples; sample < shortcut->samples + count; sample++) {
        struct showing whole = {.seconds = INFINITY}, warm = whole;
        int round = 0;
        for (; round < TIMED_RUNS && try_sample(target, sample, options, &whole, flaw); round++)
            if (!try_sample(target, sample, warmly, &warm, flaw))
                return 0;
        if (round < TIMED_RUNS)
            continue;
        end = timed++ ? end : clock_now() + TRIAL_TIME;
        noticed += warm.notices || !whole.notices;
        sum += log(whole.seconds / warm.seconds);
        bool is_hopeless = exp(sum / (double)timed) < fmax(shortcut->gain, LEAST_FURTHER_GAIN);
        bool is_clear = noticed == timed && clock_now() > end;
        if (timed >= FEWEST_TIMED && (is_hopeless || is_clear))
            break;
    }
    error_format(flaw, "it noticed the new code of only %zu of %zu finds", noticed, timed);
    return timed && (double)noticed >= LEAST_NOTICED * (double)timed ? exp(sum / (double)timed) : 0;
}

/* An outer function takes in more of the set-up, but may also tear it down again, or not bear a
 * second call. So the search goes inwards, as far as the first that gains. */
static void try_next(struct shortcut *shortcut, struct target *target, const struct input *seed,
                     const struct run_options *options)
{
    double start = clock_now();
    size_t trial = shortcut->trials++;
    struct input mutants[WARM_MUTANTS];
    struct warm_plan plan = make_plan(shortcut, seed, mutants);
    plan.callers = trial ? NULL : shortcut->callers;
    if (trial < THOROUGH_TRIAL)
        plan.point = (struct warm_point){.function = trial ? shortcut->callers[trial - 1] : 0};
    if (trial == THOROUGH_TRIAL)
        plan.point = (struct warm_point){shortcut->repeatable, .is_thorough = true};
    plan.point.is_late |= trial == LATE_TRIAL;
    struct error flaw = {0};
    double gain = measure(shortcut, target, &plan, *options, &flaw);
    bool wins = gain > shortcut->gain * LEAST_FURTHER_GAIN, is_used = wins && gain > LEAST_GAIN;
    if (trial && trial < THOROUGH_TRIAL && (wins || (gain > 0 && !shortcut->repeatable)))
        shortcut->repeatable = plan.point.function;
    if (gain > 0)
        error_format(&flaw, "it runs at %.2f times the speed", gain);
    log_decision("a %s%swarm snapshot at %#" PRIx64 " is %s: %s.",
                 plan.point.is_late ? "late " : "", plan.point.is_thorough ? "thorough " : "",
                 plan.point.function, is_used ? "in use" : "passed over", flaw.text);
    if (wins) {
        shortcut->is_on = is_used;
        shortcut->point = plan.point;
        shortcut->gain = gain;
        shortcut->compared = shortcut->differed = 0;
        keep_input(&shortcut->seed, seed);
    }
    target_cool(target, shortcut->is_on ? &shortcut->point : NULL);
    double cost = clock_now() - start;
    shortcut->search_cost += cost;
    shortcut->trial_debt = cost * TRIAL_PAUSE;
    if (trial == LATE_TRIAL) {
        shortcut->trials = 0;
        shortcut->trial_debt = shortcut->search_cost * SEARCH_AGAIN;
    } else if (trial < THOROUGH_TRIAL && ((is_used && trial) || !shortcut->callers[trial])) {
        shortcut->trials = shortcut->repeatable ? THOROUGH_TRIAL : LATE_TRIAL;
    }
}

static bool wants_trial(const struct shortcut *shortcut, const struct run_options *options)
{
    bool is_settled = shortcut->is_on && shortcut->point.function && !shortcut->trials;
    return options->coverage && !options->counters && !is_settled && shortcut->trial_debt <= 0 &&
           shortcut->sample_count >= LEAST_SAMPLES &&
           (shortcut->trials != THOROUGH_TRIAL || shortcut->mutant_count >= WARM_MUTANTS) &&
           shortcut->whole_seconds > SLOW_RUN * (double)shortcut->whole_runs;
}

static void give_up(struct shortcut *shortcut, struct target *target, const char *reason)
{
    log_fallback("no-warm-snapshot", 0, "a warm snapshot was given up, as %s.", reason);
    shortcut->is_on = false;
    shortcut->point = (struct warm_point){0};
    shortcut->gain = 0;
    target_cool(target, NULL);
}

/* Returns 0 if the first input must run whole. */
static size_t run_warm(struct shortcut *shortcut, struct target *target, const struct input *seed,
                       const struct input *inputs, size_t count, struct run_options options,
                       struct run *runs)
{
    struct error error;
    struct input proven = input_of(&shortcut->seed), mutants[WARM_MUTANTS];
    struct warm_plan plan = make_plan(shortcut, seed, mutants);
    options.warm = &plan;
    target_cool(target, &plan.point);
    size_t ran = target_run_chunk(target, inputs, count, &options, runs, &error);
    if (!ran && !target_is_warm(target)) {
        plan.seed = &proven; /* the function may not return from the other */
        ran = target_run_chunk(target, inputs, count, &options, runs, &error);
    }
    if (!ran && target_is_warm(target))
        log_fallback("whole-run", 0, "a warm snapshot could not run an input: %s.", error.text);
    else if (!ran)
        give_up(shortcut, target, error.text);
    return ran;
}

static void count_find(struct shortcut *shortcut, double *finds)
{
    shortcut->whole_finds *= 1 - 1 / FIND_MEMORY;
    shortcut->warm_finds *= 1 - 1 / FIND_MEMORY;
    ++*finds;
}

/* Replaces a warm run with a whole one. */
static bool repeat(struct shortcut *shortcut, struct target *target, const struct input *input,
                   const struct run_options *options, struct run *run, struct error *error)
{
    struct run warm = *run;
    if (!target_run(target, input, options, run, error))
        return false;
    if (take_sample(shortcut, input, run))
        count_find(shortcut, &shortcut->warm_finds);
    if (run->end != RUN_EXITED)
        return true;
    shortcut->compared++;
    shortcut->differed += warm.end != RUN_EXITED || warm.status != run->status;
    if (shortcut->differed >= MOST_DIFFERENCES &&
        shortcut->differed > DIFFERENCE_TOLERANCE * shortcut->compared)
        give_up(shortcut, target, "its runs kept ending otherwise than whole ones");
    return true;
}

static void pass_time(struct shortcut *shortcut, double seconds, bool was_whole)
{
    double share = shortcut->whole_finds / (shortcut->whole_finds + shortcut->warm_finds + 4);
    share = fmin(fmax(share, LEAST_WHOLE_SHARE), MOST_WHOLE_SHARE);
    shortcut->trial_debt -= seconds;
    if (shortcut->is_on) {
        shortcut->balance += seconds * (share - was_whole);
        shortcut->audit_balance += seconds * AUDIT_SHARE;
    }
}

size_t shortcut_run_chunk(struct shortcut *shortcut, struct target *target,
                          const struct input *seed, const struct input *inputs, size_t count,
                          const struct run_options *options, struct run *runs, struct error *error)
{
    if (options->executor != EXECUTOR_SNAPSHOT ||
        target_working_executor(target, EXECUTOR_SNAPSHOT) != EXECUTOR_SNAPSHOT)
        return target_run_chunk(target, inputs, count, options, runs, error);
    if (seed && wants_trial(shortcut, options))
        try_next(shortcut, target, seed, options);
    double start = clock_now();
    bool is_whole_turn =
        !shortcut->is_on || (shortcut->balance > 0 && options->recording == RECORD_NEWS);
    size_t ran = seed && !is_whole_turn
                     ? run_warm(shortcut, target, seed, inputs, count, *options, runs)
                     : 0;
    if (ran) {
        struct run *last = &runs[ran - 1];
        double end = clock_now();
        pass_time(shortcut, end - start, false);
        take_mutant(shortcut, inputs, runs);
        /* An input that a limit ended gets a second try anyway. */
        bool is_dull = last->end == RUN_EXITED && !last->last && !last->hit_count;
        if (options->counters || last->end == RUN_TIMED_OUT || last->end == RUN_CANCELLED ||
            (is_dull && shortcut->audit_balance <= 0))
            return ran;
        bool done = repeat(shortcut, target, &inputs[ran - 1], options, last, error);
        shortcut->audit_balance -= is_dull ? clock_now() - end : 0;
        return done ? ran : 0;
    }
    /* A whole run takes much longer, so its chunk is cut to last as long as a warm one. */
    if (seed && shortcut->is_on)
        count = is_whole_turn ? (size_t)ceil((double)count / shortcut->gain) : 1;
    ran = target_run_chunk(target, inputs, count, options, runs, error);
    bool has_found =
        ran && !options->counters && take_sample(shortcut, &inputs[ran - 1], &runs[ran - 1]);
    if (!seed || !ran || options->recording != RECORD_NEWS)
        return ran;
    take_mutant(shortcut, inputs, runs);
    if (has_found && shortcut->is_on)
        count_find(shortcut, &shortcut->whole_finds);
    double seconds = clock_now() - start;
    pass_time(shortcut, seconds, is_whole_turn);
    shortcut->whole_seconds += has_found ? 0 : seconds;
    shortcut->whole_runs += has_found ? 0 : ran;
    return ran;
}
