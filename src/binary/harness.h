/* Recognizes a libFuzzer harness by its symbols. */
#pragma once

#include <stdbool.h>

/* libFuzzer prints this after it has run files. */
#define LIBFUZZER_NOTE "NOTE: fuzzing was not performed"

struct harness_facts {
    enum harness_kind {
        HARNESS_NONE,
        HARNESS_LIBFUZZER, /* a program with libFuzzer's main */
        HARNESS_LIBRARY,   /* a shared object */
        HARNESS_LINKED     /* a program with the driver library's main */
    } kind;
    bool has_mutator;
    char addresses[512]; /* with HARNESS_LIBFUZZER: see HARNESS_ADDRESSES */
};

struct harness_facts harness_inspect(const char *path);
