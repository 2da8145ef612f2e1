#include "target/executor.h"

static enum attempt snapshot_run(struct runner *runner, struct batch *batch, struct error *error)
{
    (void)runner;
    (void)batch;
    error_format(error, "this build lacks it");
    return ATTEMPT_REFUSED;
}

const struct executor_methods snapshot_methods = {snapshot_run, NULL};
