#include <string.h>

#include "mutate/edit.h"

void spelling_write(uint8_t *bytes, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        bytes[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

struct spelling spelling_in_binary(uint64_t value, size_t size, bool big_endian)
{
    struct spelling spelling = {.size = (uint8_t)size};
    spelling_write(spelling.bytes, value, size, big_endian);
    return spelling;
}

uint64_t spelling_read(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

/* For so few bytes memmem takes several times as long as memchr does to find one of them. Files are
 * full of 0, 255 and small numbers, so that is the greatest of the others. */
const uint8_t *spelling_find(const struct spelling *spelling, const uint8_t *bytes, size_t size)
{
    if (!spelling->size || spelling->size > size)
        return spelling->size ? NULL : bytes;
    size_t rare = 0;
    for (size_t i = 1; i < spelling->size; i++)
        if ((uint8_t)(spelling->bytes[i] + 1) > (uint8_t)(spelling->bytes[rare] + 1))
            rare = i;
    const uint8_t *at = bytes + rare, *end = at + size - spelling->size + 1;
    for (; (at = memchr(at, spelling->bytes[rare], (size_t)(end - at))); at++)
        if (!memcmp(at - rare, spelling->bytes, spelling->size))
            return at - rare;
    return NULL;
}
