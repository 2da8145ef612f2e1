#include "sandbox/protection.h"

#include "base/log.h"
#include "launcher/protocol.h"
#include "sandbox/sandbox.h"

/* As LAUNCHER_HAS_* bits, found by trying. */
static unsigned find_granted(void)
{
    char *never_run[] = {"/", NULL};
    struct program program = {
        .command = {never_run, 1, 2}, .path = "/", .home = "/", .file_limit = DEFAULT_FILE_LIMIT};
    struct target_setup setup = {.program = &program};
    struct sandbox sandbox;
    struct error error;
    /* If this fails so will every run, with the reason. */
    unsigned granted = sandbox_open(&sandbox, &setup, "", &error) ? sandbox.granted : ~0U;
    sandbox_close(&sandbox);
    return granted;
}

void protection_warn(void)
{
    unsigned granted = find_granted();
    bool namespaces = granted & LAUNCHER_HAS_NAMESPACES, landlock = granted & LAUNCHER_HAS_LANDLOCK;
    if (!namespaces && !landlock)
        log_warning(
            "warning: neither user namespaces nor Landlock are available, so the program can "
            "write wherever you can.\nFuzz as a user that owns nothing of value, or in a "
            "container.");
    else if (!namespaces)
        log_warning(
            "warning: user namespaces are not available. Writes are still confined, but the "
            "program can change the modes and dates of your files.");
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
