/* A set of numbers kept as ranges: which runs of a campaign are done. Empty when zeroed. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* From `first` up to, but without, `end`. */
struct range {
    uint64_t first, end;
};

/* Ascending; none overlap or touch. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

void ranges_add(struct ranges *ranges, struct range range);
/* The first numbers from `from` on that are not in the set. The last gap ends at UINT64_MAX. */
struct range ranges_gap(const struct ranges *ranges, uint64_t from);

/* As text with inclusive ends: "0-99 164-227". */
void ranges_format(const struct ranges *ranges, struct buffer *out);
bool ranges_parse(struct ranges *ranges, const char *text);
void ranges_free(struct ranges *ranges);
