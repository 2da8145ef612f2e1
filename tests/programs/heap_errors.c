/* One heap error for each input, which reads "DEED ALLOCATOR SIZE DISTANCE THREAD". A distance of 1
 * is the first byte outside the block, and 0 gives the error's correct twin. Also built as C++. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEED(name) static __attribute__((noinline)) void name(char *block)

typedef uint32_t __attribute__((aligned(1))) loose_word;

static char deed[32], allocator[32];
static long size, distance;
static char *volatile kept;
static volatile long sink;
static char spare[4 << 20];

static char *allocate(void)
{
    void *block = NULL;
#ifdef __cplusplus
    if (!strcmp(allocator, "new"))
        return new char[size];
#endif
    if (!strcmp(allocator, "calloc"))
        return (char *)calloc(size, 1);
    if (!strcmp(allocator, "realloc"))
        return (char *)realloc(malloc(2 * size + 100), size);
    if (!strcmp(allocator, "memalign"))
        return posix_memalign(&block, 64, size) ? NULL : (char *)block;
    return (char *)malloc(size);
}

static void release(char *block)
{
    kept = block;
#ifdef __cplusplus
    if (!strcmp(allocator, "new"))
        return delete[] kept;
#endif
    free(kept);
}

DEED(read_after)
{
    sink = (unsigned char)block[size - 1 + distance];
}
DEED(write_after)
{
    ((volatile char *)block)[size - 1 + distance] = 1;
}
DEED(read_before)
{
    sink = block[-distance] + 1;
}
DEED(write_before)
{
    ((volatile char *)block)[-distance] = 2;
}
DEED(word_after)
{
    sink = *(loose_word *)(block + size - 4 + distance);
}
DEED(copy_to)
{
    sink = (long)memcpy(block, spare, size + distance) + 1;
}
DEED(copy_from)
{
    sink = (long)memcpy(spare, block, size + distance) + 2;
}
DEED(fill)
{
    sink = (long)memset(block, 0, size + distance) + 3;
}

DEED(string_to)
{
    memset(spare, 'x', size - 1 + distance);
    sink = (long)strcpy(block, spare) + 4; // NOLINT(*strcpy)
}

DEED(string_from)
{
    block[size - 1] = distance ? 'x' : 0;
    sink = (long)strlen(block) + 5;
}

DEED(read_freed)
{
    if (distance)
        release(block);
    sink = kept[(distance + size - 1) % size] + 6;
}

DEED(write_freed)
{
    if (distance)
        release(block);
    ((volatile char *)kept)[(distance + size - 1) % size] = 3;
}

DEED(free_twice)
{
    if (distance)
        release(block);
    release(block);
    sink = 7;
}

DEED(free_inside)
{
    release(block + distance);
    sink = 8;
}

#define ROW(name)   \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    void (*act)(char *);
} deeds[] = {ROW(read_after), ROW(write_after), ROW(read_before), ROW(write_before),
             ROW(word_after), ROW(copy_to),     ROW(copy_from),   ROW(fill),
             ROW(string_to),  ROW(string_from), ROW(read_freed),  ROW(write_freed),
             ROW(free_twice), ROW(free_inside)};

static void *act(void *unused)
{
    kept = allocate();
    memset(kept, 'x', size);
    if ((uintptr_t)kept % 16)
        abort();
    for (size_t i = 0; i < sizeof deeds / sizeof *deeds; i++)
        if (!strcmp(deeds[i].name, deed))
            deeds[i].act(kept);
    fputs("survived\n", stderr);
    return unused;
}

int main(int count, char **words)
{
    FILE *file = fopen(words[count - 1], "r");
    int in_thread;
    if (!file ||
        fscanf(file, "%31s %31s %ld %ld %d", deed, allocator, &size, &distance, &in_thread) != 5 ||
        size < 4 || size > 3 << 20 || distance < 0 || distance > 64)
        return 1;
    pthread_t thread;
    if (!in_thread)
        act(NULL);
    else if (!pthread_create(&thread, NULL, act, NULL))
        pthread_join(thread, NULL);
    _exit(0);
}
