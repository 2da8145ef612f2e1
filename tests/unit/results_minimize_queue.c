#include "results/minimize_queue.h"
#include "unit.h"

static void every_crash_has_a_short_turn_before_any_has_a_longer_one(void **state)
{
    (void)state;
    CLEANUP(minimize_queue_free) struct minimize_queue queue = {0};
    const double turns[] = {0.3, 0, 0.9, 0.1};
    for (size_t i = 0; i < COUNT_OF(turns); i++)
        minimize_queue_add(&queue, &(struct entry){.size = i}, turns[i]);

    struct entry entry;
    double turn;
    assert_true(minimize_queue_take(&queue, false, &entry, &turn));
    assert_int_equal(entry.size, 1);
    assert_false(minimize_queue_take(&queue, false, &entry, &turn));
    const size_t order[] = {3, 0, 2};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_true(minimize_queue_take(&queue, true, &entry, &turn));
        assert_int_equal(entry.size, order[i]);
        assert_true(turn == turns[order[i]]);
    }
    assert_false(minimize_queue_take(&queue, true, &entry, &turn));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_crash_has_a_short_turn_before_any_has_a_longer_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
