#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mutate/matching.h"
#include "unit.h"

enum {
    SIZE = 200
};

/* How a program might read a number: `size` bytes or digits at `offset`, plus `bias`. */
struct reader {
    size_t offset, size;
    bool big_endian;
    int base; /* 0 for binary */
    uint32_t bias;
};

static uint32_t read_number(struct reader reader, const struct buffer *input)
{
    const uint8_t *bytes = input->data + reader.offset;
    uint32_t value = reader.base ? (uint32_t)strtoul((const char *)bytes, NULL, reader.base) : 0;
    for (size_t i = 0; !reader.base && i < reader.size; i++)
        value = value << 8 | bytes[reader.big_endian ? i : reader.size - 1 - i];
    return value + reader.bias;
}

static void fill(struct buffer *input, struct reader reader, struct rng *rng)
{
    buffer_resize(input, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        input->data[i] = reader.base ? ' ' : (uint8_t)rng_below(rng, 256);
    for (size_t i = 0; reader.base && i < reader.size; i++)
        input->data[reader.offset + i] = (uint8_t)('1' + rng_below(rng, 7));
}

static bool some_hint_gives(const struct traced_operands *hints, const struct buffer *input,
                            struct reader reader, uint32_t wanted, uint32_t mask)
{
    LIST_EACH (hint, &hints->list) {
        AUTO_BUFFER mutant = {0};
        buffer_assign(&mutant, input->data, input->size);
        edit_replace(&mutant, hint->offset, hint->size, hints->values.data + hint->value_start,
                     hint->value_size);
        if (!((read_number(reader, &mutant) ^ wanted) & mask))
            return true;
    }
    return false;
}

static void a_comparison_is_turned_whatever_the_encoding(void **state)
{
    (void)state;
    for (uint64_t trial = 0; trial < 2000; trial++) {
        struct rng rng = rng_stream(trial, 0);
        struct reader reader = {1 + rng_below(&rng, SIZE - 20), (size_t)2 << rng_below(&rng, 2),
                                rng_below(&rng, 2), (int[]){0, 0, 0, 8, 10, 16}[trial % 6], 0};
        AUTO_BUFFER input = {0};
        AUTO_BUFFER coloured = {0};
        AUTO_BUFFER goal = {0};
        fill(&input, reader, &rng);
        fill(&coloured, reader, &rng);
        fill(&goal, reader, &rng);
        /* The code may show what it adds, or colouring may. */
        bool is_shown = reader.base || rng_below(&rng, 2);
        reader.bias = rng_below(&rng, 2) ? (uint32_t)rng_next(&rng) : 0;
        uint32_t own = read_number(reader, &input), other = read_number(reader, &goal);
        struct logged_comparison comparison = {0,
                                               {(enum comparison_kind)rng_below(&rng, 2),
                                                {false, true},
                                                is_shown ? (int32_t)reader.bias : 0},
                                               {{own, other}, 4},
                                               {read_number(reader, &coloured), other}};
        CLEANUP(traced_operands_free) struct traced_operands hints = {0};
        match_comparisons(&(struct logged_comparisons){&comparison, 1, 1}, &input, &coloured,
                          &hints);
        assert_true(own == other || some_hint_gives(&hints, &input, reader, other, UINT32_MAX));
        assert_in_range(hints.list.count, 0, 60);
    }
}

/* Colouring cannot change a byte that picks the case, so that is found by its value. */
static void each_case_of_a_switch_and_each_mask_is_tried(void **state)
{
    (void)state;
    struct reader reader = {3, 1, .bias = -(uint32_t)'a'};
    const struct buffer input = {(uint8_t *)"...e....", .size = 8};
    struct logged_comparison comparisons[] = {
        {0, {COMPARED_WITH_CASES, {false, true}, -'a'}, {{'e' - 'a', 20}, 4}, {'e' - 'a', 20}},
        {1, {COMPARED_WITH_MASK, {false, true}, 0}, {{'e', 0x80}, 1}, {'e', 0x80}}};
    CLEANUP(traced_operands_free) struct traced_operands hints = {0};
    match_comparisons(&(struct logged_comparisons){comparisons, 2, 2}, &input, &input, &hints);
    for (uint32_t wanted = 0; wanted <= 20; wanted++)
        assert_int_equal(some_hint_gives(&hints, &input, reader, wanted, UINT32_MAX), wanted != 4);
    assert_true(some_hint_gives(&hints, &input, (struct reader){3, .size = 1}, 0x80, 0x80));
}

static bool is_balanced(const struct buffer *text)
{
    int depth = 0;
    for (size_t i = 0; i < text->size && depth >= 0; i++)
        depth += (text->data[i] == '(') - (text->data[i] == ')');
    return !depth;
}

static void edits_by_token_mostly_keep_brackets_and_whole_words(void **state)
{
    (void)state;
    static const char text[] = "select max(alpha, (beta + 12)) from gamma where not (alpha);\n"
                               "insert into gamma values ('it is', 7);\n";
    const struct materials materials = {.phrases = {(uint8_t *)"vacuum;\n", .size = 8},
                                        .largest = 4096};
    size_t balanced = 0, changed = 0, with_phrase = 0;
    for (uint64_t trial = 0; trial < 5000; trial++) {
        AUTO_BUFFER mutant = {0};
        struct rng rng = rng_stream(trial, 1);
        buffer_assign(&mutant, text, strlen(text));
        edit_input(&mutant, EDIT_TOKENS, 1, &materials, &rng);
        assert_in_range(mutant.size, 1, materials.largest);
        balanced += is_balanced(&mutant);
        changed += strcmp(buffer_text(&mutant), text) != 0;
        with_phrase += strstr(buffer_text(&mutant), "vacuum") != NULL;
        assert_null(strstr(buffer_text(&mutant), "alphaa"));
    }
    assert_in_range(balanced, 3750, 5000);
    assert_in_range(changed, 3500, 5000);
    assert_in_range(with_phrase, 100, 5000);
}

static void a_spelling_is_found_where_memmem_finds_it(void **state)
{
    (void)state;
    static const uint8_t alphabet[] = {0, 1, 'a', 255};
    struct rng rng = rng_stream(7, 0);
    for (int round = 0; round < 20000; round++) {
        size_t size = rng_below(&rng, 40);
        AUTO_FREE uint8_t *bytes = memory_zeroed(size + !size, 1);
        struct spelling sought = {.size = (uint8_t)rng_below(&rng, 5)};
        for (size_t i = 0; i < size; i++)
            bytes[i] = alphabet[rng_below(&rng, sizeof alphabet)];
        for (size_t i = 0; i < sought.size; i++)
            sought.bytes[i] = alphabet[rng_below(&rng, sizeof alphabet)];
        assert_ptr_equal(spelling_find(&sought, bytes, size),
                         memmem(bytes, size, sought.bytes, sought.size));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spelling_is_found_where_memmem_finds_it),
        cmocka_unit_test(a_comparison_is_turned_whatever_the_encoding),
        cmocka_unit_test(each_case_of_a_switch_and_each_mask_is_tried),
        cmocka_unit_test(edits_by_token_mostly_keep_brackets_and_whole_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
