/* Programs with more than one bug. -DFIXED repairs one of them and moves the rest. */
#include <assert.h>

#include "planted.h"

static void read_header(void)
{
#ifdef FIXED
    require(!armed(0), "accept this header");
    puts("the header is sound");
#else
    if (armed(0))
        *nowhere = 1;
#endif
}

static volatile int zero;

static void read_body(void)
{
    if (armed(1))
        printf("%d\n", input[3] / zero);
}

static void read_trailer(void)
{
    if (armed(2))
        *(volatile int *)0x123400000000 = 1;
}

static void three_bugs(void)
{
    read_header();
    read_body();
    read_trailer();
}

static void insist(bool condition)
{
    assert(condition);
}

static void three_assertions(void)
{
    insist(!armed(0));
    insist(!armed(1));
    insist(!armed(2));
}

static void three_callers(void)
{
    if (armed(0))
        write_null();
    if (armed(1))
        write_null();
    if (armed(2))
        write_null();
}

/* Undoing one of the two bits that the first bug needs gives the second bug. */
static void nested(void)
{
    if (armed(0) && armed(1))
        read_body();
    read_header();
}

/* Holds about one mutant in a hundred until the file that $GATE names exists. */
static void gated(void)
{
    while (armed(5) && armed(6) && access(setting("GATE"), F_OK) != 0)
        usleep(10 * 1000);
    three_bugs();
}

/* Needs no seed: it crashes on any file that holds a '!'. */
static void marker(void)
{
    FILE *file = fopen(input_path, "rb");
    require(file, "open the input");
    for (int byte; (byte = getc(file)) != EOF;)
        if (byte == '!')
            write_null();
    fclose(file);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"bugs", three_bugs},
        {"assertions", three_assertions},
        {"callers", three_callers},
        {"nested", nested},
        {"marker", marker},
        {"gated", gated},
        {0},
    };
    return run_mode(modes, read_input, argc, argv);
}
