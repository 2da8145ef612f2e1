/* No version of Landlock covers a file's mode, owner, dates, attributes or flags, and before the
 * third it lets any file be cut short. Read-only mounts stop all that, where there are any. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <seccomp.h>

#include "launcher/confine.h"
#include "launcher/protocol.h"

static const struct {
    unsigned mark;
    const char *calls[16];
} rules[] = {
    {LAUNCHER_CHANGE_PATH,
     {"truncate", "truncate64", "chmod", "chown", "chown32", "lchown", "lchown32", "utime",
      "utimes", "setxattr", "lsetxattr", "removexattr", "lremovexattr"}},
    {LAUNCHER_CHANGE_FD, {"fchmod", "fchown", "fchown32", "fsetxattr", "fremovexattr"}},
    {LAUNCHER_CHANGE_AT, {"fchmodat", "fchownat", "futimesat", "utimensat", "utimensat_time64"}},
};

static bool trace_if(scmp_filter_ctx filter, unsigned mark, int call, struct scmp_arg_cmp test)
{
    return !seccomp_rule_add(filter, SCMP_ACT_TRACE(mark), call, 1, test);
}

static bool load_traced(void)
{
    const uint64_t cutting = O_TRUNC | O_ACCMODE,
                   requests[] = {FS_IOC_SETFLAGS, FS_IOC32_SETFLAGS, FS_IOC_FSSETXATTR};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool made = filter && !seccomp_arch_add(filter, SCMP_ARCH_X86);
    for (size_t i = 0; made && i < sizeof rules / sizeof *rules; i++)
        for (const char *const *call = rules[i].calls; *call; call++)
            made &= !seccomp_rule_add(filter, SCMP_ACT_TRACE(rules[i].mark),
                                      seccomp_syscall_resolve_name(*call), 0);
    /* O_TRUNC works without asking to write, in two of the four modes. */
    for (uint64_t mode = O_RDONLY; mode <= O_ACCMODE; mode += O_ACCMODE)
        made = made &&
               trace_if(filter, LAUNCHER_CHANGE_PATH, SCMP_SYS(open),
                        SCMP_A1(SCMP_CMP_MASKED_EQ, cutting, O_TRUNC | mode)) &&
               trace_if(filter, LAUNCHER_CHANGE_AT, SCMP_SYS(openat),
                        SCMP_A2(SCMP_CMP_MASKED_EQ, cutting, O_TRUNC | mode));
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        made = made && trace_if(filter, LAUNCHER_CHANGE_FD, SCMP_SYS(ioctl),
                                SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, requests[i]));
    made = made && !seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1) && !seccomp_load(filter);
    seccomp_release(filter);
    return made;
}

/* openat2, fchmodat2, setxattrat, removexattrat and file_setattr go by number, as libseccomp may
 * not know them. Programs fall back on older calls. */
static bool load_refused(void)
{
    static const int calls[] = {437, 452, 463, 466, 469};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool made = filter && !seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    for (size_t i = 0; made && i < sizeof calls / sizeof *calls; i++)
        made = !seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), calls[i], 0);
    made = made && !seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1) && !seccomp_load(filter);
    seccomp_release(filter);
    return made;
}

bool confine_changes(void)
{
    return load_traced() && load_refused();
}
