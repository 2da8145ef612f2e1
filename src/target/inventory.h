/* Describes a process to the agent that is to take its snapshot. */
#pragma once

#include "agent/protocol.h"
#include "target/template.h"

/* `pid` is a copy of the template that has not run. `setup` must be zeroed. */
bool inventory_take(struct agent_setup *setup, pid_t pid, const struct template *template,
                    const struct sandbox *sandbox, struct error *error);
