/* A Go program's functions, names and lines. It has no unwind tables, but its runtime needs a table
 * of its own, which stripping keeps. This reads that of Go 1.18 and later. */
#pragma once

#include "binary/binary.h"

/* Its texts hold for as long as the binary is open, and are untrusted. */
struct go_function {
    struct extent extent;
    const char *name;
    uint32_t record; /* for go_each_line */
};

/* It has no functions if the binary is not in Go. The last six are addresses and offsets. */
struct go_table {
    const uint8_t *bytes;
    size_t size;
    uint64_t count, text, names, units, files, values, functions;
};

struct go_table go_find_table(const struct binary *binary);
/* They are in order of address. False past the last. */
bool go_function_at(const struct go_table *table, size_t index, struct go_function *function);
/* Calls `take` at the start of each stretch of the function that has one line. */
typedef void go_line_taker(void *context, uint64_t address, const char *file, unsigned line);
void go_each_line(const struct go_table *table, const struct go_function *function,
                  go_line_taker *take, void *context);
/* Adds to the binary's functions those that are not the runtime's, whose path follows the clock. */
void go_add_functions(struct binary *binary);
