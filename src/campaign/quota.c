#include "campaign/quota.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static char *read_text(const char *folder, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    struct buffer text = {0};
    file_read_at(AT_FDCWD, path, 65536, &text);
    return buffer_take(&text);
}

/* No quota reads "max" under v2 and "-1" under v1. */
static double group_quota(const char *folder)
{
    AUTO_FREE char *both = read_text(folder, "cpu.max");
    AUTO_FREE char *v1_quota = read_text(folder, "cpu.cfs_quota_us");
    AUTO_FREE char *v1_period = read_text(folder, "cpu.cfs_period_us");
    char *rest;
    double quota = strtod(*both ? both : v1_quota, &rest);
    double period = strtod(*both ? rest : v1_period, NULL);
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

/* Any ancestor may be the strictest. In a container, often only the topmost is there to read. */
static double strictest_quota(const char *root, const char *controllers, char *group)
{
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = 0;
        AUTO_FREE char *folder = text_format("%s/sys/fs/cgroup/%s%s", root, controllers, group);
        least = fmin(least, group_quota(folder));
    }
    return least;
}

double quota_cores(const char *root)
{
    AUTO_FREE char *groups = read_text(root, "proc/self/cgroup");
    double least = INFINITY;
    for (char *rest = groups, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        AUTO_FREE char *listed = text_format(",%s,", controllers);
        if (!*controllers)
            least = fmin(least, strictest_quota(root, "", line));
        else if (strstr(listed, ",cpu,"))
            least = fmin(least, strictest_quota(root, "cpu", line));
    }
    return least;
}
