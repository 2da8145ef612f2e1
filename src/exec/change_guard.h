/* Where there are no read-only mounts, lets a run change only its own files. */
#pragma once

#include "process/calls.h"
#include "sandbox/sandbox.h"

/* For a call with one of the marks LAUNCHER_CHANGE_*. */
void change_guard(const struct sandbox *sandbox, const struct filtered_call *call);
