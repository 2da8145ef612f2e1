/* The kinds of finding, the likely worst first. */
#pragma once

enum kind {
    KIND_SMASHED_STACK,
    KIND_BAD_JUMP,
    KIND_HEAP_CORRUPTION,
    KIND_WILD_WRITE,
    KIND_SANITIZER,
    KIND_WILD_READ,
    KIND_ILLEGAL_INSTRUCTION,
    KIND_NULL_WRITE,
    KIND_NULL_READ,
    KIND_STACK_EXHAUSTION,
    KIND_ARITHMETIC,
    KIND_ASSERTION,
    KIND_ABORT,
    KIND_EXIT,
    KIND_UNKNOWN, /* a crash of which only the id is left */
    KIND_OUT_OF_MEMORY,
    KIND_HANG,
    KIND_COUNT
};

extern const char *const kind_names[KIND_COUNT];
