#include "campaign/discovery/trial.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "runtime/spy/protocol.h"
#include "search/profile.h"

/* A command or a sample that takes longer than this is of no use for fuzzing. */
#define TRIAL_SECONDS 2.0
#define KEPT_OUTPUT MEGABYTE

bool trials_open(struct trials *trials, const struct settings *settings, const atomic_bool *stop,
                 struct error *error)
{
    *trials =
        (struct trials){.stop = stop, .run_seconds = GREATER(settings->run_seconds, TRIAL_SECONDS)};
    return programs_init(&trials->programs, settings, NULL, error);
}

void trials_close(struct trials *trials)
{
    target_close(trials->target);
    coverage_free(&trials->coverage);
    programs_free(&trials->programs);
}

void trials_allow(struct trials *trials, double seconds)
{
    trials->deadline = clock_now() + seconds;
}

bool trials_go_on(const struct trials *trials)
{
    return !trials->has_failed && !*trials->stop && clock_now() < trials->deadline;
}

bool trials_check(const struct trials *trials, struct error *error)
{
    if (*trials->stop)
        return FAIL(error, "stopped during start-up, before anything was tested.");
    if (trials->has_failed)
        *error = trials->failure;
    return !trials->has_failed;
}

static struct run_options limits(const struct trials *trials)
{
    return (struct run_options){.seconds = trials->run_seconds, .memory = SEED_MEMORY_LIMIT};
}

static void close_target(struct trials *trials)
{
    target_close(trials->target);
    trials->target = NULL;
}

static void take_command(struct trials *trials, const struct words *command)
{
    struct words *own = &trials->programs.program.command;
    bool is_same = own->count == command->count;
    for (size_t i = 0; is_same && i < own->count; i++)
        is_same = !strcmp(own->items[i], command->items[i]);
    if (is_same)
        return;
    close_target(trials);
    words_free(own);
    words_add_all(own, command);
}

static bool run_once(struct trials *trials, const struct words *command, const struct input *input,
                     struct coverage *coverage, struct run *run)
{
    take_command(trials, command);
    if (!trials->target)
        trials->target =
            target_open(&(struct target_setup){&trials->programs.program, .stop = trials->stop});
    struct run_options options = limits(trials);
    options.executor = trials->executor;
    options.coverage = coverage;
    options.request.thorough = true;
    trials->has_failed =
        trials->has_failed || !target_run(trials->target, input, &options, run, &trials->failure);
    return !trials->has_failed;
}

double trials_time(struct trials *trials, const struct words *command, const struct input *input)
{
    struct run run;
    return run_once(trials, command, input, NULL, &run) ? run.seconds : 0;
}

struct trial trials_run(struct trials *trials, const struct words *command,
                        const struct input *input)
{
    struct run run;
    struct trial trial = {.status = -1};
    if (!run_once(trials, command, input, &trials->coverage, &run))
        return trial;
    trial.status = run.end == RUN_EXITED ? run.status : -1;
    trial.crashed = run.end == RUN_SIGNALLED;
    for (size_t i = 0; i < run.hit_count; i++)
        if (!coverage_has(run.hits[i]))
            *LIST_APPEND(&trial.blocks) = run.hits[i];
    AUTO_FREE char *line = text_command_line(command);
    log_decision("trial of %s on %s: status %d, %zu blocks.", line,
                 input->path ? input->path : "a made-up file", trial.status, trial.blocks.count);
    return trial;
}

void trials_survey(struct trials *trials, const struct words *command, const struct input *input,
                   struct survey *survey)
{
    take_command(trials, command);
    close_target(trials);
    struct run_options options = limits(trials);
    *survey = (struct survey){.status = -1};
    trials->has_failed =
        trials->has_failed || !target_survey(&trials->programs.program, input, &options,
                                             trials->stop, survey, &trials->failure);
    AUTO_FREE char *line = text_command_line(command);
    log_decision("trial of %s: it %s the file, with status %d.", line,
                 survey->read_input ? "reads" : "does not read", survey->status);
}

void trials_listen(struct trials *trials, const struct words *command, bool spies,
                   const struct input *input, struct buffer *output)
{
    AUTO_WORDS environment = {0};
    AUTO_FREE char *spy = spies ? file_helper(SPY_NAME, &trials->failure) : NULL;
    if ((trials->has_failed |= spies && !spy))
        return;
    if (spy)
        words_add_format(&environment, "LD_PRELOAD=%s", spy);
    words_add(&environment, "LANGUAGE=en");
    take_command(trials, command);
    struct target *target = target_open(&(struct target_setup){
        &trials->programs.program, trials->stop, .environment = &environment});
    struct run_options options = limits(trials);
    options.keep_stdout = !spies;
    AUTO_BUFFER printed = {0};
    struct run run;
    trials->has_failed = !target_run(target, input, &options, &run, &trials->failure);
    target_output(target, KEPT_OUTPUT, &printed);
    target_close(target);
    buffer_append(output, buffer_text(&printed), printed.size);
    buffer_printf(output, "\n");
}

void trials_mark(struct trials *trials, const struct trial *trial)
{
    LIST_EACH (hit, &trial->blocks)
        coverage_mark(&trials->coverage, *hit);
}

size_t trial_news(const struct trial *trial)
{
    size_t count = 0;
    LIST_EACH (hit, &trial->blocks)
        count += !coverage_has(*hit);
    return count;
}

void trial_free(struct trial *trial)
{
    free(trial->blocks.items);
    *trial = (struct trial){0};
}
