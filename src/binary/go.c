#include "binary/go.h"

#include <string.h>

#include "base/text.h"

enum {
    /* Offsets in a function's record. */
    RECORD_NAME = 4,
    RECORD_FILES = 20,
    RECORD_LINES = 24,
    RECORD_UNIT = 32
};

/* 0 past the table's end. */
static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    if (offset <= table->size && size <= table->size - offset)
        memcpy(&number, table->bytes + offset, size);
    return number;
}

static const char *text_at(const struct go_table *table, uint64_t offset)
{
    return offset < table->size && memchr(table->bytes + offset, 0, table->size - offset)
               ? (const char *)table->bytes + offset
               : "";
}

struct go_table go_find_table(const struct binary *binary)
{
    uint64_t address, text = 0;
    Elf_Data *data = elf_file_section(binary->file.elf, ".gopclntab", &address);
    if (!data)
        data = elf_file_section(binary->file.elf, ".data.rel.ro.gopclntab", &address);
    struct go_table table = {data ? data->d_buf : NULL,
                             .size = data && data->d_buf ? data->d_size : 0};
    size_t word = number_at(&table, 7, 1);
    if ((number_at(&table, 0, 4) | 1) != 0xfffffff1 || (word != 4 && word != 8))
        return (struct go_table){0};
    uint64_t file_count, *fields[] = {&table.count, &file_count,  &table.text,   &table.names,
                                      &table.units, &table.files, &table.values, &table.functions};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = number_at(&table, 8 + i * word, word);
    table.count = LESSER(table.count, table.size / 8);
    if (!table.text && elf_file_section(binary->file.elf, ".text", &text))
        table.text = text; /* the loader would fill it in */
    return table;
}

bool go_function_at(const struct go_table *table, size_t index, struct go_function *function)
{
    uint64_t row = table->functions + 8 * index;
    uint64_t start = number_at(table, row, 4), end = number_at(table, row + 8, 4);
    uint32_t record = (uint32_t)number_at(table, row + 4, 4);
    uint64_t name = number_at(table, table->functions + record + RECORD_NAME, 4);
    *function = (struct go_function){{table->text + start, end > start ? end - start : 0},
                                     text_at(table, table->names + name),
                                     record};
    return index < table->count;
}

/* A value for each stretch of a function: pairs of its change, and the stretch's size. */
struct run_of_values {
    uint64_t next, end;
    int32_t value;
};

static uint32_t take_varint(const struct go_table *table, uint64_t *offset)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        uint32_t byte = (uint32_t)number_at(table, (*offset)++, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

static bool advance(const struct go_table *table, struct run_of_values *run)
{
    uint32_t change = take_varint(table, &run->next), size = take_varint(table, &run->next);
    run->value = (int32_t)((uint32_t)run->value + (change >> 1 ^ -(change & 1)));
    bool goes_on = size && (change || !run->end);
    run->end += size;
    return goes_on;
}

void go_each_line(const struct go_table *table, const struct go_function *function,
                  go_line_taker *take, void *context)
{
    uint64_t record = table->functions + function->record;
    uint64_t unit = number_at(table, record + RECORD_UNIT, 4);
    uint64_t line_table = number_at(table, record + RECORD_LINES, 4);
    struct run_of_values lines = {table->values + line_table, 0, -1};
    struct run_of_values files = {table->values + number_at(table, record + RECORD_FILES, 4), 0,
                                  -1};
    for (uint64_t at = 0; line_table && at < function->extent.size;
         at = LESSER(lines.end, files.end)) {
        if ((lines.end <= at && !advance(table, &lines)) ||
            (files.end <= at && !advance(table, &files)))
            return;
        uint64_t name = number_at(table, table->units + 4 * (unit + (uint32_t)files.value), 4);
        take(context, function->extent.start + at, text_at(table, table->files + name),
             (unsigned)lines.value);
    }
}

static bool is_runtime(const char *name)
{
    static const char *const packages[] = {"runtime.", "runtime/", "internal/", "sync.", "sync/",
                                           "syscall.", "os.",      "time.",     "type.", "type:"};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (text_starts_with(name, packages[i]))
            return true;
    return !strchr(name, '.'); /* assembly */
}

void go_add_functions(struct binary *binary)
{
    struct go_table table = go_find_table(binary);
    struct go_function function;
    for (size_t i = 0; go_function_at(&table, i, &function); i++)
        if (!is_runtime(function.name))
            *LIST_APPEND(&binary->functions.extents) = function.extent;
    if (table.count)
        functions_sort(&binary->functions);
}
