/* Inputs that come to the fuzzer by other ways than mutation, and runs that end in other ways than
 * a clean exit. Where a test needs two inputs to hit the same blocks, the code has no branch. */
#include <sys/stat.h>

#include "planted.h"

enum {
    LARGE_SIZE = 20000,
    CRASH_STATUS = 7
};

static volatile unsigned long sink;

static void visit_rare_block(void)
{
    if (input[2] == 'X')
        sink++;
}

static void crash(void)
{
    read_input();
    parse();
}

/* Any change of a large file of zeros is new code, and any piece of it crashes. */
static void whole_only(void)
{
    static unsigned char all[LARGE_SIZE], zeros[LARGE_SIZE];
    if (read(open_input(), all, sizeof all) < LARGE_SIZE)
        write_null();
    if (memcmp(all, zeros, sizeof all) != 0)
        sink++;
}

static void exit_after_block(void)
{
    read_input();
    visit_rare_block();
    exit((input[0] & 1) * CRASH_STATUS);
}

static void hang_after_block(void)
{
    read_input();
    visit_rare_block();
    do
        sink++;
    while (armed(0));
}

static void slow_block(void)
{
    read_input();
    for (unsigned long i = 0; i <= (input[0] & 1UL) * 3000000; i++)
        sink++;
    if (armed(0))
        sink++;
}

static bool exists(const char *variable)
{
    struct stat status;
    return !stat(setting(variable), &status);
}

/* It cannot start while two files both exist. */
static void gated(void)
{
    require(!exists("GATE") || !exists("SECOND_GATE"), "start just now");
    read_input();
}

static void not_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    require(!exists("GATE") || !preloaded || !strstr(preloaded, "vgpreload"), "be analysed");
    read_input();
    visit_rare_block();
}

static void flood(void)
{
    read_input();
    for (int i = 0; armed(0) && i < 200; i++)
        if (!fork())
            pause();
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"crash", crash},
                                        {"whole-only", whole_only},
                                        {"exit-after-block", exit_after_block},
                                        {"hang-after-block", hang_after_block},
                                        {"slow-block", slow_block},
                                        {"gated", gated},
                                        {"not-under-valgrind", not_under_valgrind},
                                        {"flood", flood},
                                        {0}};
    return run_mode(modes, NULL, argc, argv);
}
