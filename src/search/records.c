#include "search/records.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/table.h"

/* An entry keeps this many of its comparisons. */
#define KEPT_NUMBERS 128
#define KEPT_STRINGS 32
/* Strings are looked for this far into an input. */
#define SEARCHED_BYTES 32768

static_assert(LONGEST_COMPARED <= LONGEST_SPELLING, "a recorded string fits a spelling");

static struct operand_pair pair_of(struct compared_record record)
{
    uint8_t size = (uint8_t)(1 << record.tag % 4);
    uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    return (struct operand_pair){{record.sides[0] & mask, record.sides[1] & mask}, size};
}

static unsigned mode_of(const struct counter_area *area, struct compared_record record)
{
    return area->modes[record.tag / 4 % MOST_COMPARISONS];
}

static void add_pair(struct operands *operands, struct table *known, struct compared_record record)
{
    const uint64_t lowest_pointer = 1ULL << 46;
    struct operand_pair pair = pair_of(record);
    uint64_t key = pair.sides[0] * 0x9e3779b97f4a7c15 + pair.sides[1];
    bool are_pointers = pair.sides[0] / lowest_pointer == 1 && pair.sides[1] / lowest_pointer == 1;
    if (operands->numbers.count == KEPT_NUMBERS || are_pointers || table_get(known, key, NULL))
        return;
    table_put(known, key, 0);
    *LIST_APPEND(&operands->numbers) = pair;
}

/* Those that it has brought closer come first, then the last that the run made, since one of those
 * may have ended it, and then a sample of the rest. */
static void list_numbers(const struct counter_area *area, struct operands *operands)
{
    AUTO_TABLE known = {0};
    LIST(struct compared_record) records = {0};
    size_t recent = area->recent_count;
    for (size_t i = 0, count = area->record_count; i < LESSER(count, LOGGED_RECORDS); i++)
        if (!(mode_of(area, area->records[i]) & MODE_FOR_SOLVER))
            *LIST_APPEND(&records) = area->records[i];
    size_t count = records.count;
    for (size_t i = count; i-- && operands->numbers.count < KEPT_NUMBERS / 2;)
        if (mode_of(area, records.items[i]) & MODE_CLOSER)
            add_pair(operands, &known, records.items[i]);
    for (size_t i = 1; i <= LESSER(recent, RECENT_RECORDS); i++) {
        struct compared_record record =
            area->records[LOGGED_RECORDS + (recent - i) % RECENT_RECORDS];
        if (!(mode_of(area, record) & MODE_FOR_SOLVER))
            add_pair(operands, &known, record);
    }
    struct rng rng = rng_stream(count, recent);
    for (size_t i = 0; i < LESSER(count, 2 * (size_t)KEPT_NUMBERS); i++)
        add_pair(operands, &known,
                 records.items[count > 2 * (size_t)KEPT_NUMBERS ? rng_below(&rng, count)
                                                                : count - 1 - i]);
    free(records.items);
}

void records_list_unsolved(const struct probes *probes, struct logged_comparisons *logged)
{
    const struct counter_area *area = probes->area;
    AUTO_TABLE runs = {0};
    HOLDING(&probes->counters->lock);
    for (size_t i = 0, count = area->record_count; i < LESSER(count, LOGGED_RECORDS); i++) {
        struct compared_record record = area->records[i];
        uint64_t index = record.tag / 4, nth = 0;
        if (index >= probes->comparison_count || mode_of(area, record) & MODE_FORCED)
            continue;
        table_get(&runs, index, &nth);
        table_put(&runs, index, nth + 1);
        struct operand_pair pair = pair_of(record);
        *LIST_APPEND(logged) =
            (struct logged_comparison){index << 32 | nth,
                                       probes->counters->comparisons.items[index].form,
                                       pair,
                                       {pair.sides[0], pair.sides[1]}};
    }
}

void records_add_coloured(const struct probes *probes, struct logged_comparisons *logged)
{
    struct logged_comparisons again = {0};
    AUTO_TABLE by_key = {0};
    records_list_unsolved(probes, &again);
    LIST_EACH (comparison, &again)
        table_keep(&by_key, comparison->key, comparison);
    LIST_EACH (comparison, logged) {
        const struct logged_comparison *same = table_find(&by_key, comparison->key);
        if (same)
            memcpy(comparison->coloured, same->pair.sides, sizeof comparison->coloured);
    }
    free(again.items);
}

static bool are_equal(const struct spelling sides[2])
{
    return sides[0].size == sides[1].size && !memcmp(sides[0].bytes, sides[1].bytes, sides[0].size);
}

static void read_sides(const struct compared_strings *record, struct spelling sides[2])
{
    for (size_t side = 0; side < 2; side++) {
        uint32_t size = record->sides[side].size;
        sides[side] = (struct spelling){.size = (uint8_t)LESSER(size, LONGEST_COMPARED)};
        memcpy(sides[side].bytes, record->sides[side].bytes, sides[side].size);
    }
}

static bool holds(const struct buffer *bytes, const struct spelling *spelling)
{
    return spelling->size &&
           spelling_find(spelling, bytes->data, LESSER(bytes->size, SEARCHED_BYTES));
}

static size_t count_strings(const struct counter_area *area)
{
    uint32_t count = area->string_count;
    return LESSER(count, LOGGED_STRINGS);
}

/* An even sample of those that have a side in the input. */
static void list_strings(const struct counter_area *area, const struct buffer *bytes,
                         struct operands *operands)
{
    AUTO_TABLE known = {0};
    size_t count = count_strings(area), offered = 0;
    struct rng rng = rng_stream(count, bytes->size);
    for (size_t i = 0; bytes->size && i < count; i++) {
        struct spelling sides[2];
        read_sides(&area->strings[i], sides);
        uint64_t key = XXH3_64bits(sides, sizeof sides);
        if (are_equal(sides) || table_get(&known, key, NULL))
            continue;
        table_put(&known, key, 0);
        size_t own = !holds(bytes, &sides[0]);
        if (own && !holds(bytes, &sides[1]))
            continue;
        struct spelling_pair pair = {{sides[own], sides[!own]}};
        size_t slot = rng_below(&rng, ++offered);
        if (offered <= KEPT_STRINGS)
            *LIST_APPEND(&operands->strings) = pair;
        else if (slot < KEPT_STRINGS)
            operands->strings.items[slot] = pair;
    }
}

void records_list_operands(const struct probes *probes, const struct buffer *bytes,
                           struct operands *operands)
{
    list_numbers(probes->area, operands);
    list_strings(probes->area, bytes, operands);
}

/* Its field has no size if it is not forced. */
static struct failed_check check_at(const struct probes *probes, uint64_t index)
{
    if (index >= MOST_COMPARISONS || !(probes->area->modes[index] & MODE_FORCED))
        return (struct failed_check){0};
    return (struct failed_check){(uint32_t)index,
                                 .field = counters_forced_field(probes->counters, index)};
}

void records_list_failures(const struct probes *probes, struct failed_checks *failures)
{
    const struct counter_area *area = probes->area;
    size_t count = area->record_count;
    for (size_t i = 0; i < LESSER(count, LOGGED_RECORDS); i++) {
        struct compared_record record = area->records[i];
        struct failed_check check = check_at(probes, record.tag / 4);
        if (!check.field.size)
            continue;
        for (size_t side = 0; side < 2; side++) {
            check.sides[side].size = (uint8_t)check.field.size;
            number_spell(check.sides[side].bytes, check.field, pair_of(record).sides[side]);
        }
        *LIST_APPEND(failures) = check;
    }
    for (size_t i = 0; i < count_strings(area); i++) {
        struct failed_check check = check_at(probes, area->strings[i].index);
        read_sides(&area->strings[i], check.sides);
        if (check.field.size && !are_equal(check.sides))
            *LIST_APPEND(failures) = check;
    }
}
