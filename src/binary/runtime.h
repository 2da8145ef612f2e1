/* Tells the language's runtime from the program, by the names of files and functions. */
#pragma once

#include <stdbool.h>

/* Flags. */
enum role {
    ROLE_RUNTIME = 1,
    ROLE_ALLOCATOR = 2,
    ROLE_CANARY = 4, /* called by a function that finds its frame overwritten */
    ROLE_RETHROW = 8 /* throws a C++ exception that was first thrown elsewhere */
};

bool runtime_is_module(const char *name);
/* The roles of a function, by its symbol. */
unsigned runtime_roles(const char *symbol);
/* The status that the executable exits with after a panic, if it is in Rust or Go, or else 0. */
int runtime_panic_status(const char *path);
