#include "exec/install/links.h"

#include <limits.h>
#include <link.h>

#include "exec/process/tracee.h"

/* A list that is longer than this may be a ring. */
#define MOST_LINKS 4096

static uint64_t read_pointer(pid_t tid, uint64_t address)
{
    uint64_t pointer = 0;
    tracee_read(tid, address, &pointer, sizeof pointer);
    return pointer;
}

uint64_t links_find_last(pid_t tid, uint64_t record)
{
    uint64_t link = record ? read_pointer(tid, record + offsetof(struct r_debug, r_map)) : 0;
    for (size_t i = 0; link && i < MOST_LINKS; i++) {
        uint64_t next = read_pointer(tid, link + offsetof(struct link_map, l_next));
        if (!next)
            return link;
        link = next;
    }
    return 0;
}

bool links_next(pid_t tid, struct link *link)
{
    uint64_t next = read_pointer(tid, link->address + offsetof(struct link_map, l_next));
    if (!next)
        return false;
    *link =
        (struct link){next, .bias = read_pointer(tid, next + offsetof(struct link_map, l_addr))};
    char path[PATH_MAX] = "";
    tracee_read(tid, read_pointer(tid, next + offsetof(struct link_map, l_name)), path,
                sizeof path - 1);
    if (*path == '/')
        stat(path, &link->file);
    return true;
}
