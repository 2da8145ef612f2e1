/* What the kinds of edit share. */
#pragma once

#include "mutate/edit.h"

struct editor {
    struct buffer *input; /* never empty */
    const struct materials *materials;
    struct rng *rng;
    uint64_t dice;     /* see editor_below */
    size_t last_place; /* SIZE_MAX before the first edit */
    bool moved;        /* bytes are no longer where the analysis saw them */
};

/* An edit makes a dozen small choices, for which rng_below would take longer than the edit. The top
 * bits of a linear congruential generator (with the constants of Knuth's MMIX) are good enough. */
static inline size_t editor_below(struct editor *editor, size_t bound)
{
    editor->dice = editor->dice * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((unsigned __int128)editor->dice * bound >> 64);
}

static inline bool editor_one_in(struct editor *editor, size_t odds)
{
    return !editor_below(editor, odds);
}

/* From 1 to `most`, each power of two being as likely as the next. */
size_t editor_scale(struct editor *editor, size_t most);
/* The offset of a byte to edit. */
size_t editor_place(struct editor *editor);
/* Does nothing if that would leave the input empty or too long. */
void editor_replace(struct editor *editor, size_t offset, size_t size, const void *bytes,
                    size_t new_size);
/* A value of `size` bytes to try in place of `old`. */
uint64_t editor_value(struct editor *editor, uint64_t old, size_t size);

void edit_value(struct editor *editor);
void edit_field(struct editor *editor);
void edit_block(struct editor *editor);
void edit_splice(struct editor *editor);
void edit_number(struct editor *editor);
void edit_word(struct editor *editor);
void edit_token(struct editor *editor);
void edit_operand(struct editor *editor);
