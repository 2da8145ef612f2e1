/* A finding as a campaign keeps it: with its inputs and how they differ from the seed. */
#pragma once

#include "store/names.h"
#include "triage/finding.h"

#define MAX_LISTED_CHANGES 32

struct change {
    uint64_t offset;
    uint8_t from, to;
};

#define NO_FLIP_COUNT UINT64_MAX

struct entry {
    struct finding finding;
    char extension[EXTENSION_SIZE];
    char seed[DIGEST_SIZE];  /* or "" */
    char *source;            /* the name of its seed, or of the file that was triaged */
    char build[DIGEST_SIZE]; /* the program digest that it was found with */
    double found_after;      /* seconds of its campaign or shard */
    uint64_t hits;

    /* Of the minimized input. */
    bool minimized; /* false while there may be more to take away */
    uint64_t size, flipped_bits;
    LIST(struct change) changes; /* the first MAX_LISTED_CHANGES */
    char digest[DIGEST_SIZE];
};

enum entry_file {
    ENTRY_ORIGINAL,
    ENTRY_MINIMIZED,
    ENTRY_REPORT,
    ENTRY_FILES
};

/* Relative to the campaign folder. The caller frees it. */
char *entry_path(const struct entry *entry, enum entry_file file);
/* Fills in the facts about the minimized input. `seed` may be NULL. */
void entry_measure(struct entry *entry, const struct buffer *input, const struct buffer *seed);
void entry_free(struct entry *entry);

struct database;
struct rows;
/* The columns that entry_read takes. */
#define ENTRY_COLUMNS                                                                         \
    "id, class, kind, detail, signal, site, signature, instruction, output, crashes, tries, " \
    "extension, seed, source, minimized, size, flipped_bits, digest, build, found_after"
void entry_read(struct entry *entry, struct rows *rows);
void entry_write(const struct entry *entry, struct database *database);
