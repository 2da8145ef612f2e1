/* The paper's examples. usage: paper FILE intro|nested|png */
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static union {
    unsigned char bytes[12];
    int32_t fields[3];
} input;
static volatile int outcome;

static void error(void)
{
    outcome = -1;
}

/* Section I: a magic number, a field that nothing reads, and a value. */
static void intro(void)
{
    if (input.fields[0] == 0x42424242)
        if (input.fields[2] < 0)
            error();
}

/* Section II-B. */
static void nested(void)
{
    if (input.bytes[0] == 'a')
        if (input.bytes[1] == 'b')
            outcome = 1;
}

/* Figure 3. */
static void png(void)
{
    if (input.bytes[0] != 0x89)
        error(); /* NOLINT(bugprone-branch-clone): as the paper has it */
    else if (input.bytes[1] != 0x50)
        error();
    else if (input.bytes[2] != 0x4e)
        error();
    if (input.fields[2] > 1000)
        error();
}

int main(int argc, char **argv)
{
    if (argc != 3 || read(open(argv[1], O_RDONLY), &input, sizeof input) <= 0)
        return 1;
    if (!strcmp(argv[2], "intro"))
        intro();
    else if (!strcmp(argv[2], "nested"))
        nested();
    else
        png();
    return 0;
}
