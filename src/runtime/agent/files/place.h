/* Where a path leads. */
#pragma once

#include "runtime/agent/files/descriptors.h"

struct place {
    long folder;       /* the real descriptor that the path starts from */
    const char *path;  /* as the program gave it */
    const char *name;  /* within the run's folder, or NULL if it leads elsewhere */
    struct file *file; /* if the agent keeps it; it may have been removed */
    char whole[2 * AGENT_PATH];
};

/* Call this whenever the working folder has changed. */
void place_note_working_folder(void);
void place_find(struct place *place, int folder, const char *path);
/* Whether it is a folder such as /proc/self/fd, whose contents would be the agent's. */
bool place_lists_descriptors(const struct place *place);
/* Gives the target of a link in that folder, with no NUL, and returns its length. Returns 0 for any
 * other path. */
size_t place_follow_descriptor(const char *link, char path[2 * AGENT_PATH]);
