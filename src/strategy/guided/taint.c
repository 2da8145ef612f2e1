#include "strategy/guided/taint.h"

#include <stdlib.h>

enum {
    /* Stretches are drawn with equal odds. Cutting them to this size gives long ones more turns,
     * yet not in proportion: a header byte matters more than a pixel. */
    STRETCH = 16,
    MOST_STRETCHES = 1 << 16
};

static void list_used(struct taint *taint, const struct dependence_map *map)
{
    uint32_t longest = GREATER(STRETCH, map->size / MOST_STRETCHES);
    struct field *last = NULL;
    LIST_EACH (entry, &map->entries) {
        uint32_t size = entry->bytes.last - entry->bytes.first + 1;
        if (size == 2 || size == 4 || size == 8)
            for (int order = 0; order < 2 && taint->numbers.count < MOST_STRETCHES; order++)
                *LIST_APPEND(&taint->numbers) = (struct field){entry->bytes.first, size, order};
        for (uint32_t at = entry->bytes.first; at <= entry->bytes.last; at++) {
            if (!last || last->offset + last->size != at || last->size == longest) {
                if (taint->used.count == 2 * (size_t)MOST_STRETCHES)
                    return;
                last = LIST_APPEND(&taint->used);
                last->offset = at;
            }
            last->size++;
        }
    }
}

struct taint *taint_make(const struct dependence_map *map, struct hints *hints, uint64_t flips)
{
    struct taint *taint = memory_zeroed(1, sizeof *taint);
    taint->hints = *hints;
    *hints = (struct hints){0};
    taint->flips = flips;
    list_used(taint, map);
    struct rng rng = rng_stream(0, map->size);
    struct hint *all = taint->hints.list.items;
    for (size_t i = 0; i < taint->hints.list.count; i++) {
        struct hint hint = all[i];
        if (hint.is_number)
            *LIST_APPEND(&taint->numbers) = (struct field){hint.offset, hint.size, hint.big_endian};
        size_t other = rng_below(&rng, i + 1);
        all[i] = all[other];
        all[other] = hint;
    }
    return taint;
}

void taint_apply(const struct taint *taint, size_t hint, struct buffer *input)
{
    const struct hint *chosen = &taint->hints.list.items[hint];
    if ((size_t)chosen->offset + chosen->size <= input->size &&
        (chosen->value_size || chosen->size < input->size))
        edit_replace(input, chosen->offset, chosen->size,
                     taint->hints.values.data + chosen->value_start, chosen->value_size);
}

void taint_free(struct taint *taint)
{
    if (!taint)
        return;
    free(taint->used.items);
    free(taint->numbers.items);
    hints_free(&taint->hints);
    free(taint);
}
