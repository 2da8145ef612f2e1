/* A finding as a campaign keeps it: with its inputs and how they differ from the seed. */
#pragma once

#include "exec/sandbox/program.h"
#include "store/finding.h"
#include "store/names.h"

#define MAX_LISTED_CHANGES 32

struct change {
    uint64_t offset;
    uint8_t from, to;
};

#define NO_FLIP_COUNT UINT64_MAX

/* The numbers of these three are stored. */
enum entry_state {
    STATE_OPEN,
    STATE_FIXED,
    STATE_REOPENED
};

/* What Memcheck made of a finding of the heap checker's. */
enum memcheck_result {
    MEMCHECK_UNTRIED,
    MEMCHECK_CONFIRMED,
    MEMCHECK_SILENT,
    MEMCHECK_UNAVAILABLE
};

enum shortening {
    SHORTEST_NONE,
    SHORTEST_SO_FAR,
    SHORTEST_FINAL
};

extern const char *const entry_state_names[STATE_REOPENED + 1];
/* By enum checker_kind. The first is NULL. */
extern const char *const checker_names[CHECKER_KINDS];

struct entry {
    struct finding finding;
    char extension[EXTENSION_SIZE];
    char seed[DIGEST_SIZE];  /* or "" */
    char *source;            /* the name of its seed, or of the file that was triaged */
    char build[DIGEST_SIZE]; /* the program digest that it was found with */
    double found_after;      /* seconds of its campaign or shard */
    uint64_t hits;
    enum checker_kind checker; /* that it takes to see it */
    char *checked_with;        /* the sanitizer build, if that is not the campaign's program */
    char cause[ID_SIZE];       /* the finding that a stricter checker makes of its input, or "" */
    /* That cause is a bad read, which the heap checker must let pass to see this finding. */
    bool follows_read;
    enum memcheck_result memcheck;
    enum entry_state state;
    char cured_by[DIGEST_SIZE]; /* the build in which it was last found to be fixed, or "" */

    /* Of the minimized input. */
    bool minimized; /* false while there may be more to take away */
    uint64_t size, flipped_bits;
    LIST(struct change) changes; /* the first MAX_LISTED_CHANGES */
    char digest[DIGEST_SIZE];

    enum shortening shortening; /* one finding of each defect gets a shortest input too */
    uint64_t shortest_size;
    char *excerpt; /* the start of that, as text or in hexadecimal, or NULL */
};

enum entry_file {
    ENTRY_ORIGINAL,
    ENTRY_MINIMIZED,
    ENTRY_SHORTEST,
    ENTRY_REPORT,
    ENTRY_FILES
};

/* Relative to the campaign folder. The caller frees it. */
char *entry_path(const struct entry *entry, enum entry_file file);
/* Fills in the facts about the minimized input. `seed` may be NULL. */
void entry_measure(struct entry *entry, const struct buffer *input, const struct buffer *seed);
/* The same for the shortest. */
void entry_measure_shortest(struct entry *entry, const struct buffer *input, bool is_final);
/* The start of an input, as text if it is text and else in hexadecimal. The caller frees it. */
char *entry_excerpt(const struct buffer *input);
void entry_free(struct entry *entry);

struct database;
struct rows;
/* The columns that entry_read takes. */
#define ENTRY_COLUMNS                                                                         \
    "id, class, kind, detail, signal, site, signature, instruction, output, crashes, tries, " \
    "extension, seed, source, minimized, size, flipped_bits, digest, build, found_after, "    \
    "checker, checked_with, report, cured_by, cause, memcheck, state, shortening, "           \
    "shortest_size, excerpt"
void entry_read(struct entry *entry, struct rows *rows);
void entry_write(const struct entry *entry, struct database *database);
void entry_write_state(const char *id, enum entry_state state, struct database *database);
void entry_write_cure(const char *id, const char *cured_by, struct database *database);
