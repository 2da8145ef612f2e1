/* Growable bytes, empty when zeroed. A NUL always follows the last byte. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "base/memory.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

#define AUTO_BUFFER CLEANUP(buffer_free) struct buffer

/* Bytes gained are left unset. */
void buffer_resize(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_assign(struct buffer *buffer, const void *data, size_t size);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
char *buffer_text(struct buffer *buffer) __attribute__((returns_nonnull));
/* Hands the text to the caller to free, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) __attribute__((returns_nonnull));
void buffer_free(struct buffer *buffer);
