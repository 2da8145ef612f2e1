/* Edits of stretches of bytes. */
#include <string.h>

#include "mutate/editor.h"

enum {
    USUAL_BLOCK = 64,
    LONGEST_BLOCK = 4096,
    LONGEST_LINE = 256,
    /* Past most fixed buffers; now and then, past a 16-bit count. */
    USUAL_RUN = 2048,
    LONGEST_RUN = 70000
};

struct stretch {
    size_t offset, size;
};

/* The line around a place, with its newline. It is empty if there is no such thing. */
static struct stretch line_at(const struct buffer *input, size_t place)
{
    size_t from = place - LESSER(place, LONGEST_LINE);
    const uint8_t *before = memrchr(input->data + from, '\n', place - from);
    const uint8_t *after =
        memchr(input->data + place, '\n', LESSER(input->size - place, LONGEST_LINE));
    size_t start = before ? (size_t)(before - input->data) + 1 : from;
    return after ? (struct stretch){start, (size_t)(after - input->data) + 1 - start}
                 : (struct stretch){place, 0};
}

static struct stretch stretch_at(struct editor *editor, const struct buffer *input, size_t place,
                                 bool as_line)
{
    struct stretch line = as_line ? line_at(input, place) : (struct stretch){0};
    size_t size = editor_scale(editor, editor_one_in(editor, 8) ? LONGEST_BLOCK : USUAL_BLOCK);
    return line.size ? line : (struct stretch){place, LESSER(size, input->size - place)};
}

/* Puts a stretch of `source`, which may be the input itself, somewhere in the input. */
static void transplant(struct editor *editor, const struct buffer *source)
{
    uint8_t copy[LONGEST_BLOCK];
    bool as_line = editor_one_in(editor, 4);
    struct stretch from = stretch_at(editor, source, editor_below(editor, source->size), as_line);
    memcpy(copy, source->data + from.offset, from.size);
    size_t place = editor_place(editor);
    struct stretch to =
        as_line ? line_at(editor->input, place) : (struct stretch){place, from.size};
    editor_replace(editor, to.offset, editor_one_in(editor, 2) ? to.size : 0, copy, from.size);
}

static void repeat(struct editor *editor, struct stretch stretch, size_t total, bool overwrite)
{
    AUTO_BUFFER copies = {0};
    total = GREATER(total / stretch.size, 1) * stretch.size;
    buffer_resize(&copies, total);
    memcpy(copies.data, editor->input->data + stretch.offset, stretch.size);
    for (size_t done = stretch.size; done < total; done *= 2)
        memcpy(copies.data + done, copies.data, LESSER(done, total - done));
    editor_replace(editor, stretch.offset, overwrite ? total : 0, copies.data, total);
}

void edit_block(struct editor *editor)
{
    struct buffer *input = editor->input;
    size_t choice = editor_below(editor, 16);
    if (choice < 6) {
        transplant(editor, input);
        return;
    }
    struct stretch stretch =
        stretch_at(editor, input, editor_place(editor), editor_one_in(editor, 4));
    size_t run = editor_scale(editor, editor_one_in(editor, 16) ? LONGEST_RUN : USUAL_RUN);
    if (choice < 10) {
        editor_replace(editor, stretch.offset,
                       editor_one_in(editor, 16) ? input->size : stretch.size, NULL, 0);
    } else if (choice < 13) {
        repeat(editor, stretch, run * editor_scale(editor, 4), false);
    } else if (choice < 15) {
        repeat(editor, (struct stretch){editor->last_place, 1}, run, editor_one_in(editor, 4));
    } else {
        uint8_t filling[USUAL_BLOCK];
        size_t size = editor_scale(editor, sizeof filling);
        memset(filling, (int)editor_value(editor, 0, 1) & 0xff, size);
        editor_replace(editor, stretch.offset, editor_one_in(editor, 2) ? size : 0, filling, size);
    }
}

void edit_splice(struct editor *editor)
{
    const struct buffer *other = editor->materials->other;
    if (!other || !other->size) {
        edit_block(editor);
    } else if (editor_one_in(editor, 2)) {
        transplant(editor, other);
    } else {
        /* Relatives tend to have like things at like offsets. */
        size_t place = editor_below(editor, LESSER(other->size, editor->input->size));
        bool to_end = editor_one_in(editor, 2);
        size_t size = to_end ? other->size - place : editor_scale(editor, other->size - place);
        editor_replace(editor, place, to_end ? editor->input->size : size, other->data + place,
                       size);
    }
}
