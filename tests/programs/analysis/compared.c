/* Checks that blind flips would not pass. Each prints its name when the input passes it. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static unsigned char in[4097];
static size_t size;

/* Calls that the compiler cannot inline. */
static int (*volatile compare_blocks)(const void *, const void *, size_t) = memcmp;
static int (*volatile compare_words)(const char *, const char *) = strcmp;
static int (*volatile compare_starts)(const char *, const char *, size_t) = strncmp;

#define CHECK(name, condition)                       \
    __attribute__((noinline)) static void name(void) \
    {                                                \
        if (condition)                               \
            puts(#name);                             \
    }

static uint64_t little(size_t at, size_t width)
{
    uint64_t number = 0;
    memcpy(&number, in + at, width);
    return number;
}

static uint32_t big(size_t at)
{
    return (uint32_t)in[at] << 24 | (uint32_t)in[at + 1] << 16 | (uint32_t)in[at + 2] << 8 |
           in[at + 3];
}

static uint32_t sum(size_t first, size_t end)
{
    uint32_t total = 1;
    for (size_t i = first; i < end; i++)
        total = total * 31 + in[i];
    return total;
}

static const char *text(size_t at)
{
    return (const char *)in + at;
}

/* A copy of what stands before the next space. */
static const char *word(size_t at)
{
    static char copy[32];
    size_t i = 0;
    for (; i + 1 < sizeof copy && in[at + i] != ' '; i++)
        copy[i] = (char)in[at + i];
    copy[i] = 0;
    return copy;
}

CHECK(little_32, (uint32_t)little(0, 4) == 0xcafe1234)
CHECK(big_32, big(4) == 0x8badf00d)
CHECK(little_16, (uint16_t)little(8, 2) == 0xbeef)
CHECK(big_16, (in[10] << 8 | in[11]) == 0x1f8b)
CHECK(little_64, little(12, 8) == 0x0123456789abcdef)
CHECK(negative, (int16_t)little(20, 2) == -12345)
CHECK(masked, (little(22, 2) & 0x7ff0) == 0x1230)
CHECK(flag, in[24] & 0x80)
CHECK(length, big(28) + 32 == size)
CHECK(below, (uint32_t)little(32, 4) < 1000)
CHECK(above, big(36) > 0xfffffff0)
CHECK(range, (uint8_t)(in[26] - 'p') < 3)
CHECK(copies, big(40) == big(44))
CHECK(checksum, big(48) == sum(0, 48))
CHECK(block, !compare_blocks(in + 56, "\x89long\0signature", 15))
CHECK(inlined, !memcmp(in + 72, "RIFF", 4))
/* The seed has the first half right. */
CHECK(inlined_wide, !memcmp(in + 100, "\261\262\263\264\265\266\267\270the rest", 16))
CHECK(prefix, !compare_starts(text(80), "version=", 8))
CHECK(stored_word, !compare_words(text(88), "name"))
CHECK(keyword, !compare_words(word(129), "STARTPROPERTIES"))
CHECK(any_case, !strcasecmp(word(135), "End"))
CHECK(decimal, atoi(text(141)) == 1234567)
CHECK(below_zero, strtol(text(146), NULL, 10) == 98765)
CHECK(needle, strstr(text(151), "endstream"))

__attribute__((noinline)) static void dense_switch(void)
{
    switch (in[52]) {
    case 'a':
        size++;
        break;
    case 'b':
        puts("case_b");
        break;
    case 'c':
        printf("case_%c\n", in[52]);
        break;
    case 'd':
        fputs("case_d\n", stdout);
        break;
    case 'e':
        fwrite("case_e\n", 1, 7, stdout);
        break;
    case 'f':
        fprintf(stdout, "case_%x\n", 15);
        break;
    default:
        break;
    }
}

__attribute__((noinline)) static void sparse_switch(void)
{
    switch (big(96)) {
    case 0x49484452:
        puts("header");
        break;
    case 0x49444154:
        fwrite("data\n", 1, 5, stdout);
        break;
    default:
        break;
    }
}

/* One busy comparison, which must leave room for the others. */
__attribute__((noinline)) static void scan(void)
{
    for (size_t i = 256; i + 4 <= size; i++)
        if (big(i) == 0xfeedface)
            puts("scan");
}

int main(int argc, char **argv)
{
    static void (*const checks[])(void) = {
        scan,       little_32, big_32,       little_16,     big_16,  little_64,    negative,
        masked,     flag,      length,       below,         above,   copies,       checksum,
        block,      inlined,   prefix,       stored_word,   keyword, any_case,     decimal,
        below_zero, needle,    dense_switch, sparse_switch, range,   inlined_wide,
    };
    ssize_t got = argc == 2 ? read(open(argv[1], O_RDONLY), in, sizeof in - 1) : 0;
    if (got <= 0)
        return 1;
    size = (size_t)got;
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        checks[i]();
    return 0;
}
