/* Edits that put one side of a comparison where the input seems to hold the other. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mutate/editor.h"

enum {
    /* A value is looked for this far, from a random place. */
    SEARCH_REACH = 8192,
    TRIES = 4
};

void operands_copy(struct operands *empty, const struct operands *from)
{
    LIST_EACH (pair, &from->numbers)
        *LIST_APPEND(&empty->numbers) = *pair;
    LIST_EACH (pair, &from->strings)
        *LIST_APPEND(&empty->strings) = *pair;
}

void operands_free(struct operands *operands)
{
    free(operands->numbers.items);
    free(operands->strings.items);
}

static struct spelling in_decimal(uint64_t value)
{
    struct spelling spelling;
    spelling.size =
        (uint8_t)snprintf((char *)spelling.bytes, sizeof spelling.bytes, "%" PRIu64, value);
    return spelling;
}

static bool swap(struct editor *editor, struct spelling old, struct spelling new)
{
    const struct buffer *input = editor->input;
    /* Programs mostly read on from the change that made this input new. */
    const struct clues *clues = editor->materials->clues;
    size_t start = clues && clues->place < input->size && editor_one_in(editor, 3)
                       ? clues->place
                       : editor_place(editor);
    const uint8_t *found =
        spelling_find(&old, input->data + start, LESSER(input->size - start, SEARCH_REACH));
    if (!found)
        found = spelling_find(&old, input->data, LESSER(input->size, SEARCH_REACH));
    if (found) {
        editor->last_place = (size_t)(found - input->data);
        editor_replace(editor, editor->last_place, old.size, new.bytes, new.size);
    }
    return found;
}

/* The field may be narrower than the comparison, as long as both sides fit it. */
static bool swap_sides(struct editor *editor, uint64_t old, uint64_t new, size_t size)
{
    uint64_t mask = size < sizeof old ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
    bool big_endian = editor_one_in(editor, 2);
    for (; size; size /= 2) {
        if (size < sizeof old && ((old ^ new) & mask) >> 8 * size)
            break;
        if (size > 1 && editor_one_in(editor, 8))
            continue;
        for (int i = 0; i <= (size > 1); i++, big_endian = !big_endian)
            if (swap(editor, spelling_in_binary(old, size, big_endian),
                     spelling_in_binary(new, size, big_endian)))
                return true;
    }
    return (old & mask) > 9 && swap(editor, in_decimal(old & mask), in_decimal(new &mask));
}

/* A value that the input does not hold may be a sum or a xor of what it does. */
static void add_difference(struct editor *editor, uint64_t old, uint64_t new, size_t size)
{
    size_t place = editor_place(editor);
    bool big_endian = editor_one_in(editor, 2), xors = editor_one_in(editor, 2);
    size = editor_scale(editor, LESSER(size, editor->input->size - place));
    uint64_t value = spelling_read(editor->input->data + place, size, big_endian);
    value = xors ? value ^ old ^ new : value + new - old;
    editor_replace(editor, place, size, spelling_in_binary(value, size, big_endian).bytes, size);
}

void edit_operand(struct editor *editor)
{
    const struct operands *all = editor->materials->operands;
    if (!operands_count(all)) {
        edit_word(editor);
        return;
    }
    size_t count = all->numbers.count, pick = editor_below(editor, operands_count(all));
    if (pick >= count) {
        const struct spelling *sides = all->strings.items[pick - count].sides;
        if (!swap(editor, sides[0], sides[1]))
            editor_replace(editor, editor_place(editor), sides[0].size, sides[1].bytes,
                           sides[1].size);
        return;
    }
    for (int tries = 1;; tries++) {
        const struct operand_pair *pair =
            &all->numbers.items[editor_one_in(editor, 2) ? editor_scale(editor, count) - 1
                                                         : editor_below(editor, count)];
        size_t side = editor_below(editor, 2);
        uint64_t nudge = editor_one_in(editor, 2) ? 0 : editor_below(editor, 3) - 1;
        for (int i = 0; i < 2; i++, side = !side)
            if (swap_sides(editor, pair->sides[side], pair->sides[!side] + nudge, pair->size))
                return;
        if (tries == TRIES || editor_one_in(editor, 2)) {
            add_difference(editor, pair->sides[side], pair->sides[!side], pair->size);
            return;
        }
    }
}
