/* Coverage by lines, as lcov's tracefile. A count is 1 or 0, since hits are not counted. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "instrument/frontier.h"
#include "report/reach.h"
#include "triage/stacks/source.h"

struct row {
    const char *file;
    unsigned line;
    bool is_reached;
    const char *function; /* that starts here, or NULL */
};

struct rows_seen {
    const struct block_map *map;
    struct table names; /* of the module's functions that have no row yet, by address */
    struct table texts; /* that the rows point to, by key */
    LIST(struct row) rows;
};

static const char *intern(struct rows_seen *seen, const char *text)
{
    if (!table_find(&seen->texts, table_key(text)))
        table_keep(&seen->texts, table_key(text), text_copy(text));
    return table_find(&seen->texts, table_key(text));
}

static void take_function(void *context, uint64_t address, const char *name, unsigned line)
{
    (void)line;
    struct rows_seen *seen = context;
    /* A comma would end the name. */
    AUTO_FREE char *plain = text_replace(name, ",", ";");
    table_keep(&seen->names, address, intern(seen, plain));
}

static void take_line(void *context, uint64_t address, const char *file, unsigned line)
{
    struct rows_seen *seen = context;
    size_t block = block_map_find(seen->map, address);
    if (block == SIZE_MAX)
        return;
    const char *function = table_find(&seen->names, address);
    *LIST_APPEND(&seen->rows) =
        (struct row){intern(seen, file), line, block_map_is_seen(seen->map, block), function};
    if (function)
        table_keep(&seen->names, address, NULL);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->file != b->file)
        return strcmp(a->file, b->file);
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : b->is_reached - a->is_reached;
}

static void print_file(const struct row *first, const struct row *end, FILE *out)
{
    fprintf(out, "TN:\nSF:%s\n", first->file);
    AUTO_TABLE named = {0};
    size_t lines = 0, reached = 0;
    for (const struct row *row = first; row < end; row++) {
        if (!row->function || table_get(&named, (uintptr_t)row->function, NULL))
            continue;
        table_put(&named, (uintptr_t)row->function, 0);
        fprintf(out, "FN:%u,%s\nFNDA:%d,%s\n", row->line, row->function, row->is_reached,
                row->function);
    }
    for (const struct row *row = first; row < end; row++) {
        if (row > first && row->line == row[-1].line)
            continue;
        fprintf(out, "DA:%u,%d\n", row->line, row->is_reached);
        lines++;
        reached += row->is_reached;
    }
    fprintf(out, "LF:%zu\nLH:%zu\nend_of_record\n", lines, reached);
}

bool reach_lcov(const struct coverage *coverage, FILE *out, struct error *error)
{
    struct table images = {0}, sources = {0};
    struct rows_seen seen = {0};
    LIST_EACH (module, &coverage->modules) {
        const struct image *image = image_get(&images, (*module)->code->path);
        AUTO_BLOCK_MAP map;
        block_map_make(&map, *module, true);
        seen.map = &map;
        source_each_function(&sources, image, NULL, take_function, &seen);
        source_each_line(&sources, image, take_line, &seen);
        table_free(&seen.names);
    }
    struct row *rows = seen.rows.items;
    if (rows)
        qsort(rows, seen.rows.count, sizeof *rows, compare_rows);
    for (size_t first = 0, end = 0; rows && first < seen.rows.count; first = end) {
        while (end < seen.rows.count && rows[end].file == rows[first].file)
            end++;
        print_file(rows + first, rows + end, out);
    }
    free(rows);
    table_release(&seen.texts, free);
    source_free_all(&sources);
    image_free_all(&images);
    return seen.rows.count ||
           FAIL(error, "the program has no debug information, so there are no lines to list.\n"
                       "Build it with -g, or install its -dbgsym package.");
}
