/* Faults for the benchmark's judge to tell apart. A comment names each line that it must find. */
#include "planted.h"

static volatile size_t size = 4;

static void mark(char *block)
{
    block[size] = 1; /* store */
}

static void fault(void)
{
    char *block = calloc(1, size);
    require(block, "allocate");
    if (armed(0))
        mark(block);
    if (armed(1))
        mark(block);
    if (armed(2))
        memcpy(block, input, size + 1); /* copy */
    if (armed(3))
        *nowhere = 1; /* null */
    if (armed(4))
        abort();
    fwrite(block, 1, size, stdout); /* so that the optimizer keeps the stores */
    free(block);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"fault", fault}, {0}};
    return run_mode(modes, read_input, argc, argv);
}
