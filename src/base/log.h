/* What symfuzz decided, and where it made do with less. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* One way of making do. `name` is a few lower-case words with hyphens, and stays as it is, since
 * reports carry it. */
struct fallback {
    char name[32];
    uint64_t count;
    char *reason; /* the first one given */
};

struct fallbacks {
    struct fallback *items;
    size_t count, capacity;
};

/* Call it before any thread starts. */
void log_set_verbose(bool verbose);

/* Shown only under --verbose. */
void log_decision(const char *format, ...) PRINTF_LIKE(1);
/* Tells the user now, and again in the report. */
void log_warning(const char *format, ...) PRINTF_LIKE(1);
/* Counts a fallback for the report. The first `shown` of that name are warnings too, and --verbose
 * shows all. Returns how many there have been. */
uint64_t log_fallback(const char *name, uint64_t shown, const char *format, ...) PRINTF_LIKE(3);

/* These move what has been logged since the last call into `out`. */
void log_take_fallbacks(struct fallbacks *out);
void log_take_warnings(struct words *out);
/* Adds to the fallback of that name. */
void fallbacks_add(struct fallbacks *fallbacks, const char *name, uint64_t count,
                   const char *reason);
void fallbacks_free(struct fallbacks *fallbacks);
