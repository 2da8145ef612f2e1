/* silent MODE FILE: errors that a plain run gets through. An odd first byte arms them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char table[16], neighbour[64];
static char *volatile kept;

static __attribute__((noinline)) void poke(volatile char *at, int offset)
{
    at[offset] = 1;
}

int main(int count, char **words)
{
    FILE *file = fopen(words[count - 1], "r");
    int armed = fgetc(file) % 2 == 1;
    const char *mode = words[1];
    kept = malloc(100);
    if (!strcmp(mode, "heap") || (!strcmp(mode, "by-variable") && getenv("STRICT_MODE")))
        poke(kept, 99 + armed);
    if (!strcmp(mode, "guarded") && armed)
        poke(kept, 100);
    if (!strcmp(mode, "global"))
        table[15 + armed] = neighbour[0];
    if (!strcmp(mode, "uninitialized") && armed && kept[5] == 'x') // NOLINT(*OperatorResult)
        puts("x");
    if (!strcmp(mode, "leak") && armed)
        for (int i = 0; i < 9; i++)
            kept = malloc(77);
    free(kept);
    return fclose(file);
}
