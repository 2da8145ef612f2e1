/* Faults that only a sanitizer notices. */
#include <limits.h>

#include "planted.h"

static void overflow_heap(void)
{
    char *block = malloc(4);
    require(block, "allocate");
    block[3 + armed(0)] = 1;
    free(block);
}

static void overflow_integer(void)
{
    volatile int most = INT_MAX;
    printf("%d\n", most + armed(0));
}

static void use_unset(void)
{
    int *value = malloc(sizeof *value);
    require(value, "allocate");
    if (!armed(0))
        *value = 0;
    if (*value) /* NOLINT(clang-analyzer-core.uninitialized.Branch) */
        puts("set");
    free(value);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"address", overflow_heap}, {"undefined", overflow_integer}, {"memory", use_unset}, {0}};
    return run_mode(modes, read_input, argc, argv);
}
