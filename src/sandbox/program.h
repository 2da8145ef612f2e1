/* What to run, and what it may do. */
#pragma once

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

/* What a run may write to one file, unless the campaign finds that the seed needs more. */
#define DEFAULT_FILE_LIMIT (256 * MEGABYTE)

/* Something from the user's folder that every run finds in its own, under the same name. */
struct fixture {
    enum fixture_kind {
        FIXTURE_LINK,
        FIXTURE_FOLDER,
        FIXTURE_COPY
    } kind;
    char *name;
};

struct program {
    struct words command;  /* as typed; "@@" stands for the input file */
    char *path;            /* of the executable, from the root */
    char *home;            /* the user's folder, where the command was typed */
    char *input_name;      /* a fixed name for the input, with no folder, or NULL */
    struct words writable; /* paths outside its folder that a run may write */
    LIST(struct fixture) fixtures;
    bool crash_exit[256]; /* exit statuses that count as crashes */
    bool windowed;        /* it gets an X server, and a run ends when it goes idle */
    size_t file_limit;    /* the most that a run may write to one file */

    /* Learned by target_survey. */
    bool sanitized;    /* built with ASan or MSan */
    bool is_32_bit;    /* true of the process that reads the input */
    bool lazy_binding; /* it does not start with every symbol bound at once */
};

/* Finds the executable as a shell in `home` would. NULL for `home` means the current folder. */
bool program_init(struct program *program, const struct words *command, const char *home,
                  struct error *error);
bool program_reads_stdin(const struct program *program);
void program_free(struct program *program);
