/* A main function that reads the file named first and runs the case named second. */
#pragma once

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct test_case {
    const char *name;
    void (*run)(void);
};

static unsigned char in[64];
static volatile int outcome;

/* A branch on the value, whose ways meet at once. */
#define TEST(value)    \
    do {               \
        if (value)     \
            outcome++; \
    } while (0)

#define CASE(name)  \
    {               \
#name, name \
    }

#define MAIN(...)                                                           \
    int main(int argc, char **argv)                                         \
    {                                                                       \
        static const struct test_case cases[] = {__VA_ARGS__};              \
        if (argc != 3 || read(open(argv[1], O_RDONLY), in, sizeof in) <= 0) \
            return 1;                                                       \
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)           \
            if (!strcmp(cases[i].name, argv[2]))                            \
                cases[i].run();                                             \
        return 0;                                                           \
    }
