/* Folds all that a program observes into its exit status, so that any difference shows there. */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

static uint64_t digest;

static inline void see(long value)
{
    digest = (digest ^ (uint64_t)value) * 0x9e3779b97f4a7c15 + 1;
    digest ^= digest >> 29;
}

/* The result of a call, and its error if it failed. */
static inline long see_result(long result)
{
    see(result < 0 ? -errno : result);
    return result;
}

static inline void see_bytes(const volatile void *data, long size)
{
    for (long i = 0; i < size; i++)
        see(((const volatile uint8_t *)data)[i]);
}

static inline int digest_status(void)
{
    return (int)(digest >> 40 & 0xff);
}
