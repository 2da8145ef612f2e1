/* An executable or library, read from its file as needed. Addresses are the file's own.
 * The file is untrusted. One that cannot be read is an image with no code. */
#pragma once

#include "analysis/instruction.h"
#include "analysis/table.h"
#include "base/buffer.h"

struct image_segment {
    uint64_t address, offset, size;
};

struct image {
    char *path;
    uint64_t inode;
    bool loaded;
    int fd;
    LIST(struct image_segment) code;
    struct table imports; /* from a slot's address to the hash of its function's name */
    struct table starts;  /* of the functions that have unwinding tables */
    struct table pages;   /* from a page's number in the file to its place in `cache` */
    struct buffer cache;
};

void image_init(struct image *image, const char *path, uint64_t inode);
void image_free(struct image *image);
size_t image_memory(const struct image *image);

/* Until this is called it has no code, imports or starts. */
void image_load(struct image *image);
/* The address of the code at this offset in the file. */
bool image_address(const struct image *image, uint64_t offset, uint64_t *address);
struct instruction image_decode(struct image *image, uint64_t address);

uint64_t image_hash_name(const char *name);
/* Adds each function that it exports and the table lacks: name hash to address plus `tag`. */
void image_add_exports(const struct image *image, uint64_t tag, struct table *exports);
