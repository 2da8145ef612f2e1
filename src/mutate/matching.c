#include "mutate/matching.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/table.h"

enum {
    MOST_HINTS = 4096,
    SEARCHED_BYTES = 64 * 1024,
    SEARCHED_FOR_SUMS = 4096,
    /* A small value that colouring left as it was may be in many places. */
    MOST_PLACES = 4,
    MOST_CASES = 256,
    LONGEST_NUMBER = 20
};

/* How a place in the input holds a number. */
struct holder {
    uint32_t offset, size;
    bool big_endian;
    unsigned base; /* of its digits, or 0 if it is binary */
    uint64_t value, coloured;
};

struct matcher {
    const struct buffer *input, *coloured;
    size_t size; /* that is searched */
    struct traced_operands *hints;
    struct table known;
    LIST(struct holder) written; /* the numbers in its text */
    const struct logged_comparison *comparison;
    size_t side;
};

static uint64_t low_bytes(uint64_t value, size_t size)
{
    return size < sizeof value ? value & ((UINT64_C(1) << 8 * size) - 1) : value;
}

/* Whether the number is what `size` bytes would give, with their sign or without. */
static bool fits(uint64_t value, size_t size, size_t width)
{
    return low_bytes(value, width) == low_bytes(value, size) ||
           low_bytes(~value, width) == low_bytes(~value, size);
}

static void add_hint(struct matcher *matcher, const struct holder *holder, uint64_t wanted)
{
    const struct operand_pair *pair = &matcher->comparison->pair;
    uint64_t value = low_bytes(holder->value + wanted - pair->sides[matcher->side], pair->size);
    struct spelling spelling =
        spelling_in_binary(value, LESSER(holder->size, 8), holder->big_endian);
    if (holder->base) {
        /* A field with leading zeros has a fixed width. */
        int width = matcher->input->data[holder->offset] == '0' ? (int)holder->size : 0;
        spelling.size = (uint8_t)snprintf((char *)spelling.bytes, sizeof spelling.bytes,
                                          holder->base == 10   ? "%0*" PRIu64
                                          : holder->base == 16 ? "%0*" PRIx64
                                                               : "%0*" PRIo64,
                                          width, value);
    } else if (!fits(value, holder->size, pair->size)) {
        return;
    }
    uint64_t key = XXH3_64bits_withSeed(spelling.bytes, spelling.size, holder->offset);
    struct traced_operands *hints = matcher->hints;
    if (value == holder->value || hints->list.count == MOST_HINTS ||
        table_get(&matcher->known, key, NULL))
        return;
    table_put(&matcher->known, key, 0);
    *LIST_APPEND(&hints->list) = (struct hint){
        holder->offset, holder->size,       (uint32_t)hints->values.size, spelling.size,
        !holder->base,  holder->big_endian, matcher->comparison->key};
    buffer_append(&hints->values, spelling.bytes, spelling.size);
}

static void add_hints(struct matcher *matcher, const struct holder *holder)
{
    const struct logged_comparison *comparison = matcher->comparison;
    uint64_t own = comparison->pair.sides[matcher->side];
    uint64_t other = comparison->pair.sides[!matcher->side];
    if (comparison->form.kind == COMPARED_WITH_MASK) {
        add_hint(matcher, holder, own & other ? own & ~other : own | other);
        return;
    }
    add_hint(matcher, holder, other);
    if (comparison->form.kind == COMPARED_FOR_ORDER) {
        add_hint(matcher, holder, other + 1);
        add_hint(matcher, holder, other - 1);
    }
    for (uint64_t i = 0;
         comparison->form.kind == COMPARED_WITH_CASES && i < LESSER(other, MOST_CASES); i++)
        add_hint(matcher, holder, i);
}

static struct holder binary_at(const struct matcher *matcher, size_t offset, size_t size,
                               bool big_endian)
{
    return (struct holder){(uint32_t)offset,
                           (uint32_t)size,
                           big_endian,
                           0,
                           spelling_read(matcher->input->data + offset, size, big_endian),
                           spelling_read(matcher->coloured->data + offset, size, big_endian)};
}

/* Returns how many places hold the value, in both inputs. */
static size_t match_binary(struct matcher *matcher, uint64_t value, uint64_t coloured, size_t size,
                           bool big_endian)
{
    struct spelling sought = spelling_in_binary(coloured, size, big_endian);
    const uint8_t *start = matcher->coloured->data, *end = start + matcher->size, *at = start;
    size_t places = 0;
    for (; places < MOST_PLACES && (at = spelling_find(&sought, at, (size_t)(end - at))); at++) {
        struct holder holder = binary_at(matcher, (size_t)(at - start), size, big_endian);
        if (holder.value == low_bytes(value, size)) {
            add_hints(matcher, &holder);
            places++;
        }
    }
    return places;
}

/* A side may be some bytes plus anything that colouring left as it was. */
static void match_sum(struct matcher *matcher, uint64_t change, size_t size, bool big_endian)
{
    size_t places = 0, end = LESSER(matcher->size, SEARCHED_FOR_SUMS);
    for (size_t at = 0; low_bytes(change, size) && at + size <= end && places < MOST_PLACES; at++) {
        size_t lowest = big_endian ? at + size - 1 : at;
        if ((uint8_t)(matcher->input->data[lowest] - matcher->coloured->data[lowest] - change))
            continue;
        struct holder holder = binary_at(matcher, at, size, big_endian);
        if (!low_bytes(holder.value - holder.coloured - change, size)) {
            add_hints(matcher, &holder);
            places++;
        }
    }
}

static void match_side(struct matcher *matcher)
{
    const struct logged_comparison *comparison = matcher->comparison;
    size_t width = comparison->pair.size, places = 0;
    uint64_t addend = (uint64_t)(int64_t)comparison->form.addend;
    uint64_t value = low_bytes(comparison->pair.sides[matcher->side] - addend, width);
    uint64_t coloured = low_bytes(comparison->coloured[matcher->side] - addend, width);
    for (size_t size = width; size && !places && fits(value, size, width); size /= 2)
        for (int order = 0; order <= (size > 1); order++)
            places += match_binary(matcher, value, coloured, size, order);
    size_t in_text = 0;
    LIST_EACH (holder, &matcher->written) {
        if (holder->value == value && holder->coloured == coloured && in_text++ < MOST_PLACES)
            add_hints(matcher, holder);
    }
    for (size_t size = width; size && !places && !in_text; size /= 2)
        for (int order = 0; order <= (size > 1); order++)
            match_sum(matcher, value - coloured, size, order);
}

static bool is_digit_of(uint8_t byte, unsigned base)
{
    return base == 16 ? isxdigit(byte) : byte >= '0' && byte < '0' + base;
}

static uint64_t read_digits(const uint8_t *digits, size_t count, unsigned base)
{
    char text[LONGEST_NUMBER + 1] = "";
    memcpy(text, digits, count);
    return strtoull(text, NULL, (int)base);
}

/* One digit reads the same in every base. */
static void list_written(struct matcher *matcher, unsigned base)
{
    const uint8_t *bytes = matcher->input->data;
    for (size_t at = 0, count; at < matcher->size; at += count + 1) {
        for (count = 0; at + count < matcher->size && is_digit_of(bytes[at + count], base);)
            count++;
        if (count > (base != 10) && count <= LONGEST_NUMBER)
            *LIST_APPEND(&matcher->written) =
                (struct holder){(uint32_t)at,
                                (uint32_t)count,
                                false,
                                base,
                                read_digits(bytes + at, count, base),
                                read_digits(matcher->coloured->data + at, count, base)};
    }
}

void match_comparisons(const struct logged_comparisons *comparisons, const struct buffer *input,
                       const struct buffer *coloured, struct traced_operands *hints)
{
    struct matcher matcher = {input, coloured, LESSER(input->size, SEARCHED_BYTES), .hints = hints};
    list_written(&matcher, 10);
    list_written(&matcher, 16);
    list_written(&matcher, 8);
    /* What colouring has tied to its bytes is sure, and so comes before what may be chance. */
    for (int is_tied = 1; is_tied >= 0; is_tied--) {
        LIST_EACH (comparison, comparisons) {
            matcher.comparison = comparison;
            for (size_t side = matcher.side = 0; side < 2; matcher.side = ++side)
                if (!comparison->form.is_constant[side] && hints->list.count < MOST_HINTS &&
                    (comparison->pair.sides[side] != comparison->coloured[side]) == is_tied)
                    match_side(&matcher);
        }
    }
    table_free(&matcher.known);
    free(matcher.written.items);
}
