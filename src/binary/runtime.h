/* Tells the language's runtime from the program, by the names of files and functions. */
#pragma once

#include <stdbool.h>

/* Flags. */
enum role {
    ROLE_RUNTIME = 1,
    ROLE_ALLOCATOR = 2,
    ROLE_CANARY = 4 /* called by a function that finds its frame overwritten */
};

bool runtime_is_module(const char *name);
/* The roles of a function, by its symbol. */
unsigned runtime_roles(const char *symbol);
