/* What Linux has gained since 4.18, and glibc since 2.28, so that symfuzz builds with their
 * headers. Whether the running kernel has a thing is always found out by trying it. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_faccessat2
#define SYS_faccessat2 439
#endif
#ifndef SYS_mount_setattr
#define SYS_mount_setattr 442
#endif
#ifndef SYS_landlock_create_ruleset
#define SYS_landlock_create_ruleset 444
#define SYS_landlock_add_rule 445
#define SYS_landlock_restrict_self 446
#endif

/* These have names of our own, since headers declare them in ways that cannot be tested for. */

enum {
    KERNEL_TRAP_WATCH = 4,         /* as si_code */
    KERNEL_SET_USER_DISPATCH = 59, /* for prctl */
    KERNEL_GET_CALL_INFO = 0x420e, /* for ptrace */
    KERNEL_GET_RSEQ = 0x420f
};

struct kernel_call_info {
    uint8_t stage, padding[3];
    uint32_t architecture;
    uint64_t pc, sp;
    union {
        struct {
            uint64_t number, arguments[6];
            uint32_t mark; /* at a seccomp stop */
        };
        int64_t result;
    };
};
#define KERNEL_CALL_EXIT 2 /* as `stage` */

struct kernel_rseq {
    uint64_t address;
    uint32_t size, signature, flags, padding;
};
