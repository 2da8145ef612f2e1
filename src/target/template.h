/* A process held short of its input, and copied for each use. */
#pragma once

#include "target/approach.h"

struct open_file {
    int fd, flags;
    uint64_t offset;
    struct stat status;
};

struct template
{
    pid_t pid;
    cpu_registers registers; /* with which a copy carries on */
    LIST(struct open_file) files;
    struct traps traps;
};

/* Starts the program on the batch's first input, and records the sandbox as it is at the hold.
 * ATTEMPT_RAN means that the template is ready. Close it in any case. */
enum attempt template_open(struct template *template, struct engine *engine,
                           const struct batch *batch, enum hold hold, struct error *error);
void template_close(struct template *template);

/* Rewinds the open files and makes a copy, traced, with its first stop still to come. Returns 0 on
 * failure. */
pid_t template_copy(const struct template *template, struct error *error);
