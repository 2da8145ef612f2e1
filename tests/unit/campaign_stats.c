#include "campaign/stats.h"
#include "unit.h"

static void every_crash_has_a_short_turn_before_any_has_a_longer_one(void **state)
{
    (void)state;
    CLEANUP(stats_close) struct stats stats = {.counting = PTHREAD_MUTEX_INITIALIZER};
    const double turns[] = {0.3, 0, 0.9, 0.1};
    for (size_t i = 0; i < COUNT_OF(turns); i++)
        stats_defer(&stats, &(struct entry){.size = i}, turns[i]);

    struct entry entry;
    double turn;
    assert_true(stats_take(&stats, false, &entry, &turn));
    assert_int_equal(entry.size, 1);
    assert_false(stats_take(&stats, false, &entry, &turn));
    const size_t order[] = {3, 0, 2};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_true(stats_take(&stats, true, &entry, &turn));
        assert_int_equal(entry.size, order[i]);
        assert_true(turn == turns[order[i]]);
    }
    assert_false(stats_take(&stats, true, &entry, &turn));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_crash_has_a_short_turn_before_any_has_a_longer_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
