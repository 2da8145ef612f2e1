/* Tells the language's runtime from the program, by the names of files and functions. */
#pragma once

#include <stdbool.h>

/* Flags. */
enum role {
    ROLE_RUNTIME = 1,
    ROLE_ALLOCATOR = 2,
    ROLE_CANARY = 4,  /* called by a function that finds its frame overwritten */
    ROLE_RETHROW = 8, /* throws a C++ exception that was first thrown elsewhere */
    /* Rust's standard library is not ROLE_RUNTIME, as the program's closures are inlined into it.
     */
    ROLE_RUST_STD = 16,
    ROLE_RUST_PANIC = 32 /* the part of it that every panic goes through */
};

bool runtime_is_module(const char *name);
/* These are by the name of an executable. Plumbing only passes data on, or runs other programs. */
bool runtime_is_plumbing(const char *name);
/* It may hand its input on to another program, changed or not. */
bool runtime_is_filter(const char *name);
/* A filter, or a tool that sums up what a pipeline prints. */
bool runtime_is_sink(const char *name);
bool runtime_is_interpreter(const char *name);
/* The roles of a function, by its symbol. */
unsigned runtime_roles(const char *symbol);
/* The roles of a Rust function, by its demangled name. */
unsigned runtime_rust_roles(const char *name);
/* Whether the source file is one of Rust's standard library. */
bool runtime_is_rust_source(const char *path);
/* The status that the executable exits with after a panic, if it is in Rust or Go, or else 0. */
int runtime_panic_status(const char *path);
