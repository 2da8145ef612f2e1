/* Runs a libFuzzer harness on the file that the last argument names, or else on standard input. */
#pragma once

#include <stddef.h>

#include "harness/protocol.h"

struct harness {
    int (*entry)(const uint8_t *data, size_t size);
    int (*initialize)(int *count, char ***words); /* these two may be NULL */
    size_t (*mutator)(uint8_t *data, size_t size, size_t largest, unsigned seed);
    int is_within_libfuzzer; /* which would take an exit for a crash */
};

_Noreturn void symfuzz_drive(const struct harness *harness, int count, char **words);
/* What a harness's own mutator may fall back on. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t largest);
