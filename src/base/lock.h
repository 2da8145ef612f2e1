/* A mutex held to the end of a block. One that is zeroed is ready to use. */
#pragma once

#include <pthread.h>

#include "base/memory.h"

#define HOLDING(mutex) \
    CLEANUP(lock_release) __attribute__((unused)) pthread_mutex_t *held = lock_take(mutex)

static inline pthread_mutex_t *lock_take(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}
