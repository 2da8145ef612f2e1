/* One fault of each kind, armed by the first byte. */
#include <alloca.h>
#include <assert.h>
#include <stdint.h>

#include "planted.h"

/* Unmapped, and different from one input to the next. */
static uintptr_t wild_address(void)
{
    return 0x123400000000 + ((uintptr_t)input[1] << 20) + ((uintptr_t)input[2] << 12);
}

static void null_read(void)
{
    printf("%d\n", *nowhere);
}

static void wild_read(void)
{
    printf("%d\n", *(volatile int *)wild_address());
}

static void wild_write(void)
{
    *(volatile int *)wild_address() = 1;
}

static void bad_jump(void)
{
    ((void (*)(void))wild_address())();
}

static void descend(int depth);

static void pad(int depth)
{
    volatile char *room = alloca(1 + (size_t)input[depth % INPUT_SIZE]);
    room[0] = 0;
    descend(depth + 1);
}

/* The input decides the size of the frames, and so where the stack runs out. */
static void descend(int depth)
{
    char text[32];
    snprintf(text, sizeof text, "%d", depth);
    if (depth >= 0)
        pad(depth);
}

static void recurse(void)
{
    descend(0);
}

static void fill(char *target)
{
    for (int at = 0; at < 256; at++)
        target[at] = (char)input[at % INPUT_SIZE];
}

static void smash_stack(void)
{
    char name[8];
    fill(name);
}

static void free_twice(void)
{
    void *volatile block = malloc(32);
    free(block);
    free(block);
}

static void fail_assertion(void)
{
    assert(!armed(0));
}

static void give_up(void)
{
    abort();
}

static void divide(void)
{
    printf("%d\n", input[1] / (1 - (input[0] & 1)));
}

static void trap(void)
{
    __builtin_trap();
}

static void in_library(void)
{
    printf("%zu\n", strlen((const char *)nowhere));
}

static void stop_unless_armed(void)
{
    read_input();
    if (!armed(0))
        exit(0);
    fputs("about to fail\n", stderr);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"null-read", null_read},       {"null-write", write_null},
        {"wild-read", wild_read},       {"wild-write", wild_write},
        {"bad-jump", bad_jump},         {"stack-exhaustion", recurse},
        {"smashed-stack", smash_stack}, {"heap-corruption", free_twice},
        {"assertion", fail_assertion},  {"abort", give_up},
        {"arithmetic", divide},         {"illegal-instruction", trap},
        {"in-library", in_library},     {0},
    };
    return run_mode(modes, stop_unless_armed, argc, argv);
}
