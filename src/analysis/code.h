/* All the images that the traced processes have mapped, and what has been worked out about them. */
#pragma once

#include "analysis/image.h"

/* An address in an image, with the image's index in the upper bits. 0 is nowhere. */
typedef uint64_t place;
enum {
    PLACE_ADDRESS_BITS = 48,
    CODE_MAX_IMAGES = 4096
};

/* Empty when zeroed. */
struct code {
    LIST(struct image) images;
    struct table exports; /* from a name's hash to its function's place */
    size_t images_exported;
    struct table returns; /* for a function's place, whether it may return */
    struct table joins;   /* for a branch's place, its immediate post-dominator's or 0 */
    uint64_t decoded;     /* instructions so far */
};

static inline place code_place(size_t image, uint64_t address)
{
    return address >> PLACE_ADDRESS_BITS ? 0 : (place)image << PLACE_ADDRESS_BITS | address;
}

/* The image's index, or CODE_MAX_IMAGES if there are too many. */
size_t code_add_image(struct code *code, const char *path, uint64_t inode);
/* The place of the code at an offset in an image's file, or 0. */
place code_locate(struct code *code, size_t image, uint64_t offset);
/* The addresses in the result are places. */
struct instruction code_decode(struct code *code, place at);
bool code_starts_function(const struct code *code, place at);
/* The hash of the name of the function whose address the loader puts in the slot. */
bool code_import(const struct code *code, place slot, uint64_t *name);
/* Where a function with that name is defined, or 0. */
place code_export(struct code *code, uint64_t name);
size_t code_memory(const struct code *code);
void code_free(struct code *code);
