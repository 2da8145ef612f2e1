/* piped [PATH] reads a pipe in the ways that its first bytes spell out. Its exit status depends on
 * every result. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "digest.h"

int main(int count, char **words)
{
    unsigned char script[8], data[16] = "";
    struct iovec pieces[] = {{data, 3}, {data + 8, 2}};
    struct stat status;
    int input = count > 1 ? open(words[1], O_RDONLY) : STDIN_FILENO;
    if (read(input, script, sizeof script) != sizeof script)
        return 0;
    for (const unsigned char *step = script; step < script + sizeof script; step++) {
        int fd = *step & 8 ? STDIN_FILENO : input;
        if (*step % 8 < 3) {
            see_result(read(fd, data, *step >> 4));
        } else if (*step % 8 == 3) {
            see_result(readv(fd, pieces, 2));
        } else if (*step % 8 == 4) {
            see_result(*step & 16 ? lseek(fd, 0, SEEK_SET) : pread(fd, data, 4, 0));
        } else if (*step % 8 == 5) {
            see_result(fstat(fd, &status));
            see(status.st_mode + status.st_size);
        } else {
            see_result(*step & 1 ? isatty(fd) : posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL));
        }
        see_bytes(data, sizeof data);
    }
    see_result(write(STDOUT_FILENO, data, sizeof data));
    return digest_status();
}
