#include <stdlib.h>

#include "base/table.h"
#include "unit.h"

enum {
    KEYS = 1000
};

/* The first few are the keys that a table might take for an empty slot. */
static uint64_t key_at(unsigned index)
{
    return index < 4 ? (uint64_t)index - 2 : (uint64_t)index << (index % 2 * 40);
}

static void agrees_with_an_array(void **state)
{
    (void)state;
    AUTO_TABLE table = {0};
    uint64_t values[KEYS] = {0};
    bool present[KEYS] = {0};
    unsigned random = 1, count = 0;
    for (int round = 0; round < 20 * KEYS; round++) {
        unsigned index = (unsigned)rand_r(&random) % KEYS;
        uint64_t value = 7;
        assert_int_equal(table_get(&table, key_at(index), &value), present[index]);
        assert_int_equal(value, present[index] ? values[index] : 7);
        if (rand_r(&random) % 4)
            continue;
        values[index] = (uint64_t)rand_r(&random) % 3;
        table_put(&table, key_at(index), values[index]);
        count += !present[index];
        present[index] = true;
        assert_int_equal(table.count, count);
    }
}

static void count_release(void *counter)
{
    ++*(int *)counter;
}

static void each_pointer_is_released_once(void **state)
{
    (void)state;
    struct table table = {0};
    int counters[KEYS] = {0};
    for (unsigned i = 0; i < KEYS; i++)
        table_keep(&table, key_at(i), &counters[i]);
    assert_ptr_equal(table_find(&table, key_at(1)), &counters[1]);
    assert_null(table_find(&table, table_key("absent")));
    table_release(&table, count_release);
    for (unsigned i = 0; i < KEYS; i++)
        assert_int_equal(counters[i], 1);
    assert_null(table_find(&table, key_at(1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array),
        cmocka_unit_test(each_pointer_is_released_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
