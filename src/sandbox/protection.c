#include "sandbox/protection.h"

#include "base/log.h"
#include "launcher/protocol.h"
#include "sandbox/sandbox.h"

bool protection_find(unsigned *granted, struct error *error)
{
    char *never_run[] = {"/", NULL};
    struct program program = {
        .command = {never_run, 1, 2}, .path = "/", .home = "/", .file_limit = DEFAULT_FILE_LIMIT};
    struct target_setup setup = {.program = &program};
    struct sandbox sandbox;
    bool opened = sandbox_open(&sandbox, &setup, "", error);
    *granted = sandbox.granted;
    sandbox_close(&sandbox);
    return opened;
}

void protection_warn(void)
{
    unsigned granted;
    struct error error;
    if (!protection_find(&granted, &error)) /* so will every run fail, with the reason */
        return;
    if (!(granted & LAUNCHER_HAS_FIXED_ADDRESSES))
        log_fallback(
            "random-addresses", 1,
            "address randomization cannot be switched off here, as in Docker by default. A "
            "bug that depends on addresses may come and go.\n\"symfuzz doctor\" says how "
            "to allow it.");
    bool namespaces = granted & LAUNCHER_HAS_NAMESPACES, landlock = granted & LAUNCHER_HAS_LANDLOCK;
    if (!namespaces && !landlock)
        log_warning(
            "warning: neither user namespaces nor Landlock are available, so the program can "
            "write wherever you can.\nFuzz as a user that owns nothing of value, or in a "
            "container.");
    else if (!namespaces && granted & LAUNCHER_HAS_GUARDED_CHANGES)
        notice("user namespaces are not available, so Landlock and seccomp confine the program's "
               "writes.");
    else if (!namespaces)
        log_warning(
            "warning: user namespaces are not available. The program can change the modes and "
            "dates of your files, and before Linux 6.2 it can empty them.");
    else if (!landlock)
        log_warning(
            "warning: Landlock is not available. Files are still read-only to the program, but "
            "it can write to devices and pipes that you can.");
    if (!(granted & LAUNCHER_HAS_SECCOMP))
        log_warning(
            "warning: seccomp is not available, so the program can signal your other processes "
            "and open %s.",
            namespaces ? "local sockets" : "network connections");
}
