/* Ways for input bytes to reach a branch, or to fail to, for an input of a's. */
#include <alloca.h>
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "cases.h"

static uint32_t word_at(int offset)
{
    uint32_t word;
    memcpy(&word, in + offset, sizeof word);
    return word;
}

static void arithmetic(void)
{
    TEST(in[1] * 3 + in[4] == 7);
}

static void masks(void)
{
    TEST(word_at(0) & 0xff0000);
    TEST(word_at(4) >> 24 == 1);
    TEST((uint8_t)__builtin_bswap32(word_at(8)));
}

static void comparisons(void)
{
    TEST((int32_t)word_at(0) < 0);
    TEST(word_at(4) < 0x10000);
}

static void variable_shift(void)
{
    volatile int bits = 16;
    TEST((uint8_t)(word_at(0) >> bits));
}

static void overwritten(void)
{
    uint32_t word = word_at(0);
    __asm__("xor %0, %0" : "+r"(word));
    in[4] = 0;
    TEST(word + in[4] + in[5]);
}

static void conditional_move(void)
{
    uint32_t kept = in[0], other = in[1];
    __asm__("cmpb $0, %2; cmove %1, %0" : "+r"(kept) : "r"(other), "m"(in[2]) : "cc");
    TEST(kept);
}

static void floating(void)
{
    volatile double sse = in[0];
    volatile long double x87 = in[2];
    TEST(sse / 2 > 1);
    TEST(x87 * x87 > 1);
}

static void atomic(void)
{
    static int shared;
    __atomic_fetch_add(&shared, in[3], __ATOMIC_SEQ_CST);
    TEST(shared);
}

static void copies(void)
{
    static unsigned char first[sizeof in], second[sizeof in];
    void *(*volatile move)(void *, const void *, size_t) = memmove;
    move(first + 1, in, sizeof in - 1);
    void *to = second, *from = first;
    size_t size = sizeof in;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    TEST(second[41]);
}

static __m128i vector_at(int offset)
{
    return _mm_loadu_si128((const __m128i *)(in + offset));
}

static unsigned char byte_of(__m128i vector, int index)
{
    unsigned char bytes[sizeof vector];
    _mm_storeu_si128((__m128i *)bytes, vector);
    return bytes[index];
}

__attribute__((target("ssse3"))) static void vectors(void)
{
    TEST(byte_of(_mm_add_epi8(vector_at(0), vector_at(16)), 1));
    TEST(byte_of(_mm_unpackhi_epi8(vector_at(0), vector_at(16)), 3));
    TEST(byte_of(_mm_shuffle_epi8(vector_at(0), _mm_set1_epi8(7)), 0));
    TEST(byte_of(_mm_packus_epi16(vector_at(0), vector_at(32)), 9));
    TEST(byte_of(_mm_srli_si128(vector_at(48), 5), 0));
}

__attribute__((target("avx2"))) static void wide_vectors(void)
{
    unsigned char bytes[32];
    __m256i sum = _mm256_add_epi16(_mm256_loadu_si256((const __m256i *)in),
                                   _mm256_loadu_si256((const __m256i *)(in + 32)));
    _mm256_storeu_si256((__m256i *)bytes, sum);
    TEST(bytes[21]);
}

static void tables(void)
{
    static volatile unsigned char narrow[256];
    static volatile uint64_t wide[256];
    TEST(narrow[in[0]]);
    TEST(wide[in[1]]);
    TEST(in[in[2] - 'a' + 8]);
}

static void strings(void)
{
    char copy[16] = "";
    in[3] = in[11] = 0;
    TEST(strlen((char *)in) == 3);
    TEST(strchr(strncat(copy, (char *)in + 8, 8), 'b'));
}

static void signature(void)
{
    if (!memcmp(in, "aaa", 3))
        TEST(in[8]);
}

static void allocation(void)
{
    free(malloc((size_t)in[0] * 16));
    unsigned char *first = malloc((size_t)in[1] * 32), *second = calloc(in[2], 64);
    first[0] = in[4];
    TEST(first[0]);
    TEST(second[0] + in[5]);
    TEST(second > first);
}

static void stack_allocation(void)
{
    volatile unsigned char *room = alloca(in[0]);
    room[0] = 0;
    TEST(word_at(4) == 1);
}

/* The length moves the stream's position, which every later read tests. */
static void stream(void)
{
    static char text[4096], skipped[256];
    FILE *file = fmemopen(text, sizeof text, "r");
    outcome = getc(file);
    outcome = (int)fread(skipped, 1, in[0], file);
    TEST(getc(file) + in[1]);
}

static void random_choice(void)
{
    unsigned char choices[8];
    if (getrandom(choices, 4, 0) != 4 || read(open("/dev/urandom", O_RDONLY), choices + 4, 4) != 4)
        exit(1);
    for (size_t i = 0; i < sizeof choices; i++)
        TEST(in[8 * i + choices[i] % 8]);
}

MAIN(CASE(arithmetic), CASE(masks), CASE(comparisons), CASE(variable_shift), CASE(overwritten),
     CASE(conditional_move), CASE(floating), CASE(atomic), CASE(copies), CASE(vectors),
     CASE(wide_vectors), CASE(tables), CASE(strings), CASE(signature), CASE(allocation),
     CASE(stack_allocation), CASE(stream), CASE(random_choice))
