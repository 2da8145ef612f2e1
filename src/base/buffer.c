#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_resize(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size >= buffer->capacity) {
        buffer->capacity = GREATER(size + 1, buffer->capacity + buffer->capacity / 2);
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    buffer->size = size;
    buffer->data[size] = 0;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    size_t end = buffer->size;
    buffer_resize(buffer, end + size);
    if (size)
        memcpy(buffer->data + end, data, size);
}

void buffer_assign(struct buffer *buffer, const void *data, size_t size)
{
    buffer->size = 0;
    buffer_append(buffer, data, size);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length >= 0) {
        size_t end = buffer->size;
        buffer_resize(buffer, end + (size_t)length);
        vsnprintf((char *)buffer->data + end, (size_t)length + 1, format, again);
    }
    va_end(again);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

char *buffer_text(struct buffer *buffer)
{
    buffer_resize(buffer, buffer->size);
    return (char *)buffer->data;
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer_text(buffer);
    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
