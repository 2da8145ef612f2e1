/* The programs that a campaign's settings name. */
#pragma once

#include "sandbox/program.h"
#include "store/names.h"
#include "store/settings.h"

struct subject {
    struct program program;
    struct program fixup, plain_build; /* each has no path if there is none */
    char digest[DIGEST_SIZE];          /* of the executables in the command */
};

/* `plain_build` may be NULL. Free the subject even after a failure. */
bool subject_init(struct subject *subject, const struct settings *settings, const char *plain_build,
                  struct error *error);
/* The program to analyse. */
struct program *subject_traced(struct subject *subject);
void subject_free(struct subject *subject);
