/* Works out which of the user's files a run needs in its own folder. */
#pragma once

#include "target/program.h"

/* Paths that one run used, relative to its folder. */
struct file_needs {
    struct words missing; /* not found */
    struct words changed; /* to be written, but missing or denied */
    struct words made;    /* created, or to be */
};

/* Returns whether the program's fixtures changed. */
bool fixtures_learn(struct program *program, const struct file_needs *needs);
void file_needs_free(struct file_needs *needs);
