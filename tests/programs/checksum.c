/* A format whose last four bytes are a checksum of the rest, and the tool that repairs them. */
#include <stdint.h>

#include "planted.h"

enum {
    BODY = INPUT_SIZE - sizeof(uint32_t)
};

static uint32_t checksum(void)
{
    uint32_t sum = 0;
    for (int at = 0; at < BODY; at++)
        sum = sum * 65599 + input[at];
    return sum;
}

static void check(void)
{
    uint32_t sum = checksum();
    require(memcmp(input + BODY, &sum, sizeof sum) == 0, "accept a damaged file");
    parse();
    puts("converted");
}

static void repair(void)
{
    uint32_t sum = checksum();
    memcpy(input + BODY, &sum, sizeof sum);
    int fd = input_path ? open(input_path, O_WRONLY) : STDOUT_FILENO;
    require(write(fd, input, sizeof input) == sizeof input, "write the result");
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"check", check}, {"repair", repair}, {0}};
    return run_mode(modes, read_input, argc, argv);
}
