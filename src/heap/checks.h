/* A copy of a binary's code in which every access through a pointer is checked first. */
#pragma once

#include "rewrite/copy.h"

struct check_site {
    struct copy_point point; /* the offset is where the check returns to */
    struct access access;
};

struct checked_copy {
    struct copy copy;
    LIST(struct check_site) sites; /* ascending */
};

/* Copies the functions that start below `end`. */
void checks_make(struct checked_copy *checked, const struct binary *binary, uint64_t end);
/* The access whose check returns to this offset, or NULL. */
const struct check_site *checks_find(const struct checked_copy *checked, uint64_t offset);
void checks_free(struct checked_copy *checked);
