/* Thirteen defects, several of which show in more than one way. -DFIX=N mends the N-th. The first
 * byte of the input picks a command, the second a way through it, and the rest is its text. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef FIX
#define FIX 0
#endif
#define APART static __attribute__((noinline))

struct entry {
    long value;
    struct entry *next;
};

static char input[128], *const text = input + 2;
static size_t length;
static volatile long sink;

APART __attribute__((noreturn)) void die(const char *why)
{
    fprintf(stderr, "fatal: %s\n", why);
    abort();
}

APART void copy_bytes(char *to, const char *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((volatile char *)to)[i] = from[i];
}

/* 1: one place, and two callers. */
APART long value_of(const struct entry *entry)
{
    return FIX == 1 && !entry ? 0 : *(const volatile long *)&entry->value;
}

APART struct entry *look_up(void)
{
    static struct entry only;
    return *text == 'k' ? &only : NULL;
}

APART void add_entry(void)
{
    sink += value_of(look_up());
}
APART void subtract_entry(void)
{
    sink -= value_of(look_up());
}

/* 2 and 3: two callers of one way to stop. */
APART void check_width(void)
{
    if (FIX != 2 && *text > 'w')
        die("width");
    sink = 2;
}

APART void check_height(void)
{
    if (FIX != 3 && *text > 'x')
        die("height");
    sink = 3;
}

/* 4 and 5: two callers of one copy routine. */
APART void set_name(void)
{
    char *name = malloc(10);
    copy_bytes(name, text, FIX == 4 && length > 10 ? 10 : length);
    sink = (long)name;
}

APART void set_title(void)
{
    char *title = malloc(20);
    copy_bytes(title, text, FIX == 5 && length > 20 ? 20 : length);
    sink = (long)title + 1;
}

/* 6: damage that other code trips over. */
APART void fill_row(char *row)
{
    for (size_t i = 0; i < length && (FIX != 6 || i < 24); i++)
        ((volatile char *)row)[i] = text[i];
}

APART void draw_row(int way)
{
    char *row = malloc(24);
    struct entry *volatile neighbour = malloc(sizeof *neighbour);
    *neighbour = (struct entry){1, neighbour};
    fill_row(row);
    if (way)
        sink = neighbour->next->value;
    free(neighbour);
}

/* 7: a string with no end, and three readers. */
APART char *read_label(void)
{
    char *label = malloc(8);
    memcpy(label, text, 8);
    if (FIX == 7)
        label[7] = 0;
    return label;
}

APART void count_letters(const char *at)
{
    for (; *at; at++)
        sink++;
}

APART void sum_letters(const char *at)
{
    for (; *at; at++)
        sink += *at;
}

APART void use_label(int way)
{
    char *label = read_label();
    if (way == 2)
        sink = (long)strlen(label);
    else
        (way ? sum_letters : count_letters)(label);
    sink++;
}

/* 8: one early free, and two uses. */
APART void close_entry(struct entry *entry)
{
    if (FIX != 8 && *text == 'c')
        free(entry);
    sink = 8;
}

APART void reuse_entry(int way)
{
    struct entry *volatile entry = calloc(1, sizeof *entry);
    close_entry(entry);
    if (way)
        *(volatile long *)&entry->value = 1;
    else
        sink = (long)entry->next;
}

APART void drop_buffer(void)
{
    char *volatile buffer = malloc(40);
    if (FIX != 9 && *text == 'e')
        free(buffer);
    free(buffer);
    sink = 9;
}

APART void scale(void)
{
    volatile int divisor = *text - '0';
    if (FIX != 10 || divisor)
        sink /= divisor;
}

APART void set_font(void)
{
    char font[16];
    copy_bytes(font, text, FIX == 11 && length > sizeof font ? sizeof font : length);
    sink = (unsigned char)font[0];
}

APART void set_margin(void)
{
    assert(FIX == 12 || *text != '-');
    sink = 12;
}

APART long nest(int depth)
{
    if (*text != '(' || (FIX == 13 && depth > 100))
        return 0;
    return sink = nest(depth + 1) + sink;
}

int main(int count, char **words)
{
    FILE *file = fopen(words[count - 1], "r");
    size_t size = file ? fread(input, 1, sizeof input - 1, file) : 0;
    if (size < 3)
        return 1;
    length = size - 2;
    int way = (unsigned char)input[1] % 3;
    switch (*input) {
    case 'a':
        (way ? add_entry : subtract_entry)();
        break;
    case 'b':
        check_width();
        break;
    case 'c':
        check_height();
        break;
    case 'd':
        set_name();
        break;
    case 'e':
        set_title();
        break;
    case 'f':
        draw_row(way);
        break;
    case 'g':
        use_label(way);
        break;
    case 'h':
        reuse_entry(way);
        break;
    case 'i':
        drop_buffer();
        break;
    case 'j':
        scale();
        break;
    case 'k':
        set_font();
        break;
    case 'l':
        set_margin();
        break;
    case 'm':
        sink = nest(0);
        break;
    default:
        return 1;
    }
    return 0;
}
