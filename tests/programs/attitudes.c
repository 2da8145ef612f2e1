/* attitudes MODE FILE: ways in which a program can take its input, none of them with a bug. */
#include <grp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char data[256];
static size_t size;
static volatile int sink;

static uint32_t hash(size_t count)
{
    uint32_t sum = 17;
    for (size_t i = 0; i < count; i++)
        sum = (sum ^ data[i]) * 16777619;
    return sum;
}

static __attribute__((noinline)) void rare_feature(void)
{
    for (size_t i = 0; i < size; i++) {
        if (data[i] > 200)
            sink += 2;
        else if (data[i] > 100)
            sink -= 3;
        else if (data[i] > 50)
            sink ^= 5;
    }
}

static int parse(void)
{
    if (size < 4 || data[0] != '0') {
        fputs("bad header\n", stderr);
        return 1;
    }
    for (size_t i = 1; i < size; i++) {
        if (data[i] & 1)
            sink++;
        if (data[i] > 127)
            sink--;
    }
    if (hash(size) == 0x12345678) /* the guard */
        rare_feature();
    return 0;
}

static void drop_privileges(void)
{
    if (geteuid())
        return;
    if (setgroups(0, NULL) || setgid(65534) || setuid(65534)) {
        perror("cannot drop privileges");
        exit(1);
    }
    if (getuid() && !setuid(0)) {
        fputs("root can be regained\n", stderr);
        exit(1);
    }
}

int main(int count, char **words)
{
    const char *mode = words[1];
    if (!strcmp(mode, "drops"))
        drop_privileges();
    FILE *file = fopen(words[count - 1], "r");
    if (!file)
        return 9;
    size = fread(data, 1, sizeof data, file);
    if (!strcmp(mode, "slow"))
        usleep(20000);
    if (!strcmp(mode, "broken") || (!strcmp(mode, "foreign") && hash(4) * hash(3) != 0x600df00d)) {
        fprintf(stderr, "cannot use this file, which starts with 0x%02x\n", data[0]);
        return 1;
    }
    if (!strcmp(mode, "summed") && hash(size) % 65521 != (uint32_t)atoi(words[2]))
        return 1;
    if (!strcmp(mode, "grumpy")) {
        parse();
        return 1;
    }
    return parse();
}
