#include "store/ranges.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The place of the first range that ends at `number` or later. */
static size_t first_reaching(const struct ranges *ranges, uint64_t number)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].end < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ranges_add(struct ranges *ranges, struct range range)
{
    if (range.first >= range.end)
        return;
    size_t at = first_reaching(ranges, range.first), past = at, count = ranges->count;
    for (; past < count && ranges->items[past].first <= range.end; past++) {
        range.first = LESSER(range.first, ranges->items[past].first);
        range.end = GREATER(range.end, ranges->items[past].end);
    }
    (void)LIST_APPEND(ranges);
    memmove(ranges->items + at + 1, ranges->items + past, (count - past) * sizeof range);
    ranges->items[at] = range;
    ranges->count = at + 1 + count - past;
}

struct range ranges_gap(const struct ranges *ranges, uint64_t from)
{
    size_t at = first_reaching(ranges, from);
    if (at < ranges->count && ranges->items[at].first <= from)
        from = ranges->items[at++].end;
    return (struct range){from, at < ranges->count ? ranges->items[at].first : UINT64_MAX};
}

void ranges_format(const struct ranges *ranges, struct buffer *out)
{
    LIST_EACH (range, ranges)
        buffer_printf(out, "%s%" PRIu64 "-%" PRIu64, range == ranges->items ? "" : " ",
                      range->first, range->end - 1);
}

bool ranges_parse(struct ranges *ranges, const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    uint64_t least = 0;
    for (char *rest = *copy ? copy : NULL, *word; (word = strsep(&rest, " "));) {
        const char *start = strsep(&word, "-");
        uint64_t first, last;
        if (!word || !text_to_number(start, &first) || !text_to_number(word, &last) ||
            first < least || last < first || last >= INT64_MAX)
            return false;
        least = last + 1;
        ranges_add(ranges, (struct range){first, least});
    }
    return true;
}

void ranges_free(struct ranges *ranges)
{
    free(ranges->items);
    *ranges = (struct ranges){0};
}
