/* Fetches the two bytes at offset 5000 in the way named, and tests the second under the first.
 * usage: reading WAY [FILE] */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    AT = 5000,
    PAGE = 4096
};

static unsigned char pair[2], skipped[AT];
static volatile int outcome;

static void must(int condition)
{
    if (!condition)
        exit(1);
}

static void seek_and_read(int seeker, int reader)
{
    must(lseek(seeker, AT, SEEK_SET) == AT && read(reader, pair, 2) == 2);
}

static void fetch(const char *way, const char *path)
{
    int fd = *path ? open(path, O_RDONLY) : 0;
    struct iovec parts[] = {{skipped, AT}, {pair, 1}, {pair + 1, 1}};
    if (!strcmp(way, "read")) {
        must(read(fd, skipped, AT) == AT && read(fd, pair, 2) == 2);
    } else if (!strcmp(way, "seek")) {
        seek_and_read(fd, fd);
    } else if (!strcmp(way, "pread")) {
        must(pread(fd, pair, 2, AT) == 2);
    } else if (!strcmp(way, "readv")) {
        must(readv(fd, parts, 3) == AT + 2);
    } else if (!strcmp(way, "preadv")) {
        must(preadv(fd, parts + 1, 2, AT) == 2);
    } else if (!strcmp(way, "mmap") || !strcmp(way, "mremap")) {
        unsigned char *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, PAGE);
        void *elsewhere = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (!strcmp(way, "mremap"))
            page = mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere);
        memcpy(pair, page + AT - PAGE, 2);
    } else if (!strcmp(way, "dup")) {
        seek_and_read(fd, fcntl(dup(fd), F_DUPFD, 40));
    } else if (!strcmp(way, "twice")) {
        must(pread(fd, pair, 1, AT) == 1);
        must(pread(open(path, O_RDONLY), pair + 1, 1, AT + 1) == 1);
    } else if (!strcmp(way, "closing")) {
        for (int i = 0; i < 1024; i++)
            close(i);
        fd = open(path, O_RDONLY);
        seek_and_read(fd, fd);
    } else if (!strcmp(way, "stdio")) {
        FILE *file = fdopen(fd, "rb");
        must(!fseek(file, AT, SEEK_SET) && fread(pair, 1, 1, file) == 1);
        pair[1] = (unsigned char)getc(file);
    } else if (!strcmp(way, "fork")) {
        seek_and_read(fd, fd);
        if (fork()) {
            wait(NULL);
            exit(0);
        }
    } else if (!strcmp(way, "reused")) {
        /* The descriptor's number, and then the memory, come to hold another file. */
        seek_and_read(fd, fd);
        must(pread(fd, skipped, 1, 0) == 1 && !close(fd) && open("/dev/zero", O_RDONLY) == fd);
        must(read(fd, skipped, 1) == 1 && !skipped[0]);
    }
}

int main(int argc, char **argv)
{
    fetch(argv[1], argc > 2 ? argv[2] : "");
    if (pair[0] == 'a')
        if (pair[1] == 'a')
            outcome = 1;
    return 0;
}
