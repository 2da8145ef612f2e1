#include "harness/driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned random_state;

static size_t below(size_t bound)
{
    return (size_t)rand_r(&random_state) % bound;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t largest)
{
    size_t place = below(size + 1), way = below(4);
    if (size < largest && (place == size || way == 0)) {
        memmove(data + place + 1, data + place, size++ - place);
        data[place] = (uint8_t)below(256);
    } else if (place < size && size > 1 && way == 1) {
        memmove(data + place, data + place + 1, --size - place);
    } else if (place < size) {
        data[place] ^= (uint8_t)(way == 2 ? 1U << below(8) : below(256));
    }
    return size;
}

static _Noreturn void fail(const char *path)
{
    perror(path);
    _exit(HARNESS_FAILED);
}

/* The block has exactly the file's size, so that a checker sees a read past its end. */
static uint8_t *read_all(const char *path, size_t *size)
{
    int fd = open(path, O_RDONLY);
    struct stat status;
    uint8_t *data = fd < 0 || fstat(fd, &status) ? NULL : malloc((size_t)status.st_size);
    if (!data)
        fail(path);
    for (*size = 0; *size < (size_t)status.st_size;) {
        ssize_t got = read(fd, data + *size, (size_t)status.st_size - *size);
        if (got <= 0)
            fail(path);
        *size += (size_t)got;
    }
    close(fd);
    return data;
}

static _Noreturn void mutate(const struct harness *harness, const char *path, const uint8_t *data,
                             size_t size)
{
    struct mutation_request request;
    if (!harness->mutator || size < sizeof request)
        _exit(HARNESS_FAILED);
    memcpy(&request, data, sizeof request);
    size -= sizeof request;
    uint8_t *mutant = size <= request.largest ? malloc(request.largest) : NULL;
    FILE *out = fopen(path, "wb");
    for (uint32_t i = 0; out && mutant && i < request.count; i++) {
        memcpy(mutant, data + sizeof request, size);
        random_state = request.seed + i;
        size_t made = harness->mutator(mutant, size, request.largest, request.seed + i);
        uint32_t length = made <= request.largest ? (uint32_t)made : 0;
        fwrite(&length, sizeof length, 1, out);
        fwrite(mutant, 1, length, out);
    }
    if (!out || !mutant || fclose(out))
        fail(path);
    _exit(0);
}

/* LeakSanitizer looks when the program exits. Without it, nothing is left worth running then. */
extern void __lsan_do_leak_check(void) __attribute__((weak));

void symfuzz_drive(const struct harness *harness, int count, char **words)
{
    const char *path = count > 1 ? words[count - 1] : "/dev/stdin";
    int mutates = getenv(HARNESS_MUTATES) != NULL;
    if (harness->initialize)
        harness->initialize(&count, &words);
    size_t size;
    uint8_t *data = read_all(path, &size);
    if (mutates)
        mutate(harness, path, data, size);
    int status = harness->entry(data, size) == -1 ? HARNESS_REJECTED : 0;
    free(data);
    if (__lsan_do_leak_check && !harness->is_within_libfuzzer)
        exit(status);
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    fflush(NULL);
    _exit(status);
}
