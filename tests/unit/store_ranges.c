#include "store/ranges.h"
#include "unit.h"

#include <stdlib.h>

enum {
    SPAN = 200
};

static void check_against(const struct ranges *ranges, const bool done[SPAN])
{
    uint64_t starts = 0;
    for (uint64_t from = 0; from < SPAN; from++) {
        starts += done[from] && (!from || !done[from - 1]);
        uint64_t first = from;
        while (first < SPAN && done[first])
            first++;
        uint64_t end = first;
        while (end < SPAN && !done[end])
            end++;
        struct range gap = ranges_gap(ranges, from);
        assert_int_equal(gap.first, first);
        assert_int_equal(gap.end, end < SPAN ? end : UINT64_MAX);
    }
    assert_int_equal(ranges->count, starts);
}

static void ranges_agree_with_an_array_of_flags(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 100; round++) {
        CLEANUP(ranges_free) struct ranges ranges = {0};
        bool done[SPAN] = {0};
        for (int step = 0; step < 50; step++) {
            uint64_t first = (uint64_t)rand_r(&seed) % SPAN;
            uint64_t end = first + (uint64_t)rand_r(&seed) % (step % 10 ? 6 : 60);
            end = LESSER(end, SPAN);
            ranges_add(&ranges, (struct range){first, end});
            while (first < end)
                done[first++] = true;
            check_against(&ranges, done);
        }
        AUTO_BUFFER text = {0};
        CLEANUP(ranges_free) struct ranges parsed = {0};
        ranges_format(&ranges, &text);
        assert_true(ranges_parse(&parsed, buffer_text(&text)));
        check_against(&parsed, done);
    }
}

static void text_has_inclusive_ends(void **state)
{
    (void)state;
    CLEANUP(ranges_free) struct ranges ranges = {0};
    assert_true(ranges_parse(&ranges, ""));
    assert_true(ranges_parse(&ranges, "0-99 164-164"));
    assert_int_equal(ranges.count, 2);
    assert_int_equal(ranges.items[0].end, 100);
    assert_int_equal(ranges.items[1].end, 165);
}

static void text_that_is_never_written_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"5",        "5-",   "-5",    "9-5",
                                        "5-9 7-12", "1-2 ", "1-2-3", "0-18446744073709551615"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        CLEANUP(ranges_free) struct ranges ranges = {0};
        assert_false(ranges_parse(&ranges, texts[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_agree_with_an_array_of_flags),
        cmocka_unit_test(text_has_inclusive_ends),
        cmocka_unit_test(text_that_is_never_written_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
