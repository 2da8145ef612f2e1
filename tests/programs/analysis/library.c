/* A shared library for control.c. */
#include <stdlib.h>

void library_parse(const unsigned char *input);
void library_fail(void);

static volatile int outcome;

void library_parse(const unsigned char *input)
{
    if (input[0] == 'a')
        if (input[1] == 'a')
            outcome = 1;
    if (input[2] == 'a')
        outcome = 2;
}

void library_fail(void)
{
    exit(1);
}
