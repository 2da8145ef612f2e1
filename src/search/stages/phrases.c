#include "search/stages/phrases.h"

#include <ctype.h>
#include <string.h>

#include "base/limits.h"

#define MOST_PHRASES (2 * MEGABYTE)
#define MOST_NAMES ((size_t)128 * 1024) /* an edit may search them all */
#define SEARCHED_DATA (4 * MEGABYTE)
#define SHORTEST_PHRASE 3
#define LONGEST_NAME 32

/* Tables of numbers have printable stretches too, but few that are mostly letters. */
static bool is_phrase(const uint8_t *bytes, size_t size)
{
    size_t letters = 0;
    for (size_t i = 0; i < size; i++)
        letters += !!isalpha(bytes[i]);
    return letters >= SHORTEST_PHRASE && 2 * letters > size;
}

static bool is_name(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!isalnum(bytes[i]) && bytes[i] != '_')
            return false;
    return size > 1 && size <= LONGEST_NAME && isalpha(*bytes);
}

static void add(struct buffer *text, size_t room, const uint8_t *bytes, size_t size,
                const char *ending)
{
    if (!text->data) {
        buffer_resize(text, room);
        *text->data = ' ';
        text->size = 1;
    }
    if (text->size + size + strlen(ending) >= room)
        return;
    uint8_t *end = (uint8_t *)stpcpy(mempcpy(text->data + text->size, bytes, size), ending);
    text->size = (size_t)(end - text->data);
}

void phrases_learn(struct phrases *phrases, const struct code_module *module)
{
    uint64_t address;
    if (table_get(&phrases->modules, module->key, NULL))
        return;
    table_put(&phrases->modules, module->key, 0);
    if (!elf_file_section(module->binary.file.elf, ".rodata", &address))
        return;
    struct segment data = binary_at(&module->binary, address);
    for (size_t start = 0, at = 0; at < LESSER(data.size, SEARCHED_DATA); at++) {
        if (isprint(data.bytes[at]))
            continue;
        size_t size = at - start;
        if (!data.bytes[at] && is_phrase(data.bytes + start, size))
            add(&phrases->text, MOST_PHRASES, data.bytes + start, size, ";\n");
        if (!data.bytes[at] && is_name(data.bytes + start, size))
            add(&phrases->names, MOST_NAMES, data.bytes + start, size, " ");
        start = at + 1;
    }
}

void phrases_free(struct phrases *phrases)
{
    buffer_free(&phrases->text);
    buffer_free(&phrases->names);
    table_free(&phrases->modules);
}
