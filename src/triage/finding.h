/* A distinct crash, hang or exhaustion of memory, described for a maintainer. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

enum finding_class {
    FINDING_CRASH,
    FINDING_HANG,
    FINDING_OUT_OF_MEMORY
};

/* Equal for one bug on every run, and on every machine that has the same binaries. */
struct identity {
    enum finding_class class;
    char id[13]; /* twelve hexadecimal digits */
};

struct frame {
    char *module; /* the file's name, without its folder */
    uint64_t offset;
    char *function, *file; /* NULL where unknown */
    unsigned line;
};

/* Every string is valid UTF-8 with no control character, bar the newlines in `output`. */
struct finding {
    struct identity identity;
    char *kind;        /* "null-write", "assertion", ...; "hang"; "out-of-memory" */
    char *detail;      /* what a sanitizer, the allocator or an assertion said, or NULL */
    char *signal;      /* "SIGSEGV", or NULL */
    char *site;        /* "module+0x1234": the first frame outside the C library */
    char *signature;   /* made of function names, so it outlives a rebuild; NULL without symbols */
    char *instruction; /* the one that faulted, or NULL */
    char *output;      /* the program's last lines */
    LIST(struct frame) frames; /* from the site outwards */
    bool is_adrift; /* its callers are lost, as when a smashed stack sends the program astray */
    unsigned crashes, tries; /* in fresh, plain processes */
};

/* Lower is likely to be worse. */
unsigned finding_severity(const char *kind);
void finding_free(struct finding *finding);
