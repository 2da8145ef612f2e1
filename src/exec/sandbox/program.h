/* What to run, and what it may do. */
#pragma once

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "binary/harness.h"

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

/* What looks for errors in a run that a plain one would not show. The strictest comes first. */
enum checker_kind {
    CHECKER_NONE,
    CHECKER_SANITIZER, /* a build that was named with --check-with */
    CHECKER_HEAP,
    CHECKER_LEAKS, /* a build with ASan, with its search for leaks switched on */
    CHECKER_MEMCHECK,
    CHECKER_KINDS
};

struct heap_checker;

struct program {
    struct words command;    /* as typed; "@@" stands for the input file */
    char *path;              /* of the executable, from the root */
    char *home;              /* the user's folder, where the command was typed */
    char *input_name;        /* a fixed path for the input, or NULL */
    struct words writable;   /* paths outside its folder that a run may write */
    struct words variations; /* see variation.h */
    LIST(struct fixture) fixtures;
    bool is_guessed;      /* nobody chose some of its words, so it is confined more strictly */
    bool crash_exit[256]; /* exit statuses that count as crashes */
    bool windowed;        /* it gets an X server, and a run ends when it goes idle */
    size_t file_limit;    /* the most that a run may write to one file */
    struct harness_facts harness;
    enum checker_kind checker;
    struct heap_checker *heap; /* with CHECKER_HEAP; not owned */
    bool ignores_reads;        /* so that the heap checker sees the writes that follow bad ones */

    /* Learned by target_survey. */
    char *reader;            /* the executable that reads the input, or NULL */
    struct words files;      /* the other files of code that the run loaded */
    struct words companions; /* pairs: a name in the run's folder, and the file that goes there */
    double linger;      /* seconds to wait for what the first process leaves; may be INFINITY */
    int panic_status;   /* that its runtime exits with after a panic, or 0 */
    int usual_status;   /* of the command, on the seed */
    bool makes_pipe;    /* some process of the run does */
    bool wants_leaks;   /* a sanitizer's options ask for them to be found */
    bool sanitized;     /* built with ASan or MSan */
    bool is_32_bit;     /* true of the process that reads the input */
    bool is_wrapped;    /* the process or the executable that it starts as is not the reader */
    bool is_piped;      /* the reader's standard input is a pipe, which cat fills with the input */
    bool is_alone;      /* the run's other processes are only shells and common filters */
    bool needs_wrapper; /* the reader alone gives other results; the start-up check may set it */
    bool lazy_binding;  /* it does not start with every symbol bound at once */
};

/* Finds the executable as a shell in `home` would. NULL for `home` means the current folder. */
bool program_init(struct program *program, const struct words *command, const char *home,
                  struct error *error);
/* The helper that must be put before its command, or NULL. The caller frees it. */
char *program_runner(const struct program *program);
/* A path of the user's, from the root and with its links resolved if it exists. The caller frees
 * it. */
char *program_resolve(const struct program *program, const char *path);
/* Where the input lies in a run's folder, if it has a fixed path. Otherwise NULL. */
const char *program_input_in_folder(const struct program *program);
void program_copy(struct program *copy, const struct program *program);
bool program_has_crash_exit(const struct program *program);
/* Whether a run that exits so may have crashed. After a panic, only its output can tell. */
bool program_suspects_exit(const struct program *program, int status);
/* Which word of the command names the reader: 0, unless a wrapper such as env comes first. */
size_t program_reader_index(const struct program *program);
bool program_reads_stdin(const struct program *program);
void program_free(struct program *program);
