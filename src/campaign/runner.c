#include "campaign/runner.h"

#include "base/clock.h"

void runner_open(struct runner *runner, const struct programs *programs, const atomic_bool *stop,
                 const struct run_options *options)
{
    *runner = (struct runner){.options = *options};
    runner->target =
        target_open(&(struct target_setup){.program = &programs->program, .stop = stop});
    runner->triage = triage_open(runner->target, &programs->program, &runner->options);
    if (programs->fixup.path)
        runner->fixer =
            target_open(&(struct target_setup){.program = &programs->fixup, .stop = stop});
}

void runner_close(struct runner *runner)
{
    if (runner->fixer)
        target_close(runner->fixer);
    if (runner->target) {
        triage_close(runner->triage);
        target_close(runner->target);
    }
    *runner = (struct runner){0};
}

enum verdict runner_judge(struct runner *runner, const struct input *input, const struct run *run,
                          struct outcome *outcome, struct error *error)
{
    *outcome = (struct outcome){
        .end = run->end, .status = run->status, .seconds = run->seconds, .memory = run->memory};
    if (run->end == RUN_CANCELLED)
        return VERDICT_CANCELLED;
    enum verdict verdict = triage_identify(runner->triage, input, run, &outcome->identity, error);
    outcome->found = verdict == VERDICT_FOUND;
    return verdict;
}

enum verdict runner_try(struct runner *runner, const struct input *input, enum executor executor,
                        double seconds, struct outcome *outcome, struct error *error)
{
    struct run_options options = runner->options;
    options.executor = executor;
    options.seconds = seconds;
    struct run run;
    double start = clock_now();
    *outcome = (struct outcome){0};
    if (!target_run(runner->target, input, &options, &run, error))
        return VERDICT_FAILED;
    if (run.seconds == 0)
        run.seconds = clock_now() - start;
    return runner_judge(runner, input, &run, outcome, error);
}
