/* Edits of words, and of numbers written as text. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "mutate/editor.h"

enum {
    SEARCHED = 256,
    LONGEST_NUMBER = 40
};

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(uint8_t byte)
{
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

/* Finds a run of such bytes at or soon after `*start`, moves to it, and returns its length. */
static size_t find_run(const struct buffer *input, size_t *start, bool (*belongs)(uint8_t))
{
    size_t first = *start, end = LESSER(input->size, first + SEARCHED), last;
    while (first < end && !belongs(input->data[first]))
        first++;
    if (first == end)
        return 0;
    for (last = first; last < end && belongs(input->data[last]);)
        last++;
    while (first && last - first < SEARCHED && belongs(input->data[first - 1]))
        first--;
    *start = first;
    return last - first;
}

void edit_number(struct editor *editor)
{
    static const char *const odd[] = {"",     "0.0",   "-0",         "0.000001",
                                      "1e38", "1e308", "1e-320",     "nan",
                                      "inf",  "1/0",   "0x7fffffff", "99999999999999999999999"};
    size_t place = editor_place(editor);
    size_t size = editor_one_in(editor, 8) ? 0 : find_run(editor->input, &place, is_digit);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = 10 * value + editor->input->data[place + i] - '0';
    char text[LONGEST_NUMBER];
    size_t width = (size_t)1 << editor_below(editor, 4), unused = 64 - 8 * width;
    value = editor_value(editor, value, width) << unused;
    if (editor_one_in(editor, 12))
        snprintf(text, sizeof text, "%s", odd[editor_below(editor, COUNT_OF(odd))]);
    else if (editor_one_in(editor, 2))
        snprintf(text, sizeof text, "%" PRId64, (int64_t)value >> unused);
    else
        snprintf(text, sizeof text, "%" PRIu64, value >> unused);
    editor_replace(editor, place, size, text, strlen(text));
}

static const struct word *pick_word(struct editor *editor)
{
    const struct materials *materials = editor->materials;
    const struct clues *clues = materials->clues;
    if (clues && clues->count && editor_one_in(editor, 3))
        return &clues->words[editor_below(editor, LESSER(clues->count, COUNT_OF(clues->words)))];
    const struct word *given =
        materials->given ? dictionary_pick(materials->given, editor->rng) : NULL;
    const struct word *learned =
        materials->learned ? dictionary_pick(materials->learned, editor->rng) : NULL;
    return given && (!learned || editor_one_in(editor, 2)) ? given : learned;
}

void edit_word(struct editor *editor)
{
    /* Punctuation is most of the syntax of a text format. */
    struct word word = {
        1,
        {(uint8_t)(editor_one_in(editor, 16) ? '\n' : ' ' + editor_below(editor, '~' - ' ' + 1))}};
    const struct word *picked = editor_one_in(editor, 4) ? NULL : pick_word(editor);
    if (picked)
        word = *picked;
    /* A learned constant is in the processor's byte order, which may not be the file's. */
    if (word.size <= 8 && word.size % 2 == 0 && editor_one_in(editor, 4))
        for (size_t i = 0; picked && i < word.size; i++)
            word.bytes[i] = picked->bytes[word.size - 1 - i];
    size_t place = editor_place(editor), way = editor_below(editor, 3);
    size_t size = way == 0 ? 0 : way == 1 ? word.size : find_run(editor->input, &place, is_letter);
    editor_replace(editor, place, size, word.bytes, word.size);
}
