/* Failures that share a helper, a buffer or a line, but not a cause. The first byte of the input
 * picks one, and -DFIXED='"ab"' mends those. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef FIXED
#define FIXED ""
#endif
#define APART static __attribute__((noinline))

struct reader {
    size_t at, size;
};

static char way;
static volatile long sink;
static volatile int *volatile nowhere;

APART int is_broken(void)
{
    static const char *volatile fixed = FIXED;
    return !strchr(fixed, way);
}

static void need(const struct reader *reader, size_t count)
{
    if (reader->size - reader->at < count || count > 4096) {
        fprintf(stderr, "short of %zu bytes\n", count);
        abort();
    }
}

static void require(int holds)
{
    assert(holds);
}

APART void read_name(const struct reader *reader)
{
    need(reader, is_broken() ? 100 : 0);
    sink = 1;
}

APART void read_date(const struct reader *reader)
{
    need(reader, is_broken() ? 200 : 0);
    sink = 2;
}

APART void set_width(void)
{
    require(!is_broken());
    sink = 3;
}

APART void set_height(void)
{
    require(!is_broken());
    sink = 4;
}

APART void read_table(void)
{
    volatile unsigned char *table = calloc(8, 1);
    if (way == 'e')
        sink = table[7 + is_broken()];
    else
        sink += table[7 + 2 * is_broken()] * 3L;
    free((void *)table);
}

APART void count_entry(void)
{
    volatile unsigned char *counts = calloc(8, 1);
    size_t at = 7 + (size_t)is_broken();
    if (!counts[at])
        counts[at] = 1;
    free((void *)counts);
}

APART void mark_entry(void)
{
    volatile unsigned char *marks = calloc(9, 1);
    marks[8 + is_broken()] = 1;
    free((void *)marks);
}

APART int value_at(const volatile int *at)
{
    return *at;
}

APART void add_row(void)
{
    sink += is_broken() ? value_at(nowhere) : 0;
}

APART void add_column(void)
{
    sink -= is_broken() ? value_at(nowhere) : 0;
}

APART void store_twice(void)
{
    /* an edit goes here */
    if (way == 'i')
        *nowhere = 1;
    sink = 5;
    if (way == 'j')
        *nowhere = 1;
    sink = 6;
}

APART void measure_name(void)
{
    sink = (long)strlen((const char *)nowhere);
}

APART void print_name(void)
{
    sink = puts((const char *)nowhere);
}

int main(int count, char **words)
{
    FILE *file = fopen(words[count - 1], "r");
    struct reader reader = {0, file ? fread(&way, 1, 1, file) : 0};
    if (way == 'a')
        read_name(&reader);
    if (way == 'b')
        read_date(&reader);
    if (way == 'c')
        set_width();
    if (way == 'd')
        set_height();
    if (way == 'e' || way == 'f' || way == 'm' || way == 'o')
        read_table();
    if (way == 'g')
        add_row();
    if (way == 'h')
        add_column();
    if (way == 'i' || way == 'j')
        store_twice();
    if (way == 'k' || way == 'm')
        measure_name();
    if (way == 'l')
        print_name();
    if (way == 'n')
        count_entry();
    if (way == 'o')
        mark_entry();
    return 0;
}
