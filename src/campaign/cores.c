#include "campaign/cores.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "campaign/quota.h"

#define WATCH_TIME 0.05 /* five of the kernel's ticks */

struct ticks {
    uint64_t idle, all;
};

static cpu_set_t allowed_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        CPU_ZERO(&allowed);
    return allowed;
}

size_t cores_usable(void)
{
    cpu_set_t allowed = allowed_cores();
    return (size_t)fmax(1, fmin(CPU_COUNT(&allowed), round(quota_cores(""))));
}

static void read_ticks(struct ticks cores[CPU_SETSIZE])
{
    enum {
        IDLE = 3,
        WAITING = 4,
        COLUMNS = 7 /* later ones count other machines' time, or count time twice */
    };
    AUTO_BUFFER text = {0};
    file_read_at(AT_FDCWD, "/proc/stat", MEGABYTE, &text);
    for (char *at = buffer_text(&text); (at = strstr(at, "\ncpu"));) {
        unsigned long core = strtoul(at + strlen("\ncpu"), &at, 10);
        for (int column = 0; core < CPU_SETSIZE && column < COLUMNS; column++) {
            uint64_t ticks = strtoull(at, &at, 10);
            cores[core].all += ticks;
            cores[core].idle += column == IDLE || column == WAITING ? ticks : 0;
        }
    }
}

cpu_set_t cores_idle(void)
{
    struct ticks before[CPU_SETSIZE] = {0}, after[CPU_SETSIZE] = {0};
    read_ticks(before);
    clock_sleep(WATCH_TIME);
    read_ticks(after);
    cpu_set_t idle = allowed_cores();
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (2 * (after[core].idle - before[core].idle) <= after[core].all - before[core].all)
            CPU_CLR(core, &idle);
    return idle;
}

/* A name in the abstract socket namespace is shared by all users, needs no file, and is given up
 * however its process ends. Nothing listens on it. */
static int claim(size_t core)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "symfuzz-core-%zu", core);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (const struct sockaddr *)&name, sizeof name))
        file_close(&fd);
    return fd;
}

int cores_pin(const cpu_set_t *idle)
{
    for (size_t core = 0; core < CPU_SETSIZE; core++) {
        int fd = CPU_ISSET(core, idle) ? claim(core) : -1;
        if (fd < 0)
            continue;
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(core, &one);
        if (!sched_setaffinity(0, sizeof one, &one))
            return fd;
        file_close(&fd);
    }
    return -1;
}
