#include "search/runner.h"

#include <math.h>

#include "base/clock.h"

/* Without --runs a mutant first gets LIMIT_FACTOR times its seed's cost on the fast executor, but
 * no less than the jitter of a timer and a few page faults. */
#define LEAST_SHORT_LIMIT 0.0005

void runner_open(struct runner *runner, struct profile *profile, const atomic_bool *stop)
{
    *runner = (struct runner){profile, .options = profile_options(profile)};
    runner->executor = runner->options.executor;
    runner->target =
        target_open(&(struct target_setup){profile->program, stop, .wrapper = profile->wrapper});
    runner->triage = triage_open(runner->target, profile->program, &runner->options);
}

void runner_close(struct runner *runner)
{
    triage_close(runner->triage);
    target_close(runner->target);
    *runner = (struct runner){0};
}

void runner_refresh(struct runner *runner)
{
    runner->options = profile_options(runner->profile);
    enum executor allowed = runner->options.executor;
    enum executor working = target_working_executor(runner->target, allowed);
    if (working != runner->executor && !runner->profile->program->checker)
        profile_note_executor(runner->profile, working,
                              working < allowed
                                  ? target_setback(runner->target, working + 1)->reason
                                  : "another worker has given it up");
    runner->executor = working;
}

double runner_short_limit(const struct runner *runner, double cost)
{
    /* Costs that were measured on one executor say little about a slower one. */
    if (runner->executor != runner->profile->calibrated)
        return runner->options.seconds;
    return fmin(runner->options.seconds, fmax(LEAST_SHORT_LIMIT, cost * LIMIT_FACTOR));
}

bool runner_judge(struct runner *runner, const struct input *input, const struct run *run,
                  struct outcome *outcome, struct error *error)
{
    *outcome = (struct outcome){.end = run->end,
                                .status = run->status,
                                .seconds = run->seconds,
                                .memory = run->memory,
                                .executor = run->executor};
    if (!triage_identify(runner->triage, input, run, &outcome->identity, error))
        return false;
    outcome->found = outcome->identity.id[0];
    outcome->is_bad_read =
        outcome->identity.objected && run->last && run->last->heap.deed == DEED_READ;
    return true;
}

bool runner_try(struct runner *runner, const struct input *input, enum executor executor,
                double seconds, struct outcome *outcome, struct error *error)
{
    struct run_options options = runner->options;
    options.executor = executor;
    options.seconds = seconds;
    struct run run;
    double start = clock_now();
    *outcome = (struct outcome){0};
    if (!target_run(runner->target, input, &options, &run, error))
        return false;
    if (run.seconds == 0)
        run.seconds = clock_now() - start;
    return runner_judge(runner, input, &run, outcome, error);
}
