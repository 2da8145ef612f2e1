#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "mutate/mutant.h"
#include "unit.h"

static uint8_t *random_bytes(size_t size, uint64_t stream)
{
    struct rng rng = rng_stream(0, stream);
    uint8_t *bytes = memory_zeroed(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)rng_next(&rng);
    return bytes;
}

static void make(struct mutant *mutant, const uint8_t *seed, size_t size, uint64_t flips,
                 uint64_t stream)
{
    struct rng rng = rng_stream(1, stream);
    mutant_make(mutant, seed, size, flips, &rng);
}

static void check_flips(const struct mutant *mutant, const uint8_t *seed, size_t size,
                        uint64_t flips)
{
    assert_int_equal(mutant->bytes.size, size);
    uint64_t distance = 0;
    for (size_t i = 0; i < size; i++)
        distance += (uint64_t)__builtin_popcount(mutant->bytes.data[i] ^ seed[i]);
    assert_int_equal(distance, flips);
    assert_int_equal(mutant->flips.count, mutant->listed ? flips : 0);
    if (!mutant->listed)
        return;
    AUTO_BUFFER rebuilt = {0};
    buffer_assign(&rebuilt, seed, size);
    LIST_EACH (bit, &mutant->flips)
        rebuilt.data[*bit / 8] ^= (uint8_t)(1U << *bit % 8);
    assert_memory_equal(rebuilt.data, mutant->bytes.data, size);
}

static void every_count_is_exact(void **state)
{
    (void)state;
    struct mutant mutant = {0};
    AUTO_FREE uint8_t *seed = random_bytes(40, 0);
    for (size_t size = 0; size <= 40; size++) {
        for (uint64_t flips = 0; flips <= 8 * size + 1; flips++) {
            make(&mutant, seed, size, flips, flips);
            assert_true(mutant.listed);
            check_flips(&mutant, seed, size, LESSER(flips, 8 * size));
        }
    }
    mutant_free(&mutant);
}

static void a_dense_mutant_of_a_large_seed_keeps_no_list(void **state)
{
    (void)state;
    const size_t size = 100003, bits = 8 * size;
    AUTO_FREE uint8_t *seed = random_bytes(size, 0);
    const uint64_t counts[] = {1, bits / 64, bits / 64 + 1, bits / 2, bits / 2 + 1, bits, 3};
    struct mutant mutant = {0};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        make(&mutant, seed, size, counts[i], i);
        assert_int_equal(mutant.listed, counts[i] <= bits / 64);
        assert_true(mutant.flips.capacity <= bits / 64);
        check_flips(&mutant, seed, size, counts[i]);
    }
    mutant_free(&mutant);
}

static void earlier_mutants_leave_no_trace(void **state)
{
    (void)state;
    const size_t sizes[] = {5, 5, 300, 6000};
    uint8_t *seeds[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        seeds[i] = random_bytes(sizes[i], i);
    struct rng rng = rng_stream(2, 0);
    struct mutant reused = {0};
    for (uint64_t round = 0; round < 400; round++) {
        size_t which = rng_below(&rng, COUNT_OF(sizes)), size = sizes[which];
        uint64_t flips = rng_below(&rng, 8 * size + 1);
        flips >>= rng_below(&rng, 8);
        struct mutant fresh = {0};
        make(&fresh, seeds[which], size, flips, round);
        make(&reused, seeds[which], size, flips, round);
        assert_memory_equal(fresh.bytes.data, reused.bytes.data, size);
        mutant_free(&fresh);
    }
    mutant_free(&reused);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        free(seeds[i]);
}

/* Whatever reads the whole seed brings all of its pages back into memory. */
static void a_sparse_mutant_touches_little_of_the_seed(void **state)
{
    (void)state;
    enum {
        PAGES = 2048,
        SIZE = PAGES * 4096
    };
    uint8_t *seed = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(seed, MAP_FAILED);
    madvise(seed, SIZE, MADV_NOHUGEPAGE);
    struct mutant mutant = {0};
    make(&mutant, seed, SIZE, 10, 0);
    assert_int_equal(madvise(seed, SIZE, MADV_DONTNEED), 0);
    make(&mutant, seed, SIZE, 10, 1);
    uint8_t present[PAGES];
    assert_int_equal(mincore(seed, SIZE, present), 0);
    unsigned touched = 0;
    for (size_t i = 0; i < PAGES; i++)
        touched += present[i] & 1U;
    assert_in_range(touched, 1, 20);
    check_flips(&mutant, seed, SIZE, 10);
    mutant_free(&mutant);
    munmap(seed, SIZE);
}

/* Pearson's test over all the sets of `flips` bits in a small seed, at five standard deviations. */
static void check_uniform(size_t size, int flips)
{
    const uint8_t seed[2] = {0xa7, 0x3c};
    const unsigned patterns = 1U << 8 * size, expected = 200;
    AUTO_FREE unsigned *seen = memory_zeroed(patterns, sizeof *seen);
    unsigned sets = 0;
    for (unsigned pattern = 0; pattern < patterns; pattern++)
        sets += __builtin_popcount(pattern) == flips;
    struct mutant mutant = {0};
    for (unsigned i = 0; i < sets * expected; i++) {
        make(&mutant, seed, size, (uint64_t)flips, i);
        unsigned pattern = 0;
        for (size_t at = 0; at < size; at++)
            pattern = pattern << 8 | (unsigned)(mutant.bytes.data[at] ^ seed[at]);
        seen[pattern]++;
    }
    mutant_free(&mutant);
    double statistic = 0, freedom = sets - 1;
    for (unsigned pattern = 0; pattern < patterns; pattern++)
        if (__builtin_popcount(pattern) == flips)
            statistic += pow((double)seen[pattern] - expected, 2) / expected;
    assert_true(fabs(statistic - freedom) < 5 * sqrt(2 * freedom));
}

static void every_set_of_bits_is_equally_likely(void **state)
{
    (void)state;
    for (int flips = 1; flips < 8; flips++)
        check_uniform(1, flips);
    check_uniform(2, 3);
    check_uniform(2, 14);
}

static void long_runs_of_draws_favour_no_bit(void **state)
{
    (void)state;
    static const uint8_t seed[32];
    unsigned hits[256] = {0};
    struct mutant mutant = {0};
    for (unsigned i = 0; i < 10240; i++) {
        make(&mutant, seed, sizeof seed, 100, i);
        LIST_EACH (bit, &mutant.flips)
            hits[*bit]++;
    }
    mutant_free(&mutant);
    for (size_t bit = 0; bit < COUNT_OF(hits); bit++)
        assert_in_range(hits[bit], 3750, 4250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_count_is_exact),
        cmocka_unit_test(a_dense_mutant_of_a_large_seed_keeps_no_list),
        cmocka_unit_test(earlier_mutants_leave_no_trace),
        cmocka_unit_test(a_sparse_mutant_touches_little_of_the_seed),
        cmocka_unit_test(every_set_of_bits_is_equally_likely),
        cmocka_unit_test(long_runs_of_draws_favour_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
