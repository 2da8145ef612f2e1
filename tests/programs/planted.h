/* What the programs with planted faults share. Each is run as `PROGRAM MODE [FILE]`.
 * Every byte of their seed is even, so one flipped bit arms a fault. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    INPUT_SIZE = 16,
    REJECTED = 3 /* the exit status for a run that cannot go on */
};

struct mode {
    const char *name;
    void (*run)(void);
};

static unsigned char input[INPUT_SIZE];
static const char *input_path; /* NULL for standard input */
static volatile int *volatile nowhere;

static inline bool armed(int byte)
{
    return input[byte] & 1;
}

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "cannot %s\n", what);
        exit(REJECTED);
    }
}

static inline const char *setting(const char *name)
{
    const char *value = getenv(name);
    require(value, "find a setting in the environment");
    return value;
}

static inline int open_input(void)
{
    int fd = input_path ? open(input_path, O_RDONLY) : STDIN_FILENO;
    require(fd >= 0, "open the input");
    return fd;
}

static inline void read_from(int fd)
{
    require(read(fd, input, sizeof input) > 0, "read the input");
    close(fd);
}

static inline void read_input(void)
{
    read_from(open_input());
}

static inline void write_null(void)
{
    *nowhere = 1;
}

static inline void parse(void)
{
    if (armed(0))
        write_null();
}

/* Tells the test what happened, through the file that $WITNESS names. */
static inline void note(const char *event)
{
    int fd = open(setting("WITNESS"), O_WRONLY | O_APPEND);
    require(fd >= 0, "open the witness file");
    dprintf(fd, "%s\n", event);
    close(fd);
}

/* `modes` ends with an empty entry. `prepare` may be NULL. */
static inline int run_mode(const struct mode *modes, void (*prepare)(void), int argc, char **argv)
{
    require(argc >= 2, "run without a mode");
    input_path = argv[2];
    while (modes->name && strcmp(modes->name, argv[1]) != 0)
        modes++;
    require(modes->name, "find that mode");
    if (prepare)
        prepare();
    modes->run();
    return 0;
}
