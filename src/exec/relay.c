#include "exec/relay.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/runtime.h"
#include "exec/process/tracee.h"

/* Its inode, or 0 if the descriptor is not of a pipe. */
static ino_t pipe_at(pid_t tid, int fd)
{
    struct stat status;
    return !stat(proc_fd_path(tid, fd).text, &status) && S_ISFIFO(status.st_mode) ? status.st_ino
                                                                                  : 0;
}

void relay_begin(struct relay *relay, const struct call *call)
{
    AUTO_FREE char *executable = tracee_executable(call->tid);
    char words[PATH_MAX] = "";
    proc_read(call->tid, "cmdline", words, sizeof words);
    /* An option may change the bytes. */
    if (!strcmp(file_base_name(executable), "cat") && !memmem(words, sizeof words, "\0-", 2))
        relay->pipe = pipe_at(call->tid, STDOUT_FILENO);
}

bool relay_follow(struct relay *relay, const struct call *call)
{
    bool writes = text_starts_with(call->name, "write");
    bool reads = relay->pipe && !relay->has_arrived &&
                 (!strcmp(call->name, "read") || !strcmp(call->name, "readv"));
    ino_t pipe =
        (reads || writes) && call->result > 0 ? pipe_at(call->tid, (int)call->arguments[0]) : 0;
    if (pipe && writes) {
        uint64_t written = 0;
        table_get(&relay->written, pipe, &written);
        table_put(&relay->written, pipe, written + (uint64_t)call->result);
    }
    if (!pipe || writes || pipe != relay->pipe || pipe != pipe_at(call->tid, STDIN_FILENO))
        return false;
    AUTO_FREE char *executable = tracee_executable(call->tid);
    return relay->has_arrived = !runtime_is_filter(file_base_name(executable));
}

bool relay_is_whole(const struct relay *relay, size_t size)
{
    uint64_t written;
    return relay->has_arrived && table_get(&relay->written, relay->pipe, &written) &&
           written == size;
}
