#include "exec/change_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/protocol.h"
#include "process/tracee.h"
#include "process/x86_64.h"

static bool is_within(const char *path, const char *home, const char *folder)
{
    AUTO_FREE char *whole = *folder == '/' ? text_copy(folder) : text_format("%s/%s", home, folder);
    AUTO_FREE char *real = realpath(whole, NULL);
    size_t length = real ? strlen(real) : 0;
    return real && !strncmp(path, real, length) &&
           (length == 1 || !path[length] || path[length] == '/');
}

/* A path to the file as this process can follow it. The caller frees it. */
static char *name_of(const struct filtered_call *call)
{
    char path[PATH_MAX] = "";
    int fd = call->mark == LAUNCHER_CHANGE_PATH ? AT_FDCWD : (int)call->arguments[0];
    if (call->mark != LAUNCHER_CHANGE_FD)
        tracee_read(call->tid, call->arguments[call->mark == LAUNCHER_CHANGE_AT], path,
                    sizeof path - 1);
    static const char *const own[][2] = {
        {"/proc/self/", ""}, {"/proc/thread-self/", ""}, {"/dev/fd/", "fd/"}};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (text_starts_with(path, own[i][0]))
            return text_format("%s%s", proc_path(call->tid, own[i][1]).text,
                               path + strlen(own[i][0]));
    struct proc_path start =
        fd == AT_FDCWD ? proc_path(call->tid, "cwd") : proc_fd_path(call->tid, fd);
    return *path == '/' ? text_copy(path)
                        : text_format("%s%s%s", start.text, *path ? "/" : "", path);
}

void change_guard(const struct sandbox *sandbox, const struct filtered_call *call)
{
    const struct program *program = sandbox->setup->program;
    AUTO_FREE char *name = name_of(call);
    AUTO_CLOSE int fd = open(name, O_PATH | O_CLOEXEC);
    struct stat status;
    if (fd < 0 && errno == ENOENT) /* the call will say so */
        return;
    AUTO_FREE char *path = fd < 0 ? NULL : realpath(proc_fd_path(getpid(), fd).text, NULL);
    bool is_allowed =
        (!fstat(fd, &status) && (!status.st_nlink || S_ISFIFO(status.st_mode)) && !path) ||
        (path && is_within(path, "", sandbox->path));
    LIST_EACH (writable, &program->writable)
        is_allowed |= path && is_within(path, program->home, *writable);
    if (!is_allowed)
        cpu_skip_call(call->tid, -EACCES);
}
