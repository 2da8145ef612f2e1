#include "campaign/startup.h"

#include <math.h>

#include "campaign/dry_run.h"
#include "campaign/fixup.h"
#include "campaign/probe.h"
#include "campaign/seed.h"
#include "campaign/tunables.h"
#include "sandbox/protection.h"

#define AUTO_SURVEY CLEANUP(survey_free) struct survey

static enum verdict try_seed(struct campaign *job, const struct seed *seed, struct outcome *outcome,
                             struct error *error)
{
    const struct settings *given = &job->options->settings;
    struct run_options limits = check_limits(given);
    struct input input = seed_input(seed);
    struct program *program = &job->programs.program;
    AUTO_SURVEY survey = {0};
    enum verdict verdict =
        check_reading(program, &input, &limits, job->options->stop, &survey, error);
    if (verdict != VERDICT_FINE)
        return verdict;

    AUTO_RUNNER runner;
    runner_open(&runner, &job->programs, job->options->stop, &limits);
    verdict = check_seed(&runner, &input, seed->record.name, given, outcome, error);
    if (verdict_halts(verdict))
        return verdict;
    bool failed = verdict == VERDICT_FOUND || outcome->status != 0;
    return check_denials(program, &survey, failed, error) == VERDICT_FINE ? verdict : VERDICT_FOUND;
}

static enum verdict find_good_seed(struct campaign *job, struct seed **good,
                                   struct outcome *outcome, struct error *error)
{
    /* The tries are spread out, since neighbours share an extension and may share a fault. */
    size_t count = job->seeds.count, tries = LESSER(count, STARTUP_SEED_TRIES);
    for (size_t i = 0; i < tries; i++) {
        *good = &job->seeds.items[i * count / tries];
        enum verdict verdict = try_seed(job, *good, outcome, error);
        if (verdict != VERDICT_FOUND)
            return verdict;
        if (i + 1 < tries)
            prepare_skip(job, *good, error);
    }
    if (count > 1)
        error_add_line(error, "None of the %zu seeds tried was fit to use.", tries);
    return VERDICT_FAILED;
}

/* Surveys a program that serves the campaign, if there is one. */
static enum verdict check_aide(struct campaign *job, struct program *program, const char *option,
                               const struct input *seed, struct error *error)
{
    if (!program->path)
        return VERDICT_FINE;
    struct run_options limits = check_limits(&(struct settings){0});
    AUTO_SURVEY survey = {0};
    enum verdict verdict =
        check_reading(program, seed, &limits, job->options->stop, &survey, error);
    if (verdict != VERDICT_FOUND)
        return verdict;
    error_format(error, "the command of %s never read its input.\nCheck that it works by hand.",
                 option);
    check_add_output(error, survey.output.data, survey.output.size);
    return VERDICT_FAILED;
}

static enum verdict check_fixup(struct runner *runner, const struct input *seed,
                                struct error *error)
{
    AUTO_BUFFER repaired = {0};
    enum verdict verdict = fixup_repair(runner, seed, &repaired, error);
    if (verdict_halts(verdict))
        return verdict;
    if (verdict == VERDICT_FOUND && repaired.size)
        return VERDICT_FINE;
    AUTO_BUFFER output = {0};
    target_output(runner->fixer, sizeof error->text, &output);
    error_format(error, "the command of --fixup failed on the seed, or left nothing of it.\n"
                        "It must exit with 0, and either edit the file @@ or, with no @@, copy its "
                        "standard input to its standard output, repaired.");
    check_add_output(error, output.data, output.size);
    return VERDICT_FAILED;
}

static enum verdict experiment(struct campaign *job, const struct input *input,
                               const struct outcome *seed_run, struct error *error)
{
    struct run_options options = job_run_options(job);
    AUTO_RUNNER runner;
    runner_open(&runner, &job->programs, job->options->stop, &options);
    double seconds =
        seed_run ? fmax(seed_run->seconds * LIMIT_FACTOR, BATCH_TIME) : LEAST_TIME_LIMIT;
    AUTO_BUFFER why = {0};
    enum verdict verdict = probe_executors(&runner, input, seconds, job->automatic, &why, error);
    job->executor = job->first_executor = runner.options.executor;
    if (verdict == VERDICT_FINE && seed_run && job->plan.strategy)
        verdict = runner.fixer ? check_fixup(&runner, input, error)
                               : probe_checksum(&runner, input, seed_run->status, seconds, error);
    if (verdict == VERDICT_FINE)
        notice("executor %s (%s), %zu worker%s, limits of %.0f ms and %zu MB a run.",
               executor_names[job->executor], buffer_text(&why), job->workers,
               text_plural(job->workers), options.seconds * 1000, options.memory / MEGABYTE);
    return verdict;
}

static enum verdict start_blind(struct campaign *job, const struct input *sample,
                                struct error *error)
{
    job_raise_limits(job, BLIND_TIME_LIMIT, BLIND_MEMORY_LIMIT);
    struct run_options limits = job_run_options(job);
    struct program *program = &job->programs.program;
    AUTO_SURVEY survey = {0};
    enum verdict verdict =
        check_reading(program, sample, &limits, job->options->stop, &survey, error);
    if (verdict != VERDICT_FINE)
        return verdict == VERDICT_FOUND ? VERDICT_FAILED : verdict;
    check_denials(program, &survey, false, error);
    return experiment(job, sample, NULL, error);
}

enum verdict startup_check(struct campaign *job, const struct input *sample, struct error *error)
{
    protection_warn();
    if (!job->seeds.count)
        return start_blind(job, sample, error);

    struct seed *seed = NULL;
    struct outcome outcome = {0};
    enum verdict verdict = find_good_seed(job, &seed, &outcome, error);
    if (verdict != VERDICT_FINE)
        return verdict;
    notice("%s reads its input, and ends with status %d on %s in %.1f ms.",
           job->settings.command.items[0], outcome.status, seed->record.name,
           outcome.seconds * 1000);
    prepare_limits(job, &outcome);
    seed->checked = true;

    struct input input = seed_input(seed);
    verdict = check_aide(job, &job->programs.fixup, "--fixup", &input, error);
    if (verdict == VERDICT_FINE)
        verdict = check_aide(job, &job->programs.plain_build, "--analyze-with", &input, error);
    return verdict == VERDICT_FINE ? experiment(job, &input, &outcome, error) : verdict;
}
