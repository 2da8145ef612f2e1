/* Errors and warnings for the user. A function that can fail returns false or NULL and fills in a
 * struct error: the cause on the first line, the remedy on the next. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

struct error {
    char text[4096];
    bool cancelled; /* nothing went wrong: the work was told to stop */
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_add_line(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* For `return FAIL(error, ...)`. */
#define FAIL(...) (error_format(__VA_ARGS__), false)
/* For `return error_cancel(error)`. */
bool error_cancel(struct error *error);

/* Writes "symfuzz: " and the message to standard error, later lines indented and control
 * characters escaped. Any thread may call it. */
void notice(const char *format, ...) PRINTF_LIKE(1);

/* Shows lines that the next notice or status replaces on a terminal. NULL erases them. */
void notice_status(const char *line);
