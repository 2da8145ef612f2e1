/* Reads the dynamic loader's list of libraries, in a 64-bit process. The program can write to it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* The address of the list's last link, or 0. `record` is that of the loader's struct r_debug. */
uint64_t links_find_last(pid_t tid, uint64_t record);

struct link {
    uint64_t address;
    uint64_t bias;    /* from the file's addresses to the process's */
    struct stat file; /* zeros if it cannot be found */
};

/* Moves on from the link at `link->address`. Returns false if that is the last. */
bool links_next(pid_t tid, struct link *link);
