/* Edits of numbers stored in binary. */
#include <assert.h>

#include "mutate/editor.h"

enum {
    SMALL_STEP = 32
};

uint64_t editor_value(struct editor *editor, uint64_t old, size_t size)
{
    assert(size >= 1 && size <= 8);
    size_t bits = 8 * size;
    uint64_t nudge = editor_below(editor, 3) - 1;
    switch (editor_below(editor, size == 1 ? 14 : 10)) {
    case 0:
        return old + editor_scale(editor, SMALL_STEP);
    case 1:
        return old - editor_scale(editor, SMALL_STEP);
    case 2:
        return old ^ 1ULL << editor_below(editor, bits);
    case 3:
        return nudge;
    case 4: /* the limits of a signed or unsigned type that fits */
        return (1ULL << (8 * editor_below(editor, size) + 7) << editor_below(editor, 2)) + nudge;
    case 5:
        return (1ULL << editor_below(editor, bits)) + nudge;
    case 6:
        return -editor_scale(editor, (size_t)1 << (bits - 2));
    case 7:
        return editor_one_in(editor, 2) ? old << editor_scale(editor, 4) : old / 2;
    case 8:
        return editor_scale(editor, (size_t)1 << (bits - 1));
    default:
        return rng_next(editor->rng);
    }
}

static void change(struct editor *editor, struct field field)
{
    if (field.offset + field.size > editor->input->size)
        return;
    uint8_t *bytes = editor->input->data + field.offset;
    uint64_t value = spelling_read(bytes, field.size, field.big_endian);
    uint64_t mask = ((1ULL << field.bit_count) - 1) << field.low_bit;
    value = mask ? value ^ (1 + editor_below(editor, mask >> field.low_bit)) << field.low_bit
                 : editor_value(editor, value, field.size);
    spelling_write(bytes, value, field.size, field.big_endian);
}

void edit_value(struct editor *editor)
{
    static const uint32_t sizes[] = {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 4, 4, 8};
    uint32_t place = (uint32_t)editor_place(editor),
             size = sizes[editor_below(editor, COUNT_OF(sizes))];
    if (editor_one_in(editor, 2))
        place -= place % size;
    change(editor, (struct field){place, place + size <= editor->input->size ? size : 1,
                                  .big_endian = editor_one_in(editor, 2)});
}

void edit_field(struct editor *editor)
{
    const struct fields *numbers = editor->materials->numbers;
    if (!numbers || !numbers->count || editor->moved) {
        edit_value(editor);
        return;
    }
    struct field field = numbers->items[editor_below(editor, numbers->count)];
    editor->last_place = field.offset;
    change(editor, field);
}
