/* calls FILE makes the file calls that its input spells out, four bytes each. Its exit status
 * depends on every result, so the kernel serves as the reference for an emulation of them. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "digest.h"

static const char *names[] = {NULL, "a", "./b", "c", "missing/d", "/dev/null"};

static void see_status(int result, const struct stat *status)
{
    if (see_result(result) < 0)
        return;
    see(status->st_mode);
    see(status->st_size);
    see((long)status->st_nlink);
}

static void use_name(unsigned action, unsigned a, unsigned b)
{
    static const int modes[] = {O_RDONLY, O_WRONLY, O_RDWR, O_RDWR};
    const char *name = names[a % 6], *own = names[a % 5];
    int flags = modes[b % 4] | (b & 4 ? O_CREAT : 0) | (b & 8 && b % 4 ? O_TRUNC : 0) |
                (b & 16 ? O_APPEND : 0) | (b % 8 > 3 && b > 200 ? O_EXCL : 0) |
                (b & 32 ? O_CLOEXEC : 0);
    struct stat status;
    if (action < 5)
        see_result(open(name, flags, 0666));
    else if (action == 5)
        see_status(stat(name, &status), &status);
    else if (action == 6)
        see_result(b & 1 ? unlink(own) : access(name, (int)b & 6));
    else
        see_result(rename(own, names[b % 5]));
}

static void use_descriptor(unsigned action, int fd, unsigned a, unsigned b)
{
    char data[256] = "some text to write";
    struct iovec pieces[] = {{data, a % 16}, {data + 100, b % 16}};
    struct stat status;
    switch (action) {
    case 0:
        see_result(syscall(SYS_read, fd, data, a == 255 ? -1L : a));
        break;
    case 1:
        see_result(b & 1 ? pread(fd, data, a, (signed char)b) : readv(fd, pieces, 2));
        break;
    case 2:
        see_result(write(fd, data, a));
        break;
    case 3:
        see_result(b & 1 ? pwrite(fd, data, a, b) : writev(fd, pieces, 2));
        break;
    case 4:
        see_result(lseek(fd, (signed char)a, (int)b % 3));
        break;
    case 5:
        see_status(fstat(fd, &status), &status);
        break;
    case 6:
        see_result(b & 1 ? close(fd) : b & 2 ? dup(fd) : dup2(fd, 3 + (int)a % 6));
        break;
    case 7:
        see_result(fcntl(fd, b & 1 ? F_GETFL : b & 2 ? F_GETFD : F_DUPFD, 3 + a % 6));
        break;
    default:
        see_result(b < 32 ? ftruncate(fd, a) : isatty(fd));
    }
    see_bytes(data, sizeof data);
}

int main(int count, char **words)
{
    unsigned char script[128];
    names[0] = words[count - 1];
    int input = open(names[0], O_RDONLY);
    long size = read(input, script, sizeof script);
    if (script[sizeof script - 1] < 32)
        see_bytes(mmap(NULL, sizeof script, PROT_READ, MAP_PRIVATE, input, 0), size + 8);
    for (const unsigned char *step = script; step + 4 <= script + size; step += 4) {
        if (step[0] < 90)
            use_name(step[0] % 8, step[2], step[3]);
        else
            use_descriptor(step[0] % 9, 3 + step[1] % 4, step[2], step[3]);
    }
    return digest_status();
}
