/* Edits of an input other than plain flips. Many change its length. */
#pragma once

#include "base/buffer.h"
#include "mutate/dictionary.h"

/* Bytes that the program takes together. */
struct field {
    uint32_t offset, size;
    bool big_endian;
    uint8_t low_bit, bit_count; /* if it is only some bits of that number; or 0 */
};

struct fields {
    struct field *items;
    size_t count, capacity;
};

/* The constants and strings in the code that an input was the first to reach. Its next step is
 * likely to need one of them. */
struct clues {
    struct word words[8];
    size_t count; /* of all that were offered, of which the latest are kept */
    size_t place; /* just after where the input first differs from its parent: the likely next */
};

/* The two sides of a comparison that a run of the input made. */
struct operand_pair {
    uint64_t sides[2];
    uint8_t size;
};

enum {
    LONGEST_SPELLING = 64
};

/* A value, as bytes that an input may hold. */
struct spelling {
    uint8_t bytes[LONGEST_SPELLING];
    uint8_t size;
};

struct spelling spelling_in_binary(uint64_t value, size_t size, bool big_endian);
/* These two are for up to 8 bytes. */
void spelling_write(uint8_t *bytes, uint64_t value, size_t size, bool big_endian);
uint64_t spelling_read(const uint8_t *bytes, size_t size, bool big_endian);
/* As memmem. */
const uint8_t *spelling_find(const struct spelling *spelling, const uint8_t *bytes, size_t size);

/* The same for a comparison of strings or blocks. */
struct spelling_pair {
    struct spelling sides[2];
};

/* Empty when zeroed. The most promising come first. */
struct operands {
    LIST(struct operand_pair) numbers;
    LIST(struct spelling_pair) strings; /* the input holds the first side of each */
};

static inline size_t operands_count(const struct operands *operands)
{
    return operands ? operands->numbers.count + operands->strings.count : 0;
}

void operands_copy(struct operands *empty, const struct operands *from);
void operands_free(struct operands *operands);

/* An edit that changed the input's length: `size` bytes became `new_size`. */
struct shift {
    uint32_t offset, size, new_size;
};

/* What the edits draw on. Any of it may be missing. */
struct materials {
    const struct dictionary *given, *learned;
    const struct clues *clues;
    const struct buffer *other;   /* an input to splice with */
    struct buffer phrases, names; /* see struct phrases; they are only lent */
    const struct fields *numbers; /* of at most 8 bytes */
    const struct fields *used;    /* the stretches that the program looks at */
    size_t largest;               /* no edit makes the input longer than this */
    const struct operands *operands;
    void (*on_shift)(void *context, struct shift shift);
    void *context;
};

enum edit_kind {
    EDIT_VALUES,  /* boundary values and arithmetic, anywhere */
    EDIT_FIELDS,  /* the same, at the place, width and byte order of a known number */
    EDIT_BLOCKS,  /* insert, delete, copy, repeat, and long runs */
    EDIT_NUMBERS, /* numbers written as text */
    EDIT_WORDS,
    EDIT_SPLICE,
    EDIT_OPERANDS, /* one side of a comparison for the other */
    EDIT_MIXED,    /* any of those each time */
    EDIT_TOKENS    /* of text: tokens, balanced fragments and statements */
};

/* Makes `count` edits. An input that is not empty stays so. */
void edit_input(struct buffer *input, enum edit_kind kind, unsigned count,
                const struct materials *materials, struct rng *rng);
bool edit_is_text(const struct buffer *input);
/* `bytes` must not point into the input. */
void edit_replace(struct buffer *input, size_t offset, size_t size, const void *bytes,
                  size_t new_size);
