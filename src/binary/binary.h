/* An executable or library, as it lies in its file. The file is untrusted. Addresses are the file's
 * own, and segments past 2 GB are left out. */
#pragma once

#include <stdbool.h>

#include "binary/elf_file.h"
#include "binary/functions.h"

struct segment {
    uint64_t address, size;
    const uint8_t *bytes;
    bool is_code;
};

/* One that cannot be read has no `file.elf`, no segments and no functions. */
struct binary {
    struct elf_file file;
    LIST(struct segment) segments; /* ascending */
    struct functions functions;
    uint64_t first_address; /* of the page at which it is loaded */
    uint64_t entry;
    bool is_32_bit, has_interpreter;
    bool is_fixed; /* it is loaded at its own addresses, so its code may hold them as numbers */
};

void binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);
/* The address of a symbol that it exports, or 0. */
uint64_t binary_export(const struct binary *binary, const char *name);
/* The rest of the segment from that address on. It is empty if there is none. */
struct segment binary_at(const struct binary *binary, uint64_t address);
