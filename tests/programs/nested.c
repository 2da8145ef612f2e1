/* One bug behind four nested byte checks, in each kind of program. With -DHARNESS it is a libFuzzer
 * harness. Otherwise: nested HOW [FILE], where HOW says what else it does, or is the fixed path. */
#include <fcntl.h>
#include <grp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile int depth;

int parse(const uint8_t *data, size_t size)
{
    if (size < 4)
        return 1;
    if (data[0] == 'B' && ++depth)
        if (data[1] == 'u' && ++depth)
            if (data[2] == 'G' && ++depth)
                if (data[3] == '!')
                    abort();
    return 0;
}

#ifdef HARNESS
static int is_ready;

int LLVMFuzzerInitialize(const int *count, char ***words)
{
    is_ready = *count > 0 && *words;
    return 0;
}

#ifdef MUTATOR
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t largest);

/* No other mutator can guess the mark, as it is only ever hashed. */
static const char mark[] = {0x13, 0x57, 0x1b, 0x5f, 0x24, 0x68, 0x2c, 0x70, 0x35, 0x79, 0x3d, 0x01};

static uint64_t hash(const void *bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < sizeof mark; i++)
        value = (value ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return value;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t largest, unsigned seed)
{
    (void)seed;
    if (size < 4 || largest < 4 + sizeof mark)
        return size;
    LLVMFuzzerMutate(data, 4, 4);
    memcpy(data + 4, mark, sizeof mark);
    return 4 + sizeof mark;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!is_ready || (size && data[0] == 'R' && ++depth))
        return -1;
#ifdef MUTATOR
    if (size != 4 + sizeof mark || hash(data + 4) != hash(mark))
        return 0;
#endif
#ifdef OVERREAD
    depth = size == 5 && data[size];
#endif
    parse(data, size);
    return 0;
}
#else
static uint8_t input[64];
static size_t input_size;

static void *parse_input(void *status)
{
    *(int *)status = parse(input, input_size);
    return NULL;
}

static int make_calls(int fd)
{
    struct flock lock = {.l_type = F_RDLCK};
    struct stat status;
    struct rlimit limit;
    int out = open("made", O_WRONLY | O_CREAT, 0644), poll = epoll_create1(EPOLL_CLOEXEC);
    return fcntl(fd, F_SETLK, &lock) || fcntl(fd, F_GETLK, &lock) || lock.l_type != F_UNLCK ||
           utimensat(AT_FDCWD, "made", (struct timespec[]){{5, 0}, {7, 0}}, 0) ||
           chmod("made", 0600) || fstat(out, &status) || status.st_mtime != 7 ||
           (status.st_mode & 0777) != 0600 || poll != out + 1 || getrlimit(RLIMIT_NOFILE, &limit) ||
           setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) ||
           (!geteuid() && (setgroups(0, NULL) || setgid(1) || setuid(1)));
}

int main(int count, char **words)
{
    const char *path = count > 2 ? words[2] : strchr(words[1], '/') ? words[1] : "/dev/stdin";
    int fd = strcmp(path, "/dev/stdin") ? open(path, O_RDONLY) : 0, status = 9;
    ssize_t size = read(fd, input, sizeof input);
    if (size < 0 || (!strcmp(words[1], "calls") && make_calls(fd)))
        return 9;
    input_size = (size_t)size;
    pthread_t helper;
    if (strcmp(words[1], "thread") != 0)
        parse_input(&status);
    else if (!pthread_create(&helper, NULL, parse_input, &status))
        pthread_join(helper, NULL);
    return status;
}
#endif
