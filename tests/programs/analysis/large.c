/* Tests every byte of a large file under its first. usage: large FILE */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int outcome;

int main(int argc, char **argv)
{
    int fd = open(argv[argc - 1], O_RDONLY);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    unsigned char *input = malloc(size);
    if (pread(fd, input, size, 0) != (ssize_t)size || input[0] != 'a')
        exit(1);
    for (size_t i = 1; i < size; i++)
        if (input[i] == '\n')
            outcome++;
    free(input);
    return 0;
}
