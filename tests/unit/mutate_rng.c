#include <stdlib.h>

#include "mutate/rng.h"
#include "unit.h"

static void a_draw_depends_on_its_number_alone(void **state)
{
    (void)state;
    struct rng stepped = rng_stream(7, 9), jumped = rng_stream(7, 9);
    for (int i = 0; i < 1000; i++)
        rng_next(&stepped);
    jumped.counter = 1000;
    assert_int_equal(rng_next(&stepped), rng_next(&jumped));
}

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void neighbouring_seeds_and_streams_share_no_draw(void **state)
{
    (void)state;
    static uint64_t draws[32 * 32 * 32];
    size_t count = 0;
    for (uint64_t seed = 0; seed < 32; seed++) {
        for (uint64_t stream = 0; stream < 32; stream++) {
            struct rng rng = rng_stream(seed, stream);
            for (int i = 0; i < 32; i++)
                draws[count++] = rng_next(&rng);
        }
    }
    qsort(draws, count, sizeof *draws, compare);
    for (size_t i = 1; i < count; i++)
        assert_int_not_equal(draws[i - 1], draws[i]);
}

/* At this bound a remainder favours the lowest third, and a bare product the multiples of 3. */
static void a_large_bound_brings_no_bias(void **state)
{
    (void)state;
    const uint64_t third = UINT64_C(1) << 62;
    struct rng rng = rng_stream(1, 0);
    unsigned low = 0, multiples = 0;
    for (int i = 0; i < 30000; i++) {
        uint64_t draw = rng_below(&rng, 3 * third);
        assert_true(draw < 3 * third);
        low += draw < third;
        multiples += draw % 3 == 0;
    }
    assert_in_range(low, 9600, 10400);
    assert_in_range(multiples, 9600, 10400);
    assert_int_equal(rng_below(&rng, 1), 0);
}

static void unit_draws_fill_the_interval_evenly(void **state)
{
    (void)state;
    struct rng rng = rng_stream(2, 0);
    unsigned tenths[10] = {0};
    for (int i = 0; i < 100000; i++) {
        double draw = rng_unit(&rng);
        assert_true(draw >= 0 && draw < 1);
        tenths[(int)(draw * 10)]++;
    }
    for (int i = 0; i < 10; i++)
        assert_in_range(tenths[i], 9550, 10450);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_draw_depends_on_its_number_alone),
        cmocka_unit_test(neighbouring_seeds_and_streams_share_no_draw),
        cmocka_unit_test(a_large_bound_brings_no_bias),
        cmocka_unit_test(unit_draws_fill_the_interval_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
