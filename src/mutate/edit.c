#include "mutate/edit.h"

#include <string.h>

#include "mutate/editor.h"

enum {
    NEARBY = 32
};

void edit_replace(struct buffer *input, size_t offset, size_t size, const void *bytes,
                  size_t new_size)
{
    size_t old_total = input->size, total = old_total - size + new_size;
    buffer_resize(input, GREATER(old_total, total));
    if (size != new_size)
        memmove(input->data + offset + new_size, input->data + offset + size,
                old_total - offset - size);
    if (new_size)
        memcpy(input->data + offset, bytes, new_size);
    buffer_resize(input, total);
}

void editor_replace(struct editor *editor, size_t offset, size_t size, const void *bytes,
                    size_t new_size)
{
    size = LESSER(size, editor->input->size - offset);
    size_t total = editor->input->size - size + new_size;
    if (!total || (new_size > size && total > editor->materials->largest))
        return;
    editor->moved |= size != new_size;
    edit_replace(editor->input, offset, size, bytes, new_size);
    if (size != new_size && editor->materials->on_shift)
        editor->materials->on_shift(
            editor->materials->context,
            (struct shift){(uint32_t)offset, (uint32_t)size, (uint32_t)new_size});
}

size_t editor_scale(struct editor *editor, size_t most)
{
    size_t low = (size_t)1 << editor_below(editor, (size_t)(64 - __builtin_clzl(most)));
    return low + editor_below(editor, LESSER(low, most - low + 1));
}

size_t editor_place(struct editor *editor)
{
    const struct fields *used = editor->materials->used;
    const struct clues *clues = editor->materials->clues;
    size_t place = SIZE_MAX, size = editor->input->size;
    /* Bugs often need several changes to one record. */
    if (editor->last_place != SIZE_MAX && editor_one_in(editor, 3)) {
        place = editor->last_place + editor_below(editor, 2 * (size_t)NEARBY) - NEARBY;
    } else if (editor->last_place == SIZE_MAX && clues && clues->place &&
               editor_one_in(editor, 2)) {
        /* What made the input new has had fewest edits, and the program reads on from there. */
        size_t step = editor_scale(editor, NEARBY);
        place = clues->place - 1 + (editor_one_in(editor, 3) ? -step : step - 1);
    } else if (used && used->count && !editor->moved && !editor_one_in(editor, 8)) {
        const struct field *stretch = &used->items[editor_below(editor, used->count)];
        place = stretch->offset + editor_below(editor, stretch->size);
    } else if (editor_one_in(editor, 8)) {
        place = editor_scale(editor, size) - 1; /* headers come first */
    }
    return editor->last_place = place < size ? place : editor_below(editor, size);
}

void edit_input(struct buffer *input, enum edit_kind kind, unsigned count,
                const struct materials *materials, struct rng *rng)
{
    static void (*const edits[])(struct editor *) = {
        [EDIT_VALUES] = edit_value,     [EDIT_FIELDS] = edit_field, [EDIT_BLOCKS] = edit_block,
        [EDIT_NUMBERS] = edit_number,   [EDIT_WORDS] = edit_word,   [EDIT_SPLICE] = edit_splice,
        [EDIT_OPERANDS] = edit_operand, [EDIT_TOKENS] = edit_token};
    struct editor editor = {input, materials, rng, rng_next(rng), SIZE_MAX, false};
    size_t kinds = operands_count(materials->operands) ? EDIT_MIXED : EDIT_OPERANDS;
    for (unsigned i = 0; i < count && input->size; i++)
        edits[kind == EDIT_MIXED ? editor_below(&editor, kinds) : kind](&editor);
}
