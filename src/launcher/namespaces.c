#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/confine.h"
#include "launcher/protocol.h"

static bool write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;
    if (fd >= 0)
        close(fd);
    return written;
}

static bool map_to_itself(const char *path, unsigned id)
{
    char line[64];
    snprintf(line, sizeof line, "%u %u 1", id, id);
    return write_text(path, line);
}

static bool leave_namespaces(void)
{
    const int kinds = CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC;
    uid_t user = geteuid();
    gid_t group = getegid();
    /* In a user namespace root could no longer read other users' files. */
    if (!unshare(kinds))
        return true;
    return !unshare(kinds | CLONE_NEWUSER) && write_text("/proc/self/setgroups", "deny") &&
           map_to_itself("/proc/self/uid_map", user) && map_to_itself("/proc/self/gid_map", group);
}

static bool enter(const char *scratch, size_t size, char *const *writable)
{
    struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
    if (!leave_namespaces() ||
        mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &read_only, sizeof read_only))
        return false;
    for (; *writable; writable++) {
        struct mount_attr read_write = {.attr_clr = MOUNT_ATTR_RDONLY};
        if (strcmp(*writable, "/") != 0 &&
            mount(*writable, *writable, NULL, MS_BIND | MS_REC, NULL))
            continue;
        if (mount_setattr(AT_FDCWD, *writable, AT_RECURSIVE, &read_write, sizeof read_write))
            mount_setattr(AT_FDCWD, *writable, 0, &read_write, sizeof read_write);
    }
    char options[96];
    snprintf(options, sizeof options, "size=%zu,nr_inodes=%d,mode=700", size,
             2 * LAUNCHER_MOST_FILES);
    return !mount("scratch", scratch, "tmpfs", MS_NOSUID | MS_NODEV, options);
}

bool confine_namespaces(const char *scratch, size_t size, char *const *writable)
{
    /* Some systems allow the first steps and deny the rest. There is no way back from there, so a
     * child goes first. */
    pid_t scout = fork();
    if (!scout)
        _exit(!enter(scratch, size, writable));
    int status;
    return scout > 0 && waitpid(scout, &status, 0) == scout && !status &&
           enter(scratch, size, writable);
}
