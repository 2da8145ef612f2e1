/* The table of options: parsing and help both come from it. */
#pragma once

#include "cli/command.h"

struct option {
    const char *name; /* "-i" or "--time" */
    unsigned commands;
    const char *value; /* its name in the help, or NULL for a switch */
    /* Stores the value in the field. On failure the error says what is expected. */
    bool (*parse)(const char *text, void *field, struct error *error);
    size_t offset; /* of the field in struct arguments */
    const char *help;
};

/* One with no name follows the last. */
extern const struct option options[];
