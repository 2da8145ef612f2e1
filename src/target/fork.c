/* A fork server: each run is a copy of a process that has already started up. */
#include <stdlib.h>

#include "target/template.h"

static enum attempt fork_run(struct runner *runner, struct batch *batch, struct error *error)
{
    struct template *template = runner->state;
    if (!template) {
        runner->state = template = memory_zeroed(1, sizeof *template);
        enum attempt attempt = template_open(template, runner, batch, error);
        if (attempt != ATTEMPT_RAN)
            return attempt;
    }
    if (!sandbox_prepare(&runner->sandbox, batch->inputs, error))
        return ATTEMPT_FAILED;
    traps_begin_run(&template->traps, 0, batch->options);
    struct following following = {.sandbox = &runner->sandbox,
                                  .options = batch->options,
                                  .root = template_copy(template, error),
                                  .original = template->pid,
                                  .registers = &template->registers,
                                  .traps = &template->traps};
    if (!following.root)
        return ATTEMPT_FAILED;
    follow(runner->follower, &following, batch->runs);
    traps_end_run(&template->traps, 0, batch->runs);
    batch->count = 1;
    return ATTEMPT_RAN;
}

static void fork_close(struct runner *runner)
{
    if (runner->state)
        template_close(runner->state);
    free(runner->state);
}

const struct executor_methods fork_methods = {fork_run, fork_close};
