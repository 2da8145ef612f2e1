/* A fork server: each run is a copy of a process that has already started up. */
#include <stdlib.h>

#include "target/template.h"

static enum attempt fork_run(struct engine *engine, struct batch *batch, struct error *error)
{
    struct template *template = engine->state;
    if (!template) {
        engine->state = template = memory_zeroed(1, sizeof *template);
        enum attempt attempt = template_open(template, engine, batch, HOLD_BEFORE_THREADS, error);
        if (attempt != ATTEMPT_RAN)
            return attempt;
    }
    if (!sandbox_prepare(&engine->sandbox, batch->inputs, error))
        return ATTEMPT_FAILED;
    traps_begin_run(&template->traps, 0, batch->options);
    struct following following = {.sandbox = &engine->sandbox,
                                  .options = batch->options,
                                  .root = template_copy(template, error),
                                  .original = template->pid,
                                  .registers = &template->registers,
                                  .traps = &template->traps};
    if (!following.root)
        return ATTEMPT_FAILED;
    follow(engine->follower, &following, batch->runs);
    traps_end_run(&template->traps, 0, batch->runs);
    batch->count = 1;
    return ATTEMPT_RAN;
}

static void fork_close(struct engine *engine)
{
    if (engine->state)
        template_close(engine->state);
    free(engine->state);
}

const struct executor_methods fork_methods = {fork_run, fork_close};
