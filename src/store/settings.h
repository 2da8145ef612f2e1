/* What a campaign runs, and how. Texts are owned, and NULL when unset. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct settings {
    struct words command, writable, crash_exits;
    char *home, *input_name, *fixup;
    bool gui;
    struct words check_with, with; /* sanitizer builds, and the checks that were asked for */
    char *program_digest;
    /* Of the executable that reads the input: "NAME VERSION", its build id, and its compiler with
     * the options. */
    char *package, *build_id, *producer;
    bool uses_home;           /* it needs files from that folder */
    uint64_t program_at;      /* the word of the command that a sanitizer build replaces */
    struct words environment; /* "NAME=value" for each variable that matters; "NAME" for a secret */

    char *strategy; /* or STRATEGY_TRIAGE */
    double ratio_low, ratio_high;
    uint64_t rng_seed;
    char *analysis_digest;  /* of the options that the stored analyses were made with */
    char *part;             /* the key of the part that this folder's own runs add to */
    double earlier_seconds; /* these two went to earlier builds, and are not the budget's */
    uint64_t earlier_runs;

    char *executor;
    double run_seconds;
    uint64_t run_memory;
};

#define STRATEGY_TRIAGE "triage"

struct database;
void settings_read(struct settings *settings, struct database *database);
void settings_write(const struct settings *settings, struct database *database);

/* Replaces one of the texts with a copy of `value`, which may be NULL. */
void settings_set(char **text, const char *value);
void settings_copy(struct settings *copy, const struct settings *settings);
/* Whether both run the same program in the same way. If not, `difference` names what changed. */
bool settings_same_target(const struct settings *old, const struct settings *new,
                          struct error *difference);
void settings_free(struct settings *settings);
