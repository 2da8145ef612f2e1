#include "store/map_file.h"

#include <string.h>

static void put(struct buffer *out, size_t number)
{
    buffer_append(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

void map_file_encode(const struct dependence_map *map, struct buffer *out)
{
    put(out, map->size);
    put(out, map->entries.count);
    put(out, map->ranges.count);
    LIST_EACH (entry, &map->entries) {
        put(out, entry->bytes.first);
        put(out, entry->bytes.last);
        put(out, entry->on_start);
        put(out, entry->on_count);
    }
    LIST_EACH (range, &map->ranges) {
        put(out, range->first);
        put(out, range->last);
    }
}

static uint64_t number_at(const struct buffer *file, size_t index)
{
    uint32_t number;
    memcpy(&number, file->data + index * sizeof number, sizeof number);
    return number;
}

bool map_file_check(const struct buffer *file, size_t seed_size)
{
    const size_t head = 3;
    if (file->size < head * sizeof(uint32_t) || number_at(file, 0) != seed_size)
        return false;
    uint64_t entries = number_at(file, 1), ranges = number_at(file, 2), free_from = 0;
    size_t ranges_at = head + 4 * entries, end = ranges_at + 2 * ranges;
    if (file->size != end * sizeof(uint32_t))
        return false;
    for (size_t at = head; at < end; at += at < ranges_at ? 4 : 2) {
        uint64_t first = number_at(file, at), last = number_at(file, at + 1);
        if (first > last || last >= seed_size)
            return false;
        if (at < ranges_at &&
            (first < free_from || number_at(file, at + 2) + number_at(file, at + 3) > ranges))
            return false;
        free_from = last + 1;
    }
    return true;
}
