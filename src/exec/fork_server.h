/* A process held short of its input, and copied for each use. */
#pragma once

#include "exec/fork_point.h"

struct open_file {
    int fd, flags;
    uint64_t offset;
    struct stat status;
    bool is_of_pipeline; /* its far end was another process's */
};

struct fork_server {
    pid_t pid;
    cpu_registers registers; /* with which a copy carries on */
    LIST(struct open_file) files;
};

/* Starts the program on the chunk's first input, and records the sandbox as it is at the hold.
 * ATTEMPT_RAN means that the fork server is ready. Close it in any case. */
enum attempt fork_server_open(struct fork_server *server, struct engine *engine,
                              const struct input_chunk *chunk, struct error *error);
void fork_server_close(struct fork_server *server);

/* Rewinds the open files and makes a copy, traced, with its first stop still to come. Returns 0 on
 * failure. */
pid_t fork_server_copy(const struct fork_server *server, struct error *error);
