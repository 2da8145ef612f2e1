#include "model/bit_counts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define SEPARATORS "\t,;"
#define REMEDY                                                                              \
    "Give each line a number of bits and, if you like, how many crashes needed that many, " \
    "as in \"6,535\"."

/* Counted from the data that Cha, Woo and Brumley published with "Program-Adaptive Mutational
 * Fuzzing" (IEEE S&P 2015): data/minbit.csv in their repository. */
static const uint8_t published[] = {
#include "buggy-bit-counts.inc"
};

/* Empty fields at the end of the line, which spreadsheets add, are dropped. */
static void split_fields(struct words *fields, const char *line)
{
    while (line[strspn(line, " \"" SEPARATORS)]) {
        const char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
        const char *start = closing ? line + 1 + strspn(line + 1, " ") : line;
        const char *end = closing ? closing : line + strcspn(line, " " SEPARATORS);
        line = closing ? closing + 1 : end;
        while (end > start && end[-1] == ' ')
            end--;
        words_add_format(fields, "%.*s", (int)(end - start), start);
        line += strspn(line, " \t");
        if (*line == ',' || *line == ';')
            line += 1 + strspn(line + 1, " \t");
    }
}

static bool is_header(const struct words *fields)
{
    LIST_EACH (field, fields)
        if (isdigit((unsigned char)(*field)[strspn(*field, "+-.")]))
            return false;
    return true;
}

/* Returns what is wrong with the row, or NULL. */
static const char *parse_row(const struct words *fields, bool reversed, struct bit_count *row)
{
    *row = (struct bit_count){.crashes = 1};
    if (fields->count > 2)
        return "has more than two columns";
    if (fields->count <= reversed || !text_to_number(fields->items[reversed], &row->bits) ||
        !row->bits)
        return "does not have a whole number of bits, 1 or more";
    if (fields->count == 2 && !text_to_number(fields->items[!reversed], &row->crashes))
        return "has a count of crashes that is not a whole number";
    return row->crashes > UINT32_MAX ? "has too large a count of crashes" : NULL;
}

/* What a spreadsheet saves for a cell that it could not work out. It would pass for a comment. */
static bool has_failed_cell(const char *whole_line)
{
    static const char *const marks[] = {"#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?"};
    const char *comment = strchr(whole_line, '#');
    for (size_t i = 0; comment && i < COUNT_OF(marks); i++)
        if (text_starts_with(comment, marks[i]))
            return true;
    return false;
}

static int compare_bits(const void *left, const void *right)
{
    const struct bit_count *a = left, *b = right;
    return (a->bits > b->bits) - (a->bits < b->bits);
}

static void sort_and_merge(struct bit_counts *counts)
{
    qsort(counts->items, counts->count, sizeof *counts->items, compare_bits);
    struct bit_count *last = counts->items;
    for (size_t i = 1; i < counts->count; i++) {
        if (counts->items[i].bits == last->bits)
            last->crashes += counts->items[i].crashes;
        else
            *++last = counts->items[i];
    }
    counts->count = (size_t)(last - counts->items) + 1;
}

bool bit_counts_parse(struct bit_counts *counts, const char *name, const void *text, size_t size,
                      struct error *error)
{
    *counts = (struct bit_counts){0};
    AUTO_WORDS lines = {0};
    AUTO_WORDS whole = {0};
    text_split_lines(&lines, text, size);
    text_split_whole_lines(&whole, text, size);
    bool reversed = false; /* the header puts the bits second */
    for (size_t i = 0, rows = 0; i < lines.count; i++) {
        AUTO_WORDS fields = {0};
        const char *line = (has_failed_cell(whole.items[i]) ? whole : lines).items[i];
        split_fields(&fields, line);
        if (!fields.count)
            continue;
        if (rows++ == 0 && is_header(&fields)) {
            reversed = fields.count == 2 && strcasestr(fields.items[1], "bit") &&
                       !strcasestr(fields.items[0], "bit");
            continue;
        }
        struct bit_count row;
        const char *fault = parse_row(&fields, reversed, &row);
        if (fault) {
            bit_counts_free(counts);
            return FAIL(error, "line %zu of %s %s: %.60s\n" REMEDY, i + 1, name, fault, line);
        }
        if (row.crashes)
            *LIST_APPEND(counts) = row;
    }
    if (!counts->count)
        return FAIL(error, "%s counts no crashes.\n" REMEDY, name);
    sort_and_merge(counts);
    return true;
}

void bit_counts_default(struct bit_counts *counts)
{
    struct error error;
    if (!bit_counts_parse(counts, "buggy-bit-counts.tsv", published, sizeof published, &error))
        abort();
}

struct bit_counts bit_counts_within(const struct bit_counts *counts, uint64_t n)
{
    static struct bit_count one_bit = {.bits = 1, .crashes = 1};
    struct bit_counts view = {.items = counts->items};
    while (view.count < counts->count && counts->items[view.count].bits <= n)
        view.count++;
    return view.count ? view : (struct bit_counts){.items = &one_bit, .count = 1};
}

void bit_counts_free(struct bit_counts *counts)
{
    free(counts->items);
    *counts = (struct bit_counts){0};
}
