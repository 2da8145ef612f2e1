/* Which kinds of confinement this kernel grants this user. */
#pragma once

#include <stdbool.h>

struct protection {
    bool namespaces, landlock, seccomp;
};

/* Found once, by trying. */
struct protection protection_available(void);
/* Says what is missing and what follows from that, if anything is. */
void protection_warn(void);
