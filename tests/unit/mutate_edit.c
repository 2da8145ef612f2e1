#include <string.h>

#include "mutate/edit.h"
#include "unit.h"

enum {
    LARGEST = 300
};

static void fill(struct buffer *buffer, size_t size, struct rng *rng)
{
    static const char alphabet[] = "ab 09\n\xff(;)'";
    buffer_resize(buffer, size);
    for (size_t i = 0; i < size; i++)
        buffer->data[i] = (uint8_t)alphabet[rng_below(rng, sizeof alphabet)];
}

static void replacing_agrees_with_joining_three_pieces(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, 0);
    for (int round = 0; round < 2000; round++) {
        AUTO_BUFFER input = {0};
        AUTO_BUFFER insert = {0};
        AUTO_BUFFER expected = {0};
        fill(&input, 1 + rng_below(&rng, 20), &rng);
        fill(&insert, rng_below(&rng, 20), &rng);
        size_t offset = rng_below(&rng, input.size),
               size = rng_below(&rng, input.size - offset + 1);
        buffer_append(&expected, input.data, offset);
        buffer_append(&expected, insert.data, insert.size);
        buffer_append(&expected, input.data + offset + size, input.size - offset - size);
        edit_replace(&input, offset, size, insert.data, insert.size);
        assert_int_equal(input.size, expected.size);
        assert_memory_equal(input.data, expected.data, expected.size);
    }
}

/* The fields lie partly outside the input, as those of an ancestor can. */
static void every_edit_keeps_within_bounds_and_most_change_something(void **state)
{
    (void)state;
    struct rng rng = rng_stream(2, 0);
    CLEANUP(dictionary_free) struct dictionary words = {0};
    dictionary_add(&words, "word", 4);
    struct operands operands = {{(struct operand_pair[]){{{0x6261, 77}, 4}, {{90, 1234}, 8}}, 2, 2},
                                {&(struct spelling_pair){{{"ab", 2}, {"longer", 6}}}, 1, 1}};
    struct field some[] = {
        {0, 8, true, 0, 0}, {30, 4, false, 0, 0}, {1000, 2, true, 0, 0}, {5, 2, false, 6, 5}};
    struct fields fields = {some, COUNT_OF(some), COUNT_OF(some)};
    for (enum edit_kind kind = 0; kind <= EDIT_TOKENS; kind++) {
        unsigned changed = 0, resized = 0, rounds = 5000;
        for (unsigned round = 0; round < rounds; round++) {
            AUTO_BUFFER input = {0};
            AUTO_BUFFER before = {0};
            AUTO_BUFFER other = {0};
            fill(&before, 1 + rng_below(&rng, round % 4 ? LARGEST / 2 : 3), &rng);
            fill(&other, 1 + rng_below(&rng, 2 * (size_t)LARGEST), &rng);
            buffer_assign(&input, before.data, before.size);
            struct materials materials = {&words,
                                          NULL,
                                          NULL,
                                          &other,
                                          .names = {(uint8_t *)" ab ba a0 ", .size = 10},
                                          .numbers = &fields,
                                          &fields,
                                          LARGEST,
                                          .operands = &operands};
            edit_input(&input, kind, 1 + round % 8, &materials, &rng);
            assert_in_range(input.size, 1, LARGEST);
            resized += input.size != before.size;
            changed +=
                input.size != before.size || memcmp(input.data, before.data, input.size) != 0;
        }
        assert_true(changed > rounds / 2);
        assert_int_equal(resized > 0, kind != EDIT_VALUES && kind != EDIT_FIELDS);
    }
}

static void a_field_gets_boundary_values_in_its_byte_order(void **state)
{
    (void)state;
    struct rng rng = rng_stream(3, 0);
    struct fields fields = {&(struct field){2, 4, .big_endian = true}, 1, 1};
    struct materials materials = {.numbers = &fields, .largest = 8};
    bool greatest = false, carried = false;
    for (int round = 0; round < 5000; round++) {
        AUTO_BUFFER input = {0};
        buffer_assign(&input, "..\0\0\0\xff..", 8);
        edit_input(&input, EDIT_FIELDS, 1, &materials, &rng);
        assert_memory_equal(input.data, "..", 2);
        assert_memory_equal(input.data + 6, "..", 2);
        greatest |= !memcmp(input.data + 2, "\x7f\xff\xff\xff", 4);
        carried |= !memcmp(input.data + 2, "\0\0\x01\x05", 4);
    }
    assert_true(greatest && carried);
}

/* How many of so many mutants, each with one edit, hold that text. */
static unsigned count_holding(const char *text, enum edit_kind kind,
                              const struct materials *materials, const char *wanted)
{
    struct rng rng = rng_stream(5, 0);
    unsigned count = 0;
    for (int round = 0; round < 20000; round++) {
        AUTO_BUFFER input = {0};
        buffer_assign(&input, text, strlen(text));
        edit_input(&input, kind, 1, materials, &rng);
        count += !!memmem(input.data, input.size, wanted, strlen(wanted));
    }
    return count;
}

static void tokens_bring_operators_and_longer_lists(void **state)
{
    (void)state;
    struct materials materials = {.largest = LARGEST};
    assert_true(count_holding("f(x, y);", EDIT_TOKENS, &materials, "f(x, y|x);") > 0);
    assert_true(count_holding("f(x, y);", EDIT_TOKENS, &materials, "f(x, y, y, y);") > 0);
}

static void a_word_mostly_gives_way_to_its_neighbours_in_the_program(void **state)
{
    (void)state;
    AUTO_BUFFER names = {0};
    for (int i = 0; i < 10000; i++)
        buffer_printf(&names, " n%04d", i);
    struct materials materials = {.names = names, .largest = LARGEST};
    unsigned near = count_holding("n5000(x);", EDIT_TOKENS, &materials, "n500");
    near -= count_holding("n5000(x);", EDIT_TOKENS, &materials, "n5000");
    assert_true(near > 20 * (1 + count_holding("n5000(x);", EDIT_TOKENS, &materials, "n900")));
}

static void edits_gather_where_the_entry_changed(void **state)
{
    (void)state;
    char text[LARGEST] = "";
    memset(text, '.', sizeof text - 1);
    memset(text + 100, 'm', 4);
    struct clues clues = {.place = 101};
    struct materials anywhere = {.largest = LARGEST}, near = {.clues = &clues, .largest = LARGEST};
    unsigned whole = count_holding(text, EDIT_VALUES, &anywhere, "mmmm");
    assert_true(20000 - count_holding(text, EDIT_VALUES, &near, "mmmm") > 5 * (20000 - whole));
}

static void dictionaries_as_people_save_them(void **state)
{
    (void)state;
    static const char *const files[] = {
        "a=\"x#\\\"\"\n\"\\x00\\\\\"",
        "\xef\xbb\xbf# note\r\n\r\n  label@2 = \"x#\"\"  # why\r\n\"\\0\\x5C\"\r\n\"x#\\x22\"\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CLEANUP(dictionary_free) struct dictionary words = {0};
        struct error error;
        if (!dictionary_parse(&words, "d", files[i], strlen(files[i]), &error))
            fail_msg("%s", error.text);
        assert_int_equal(words.count, 2);
        assert_memory_equal(&words.words[0], "\3x#\"", 4);
        assert_memory_equal(&words.words[1], "\2\0\\", 3);
    }
}

static void random_text_is_a_dictionary_or_an_error(void **state)
{
    (void)state;
    static const char alphabet[] = "\"\"\\x0f=# \n";
    struct rng rng = rng_stream(4, 0);
    unsigned accepted = 0;
    for (int round = 0; round < 3000; round++) {
        char text[12];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = alphabet[rng_below(&rng, sizeof alphabet)];
        CLEANUP(dictionary_free) struct dictionary words = {0};
        struct error error;
        bool parsed =
            dictionary_parse(&words, "my.dict", text, 1 + rng_below(&rng, sizeof text), &error);
        assert_true(parsed ? words.count > 0 : !!strstr(error.text, "my.dict"));
        accepted += parsed;
    }
    assert_true(accepted > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replacing_agrees_with_joining_three_pieces),
        cmocka_unit_test(every_edit_keeps_within_bounds_and_most_change_something),
        cmocka_unit_test(a_field_gets_boundary_values_in_its_byte_order),
        cmocka_unit_test(tokens_bring_operators_and_longer_lists),
        cmocka_unit_test(a_word_mostly_gives_way_to_its_neighbours_in_the_program),
        cmocka_unit_test(edits_gather_where_the_entry_changed),
        cmocka_unit_test(dictionaries_as_people_save_them),
        cmocka_unit_test(random_text_is_a_dictionary_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
