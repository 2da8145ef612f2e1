/* Fails in the way that byte 0 names. Bytes 2-3 are a size and bytes 4-5 an index, little-endian;
 * a text follows. The tests find lines by their comments. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char input[256];
static int verbose;
static char *volatile kept;

__attribute__((noinline)) static unsigned read_number(size_t at)
{
    uint16_t number;
    memcpy(&number, input + at, sizeof number);
    return number;
}

__attribute__((noinline)) static void write_row(unsigned size, unsigned index)
{
    kept = malloc(size); /* allocate */
    if (index > 1000)    /* too weak */
        return;
    kept[index] = 1; /* write */
}

__attribute__((noinline)) static void use_freed(unsigned size)
{
    kept = malloc(size);
    free(kept); /* free */
    if (input[1] != '?')
        kept[1] = 'x'; /* NOLINT: stale */
}

__attribute__((noinline)) static void copy_name(const char *text)
{
    char name[16];
    strcpy(name, text); /* NOLINT: copy */
    puts(name);
}

__attribute__((noinline)) static void follow_pointer(void)
{
    static char letter;
    if (input[1] != '!') /* choose */
        kept = &letter;
    *kept = 1; /* NOLINT: follow */
}

__attribute__((noinline)) static void copy_word(void)
{
    kept = malloc(24);
    for (size_t i = 0; input[6 + i]; i++)
        kept[i] = 1;
}

__attribute__((noinline)) static void list_bytes(void)
{
    for (size_t i = 0; i < sizeof input; i++)
        if (input[i] > 'a' && input[i] < 'z')
            putchar(input[i]);
}

__attribute__((noinline)) static void count_bytes(void)
{
    for (size_t i = 0; i < sizeof input; i++)
        if (input[i] > '0' && input[i] < '9')
            putchar('+');
}

void never_called(void);
void never_called(void)
{
    for (size_t i = 0; i < sizeof input; i++)
        if (input[i] > 'A' && input[i] < 'Z')
            putchar('-');
}

static void parse_options(int count, char **words)
{
    while (getopt(count, words, "v") == 'v')
        verbose = 1;
}

static void summarize(void)
{
    if (verbose)
        list_bytes();
    if (input[1] == '#')
        count_bytes();
}

int main(int count, char **words)
{
    parse_options(count, words);
    FILE *file = fopen(words[count - 1], "rb");
    if (!file || read(fileno(file), input, sizeof input - 1) < 6)
        return 1;
    unsigned size = read_number(2), index = read_number(4);
    summarize();
    if (input[0] == 'w')
        write_row(size, index);
    if (input[0] == 'u')
        use_freed(size);
    if (input[0] == 'c')
        copy_name((char *)input + 6); /* call */
    if (input[0] == 'n')
        follow_pointer();
    if (input[0] == 'l')
        copy_word();
    if (input[0] == 'm')
        memset(kept = malloc(size), 0, index); /* fill */
    if (input[0] == 'd')
        printf("%u\n", size / index); /* NOLINT: divide */
    return 0;
}
