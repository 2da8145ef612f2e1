/* Moves a file of its own into a folder before it reads its input. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char byte;
    close(open("draft", O_WRONLY | O_CREAT, 0600));
    if (argc != 2 || mkdir("done", 0700) || rename("draft", "done/draft"))
        return 1;
    return read(open(argv[1], O_RDONLY), &byte, 1) != 1;
}
