/* How well a campaign tested the program, judged from what its folder holds. */
#pragma once

#include "store/record.h"

enum level {
    LEVEL_GOOD,
    LEVEL_WEAK,
    LEVEL_NONE,
    LEVELS
};
extern const char *const level_names[LEVELS], *const level_headlines[LEVELS];

struct reason {
    const char *name; /* stays as it is, since reports carry it */
    enum level level;
    char *text, *advice;
};

struct verdict {
    enum level level;
    LIST(struct reason) reasons; /* the gravest first */
    struct evidence evidence;    /* of all parts together */
};

struct report;
/* The rest of the report must be complete. */
void verdict_reach(struct verdict *verdict, const struct report *report);
void verdict_free(struct verdict *verdict);
/* Whether the program treats the seed as it does junk, and exits with an error. */
bool verdict_rejects_seed(const struct verdict *verdict, const struct seed_record *seed);
void verdict_describe(const struct verdict *verdict, struct buffer *out);
