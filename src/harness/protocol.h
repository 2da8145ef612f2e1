/* Between symfuzz and the driver that runs a libFuzzer harness on one file. */
#pragma once

#include <stdint.h>

#define HARNESS_ENTRY "LLVMFuzzerTestOneInput"
#define HARNESS_INITIALIZE "LLVMFuzzerInitialize"
#define HARNESS_MUTATOR "LLVMFuzzerCustomMutator"
/* A program that has this symbol is linked with the driver library. */
#define HARNESS_DRIVER "symfuzz_drive"

/* For the preloaded driver: addresses in the executable's file, in hex with a space after each.
 * They are those below, or 0, and then those of functions that are to do nothing. */
#define HARNESS_ADDRESSES "SYMFUZZ_HARNESS"
enum harness_address {
    ADDRESS_START, /* where the process begins */
    ADDRESS_ENTRY, /* 0 in a stripped program */
    ADDRESS_INITIALIZE,
    ADDRESS_MUTATOR,
    ADDRESS_MUTATE,
    HARNESS_NAMED_ADDRESSES
};

/* If this is set, the file holds a request and then an input. The driver replaces them with mutants
 * by the harness's own mutator, each with its size before it in 32 bits. */
#define HARNESS_MUTATES "SYMFUZZ_MUTATE"
struct mutation_request {
    uint32_t seed, count, largest;
};

enum {
    HARNESS_FAILED = 124,  /* exit statuses */
    HARNESS_REJECTED = 125 /* it returned -1: the input is not to be kept */
};
