/* Allocation that cannot fail (the process ends with status 2 instead), and scoped cleanup. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(memory_release)
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* A growable array, empty when zeroed. Release it with free(list.items). */
#define LIST(type)               \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

/* Appends a zeroed item and gives its address, which holds until the next append. */
#define LIST_APPEND(list)                                                                          \
    ((list)->items =                                                                               \
         memory_make_room((list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items), \
     &(list)->items[(list)->count++])

#define LIST_EACH(item, list)                                \
    for (__typeof__(*(list)->items) *(item) = (list)->items; \
         (item) && (item) < (list)->items + (list)->count; (item)++)

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_make_room(void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
void memory_release(void *address_of_pointer);
/* For a library that has run out. */
_Noreturn void memory_exhausted(void);

/* For qsort, of uint64_t. */
static inline int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}
