#include "analysis/code.h"

#include <stdlib.h>
#include <string.h>

static uint64_t address_of(place at)
{
    return at & (((place)1 << PLACE_ADDRESS_BITS) - 1);
}

static struct image *image_of(const struct code *code, place at)
{
    return &code->images.items[at >> PLACE_ADDRESS_BITS];
}

size_t code_add_image(struct code *code, const char *path, uint64_t inode)
{
    size_t index = 0;
    LIST_EACH (image, &code->images) {
        if (image->inode == inode && !strcmp(image->path, path))
            return index;
        index++;
    }
    if (index < CODE_MAX_IMAGES)
        image_init(LIST_APPEND(&code->images), path, inode);
    return index;
}

place code_locate(struct code *code, size_t image, uint64_t offset)
{
    uint64_t address;
    if (image >= code->images.count)
        return 0;
    image_load(&code->images.items[image]);
    return image_address(&code->images.items[image], offset, &address) ? code_place(image, address)
                                                                       : 0;
}

struct instruction code_decode(struct code *code, place at)
{
    if (!at)
        return (struct instruction){.kind = INSTRUCTION_UNKNOWN};
    code->decoded++;
    struct instruction instruction = image_decode(image_of(code, at), address_of(at));
    uint64_t *addresses[] = {&instruction.next, &instruction.target, &instruction.slot};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        if (*addresses[i])
            *addresses[i] = code_place(at >> PLACE_ADDRESS_BITS, *addresses[i]);
    return instruction;
}

bool code_starts_function(const struct code *code, place at)
{
    return at && table_get(&image_of(code, at)->starts, address_of(at), NULL);
}

bool code_import(const struct code *code, place slot, uint64_t *name)
{
    return slot && table_get(&image_of(code, slot)->imports, address_of(slot), name);
}

place code_export(struct code *code, uint64_t name)
{
    for (; code->images_exported < code->images.count; code->images_exported++)
        image_add_exports(&code->images.items[code->images_exported],
                          code_place(code->images_exported, 0), &code->exports);
    place found;
    if (!table_get(&code->exports, name, &found) ||
        found >> PLACE_ADDRESS_BITS >= code->images.count)
        return 0;
    image_load(image_of(code, found));
    return found;
}

size_t code_memory(const struct code *code)
{
    size_t memory =
        table_memory(&code->exports) + table_memory(&code->returns) + table_memory(&code->joins);
    LIST_EACH (image, &code->images)
        memory += image_memory(image);
    return memory;
}

void code_free(struct code *code)
{
    LIST_EACH (image, &code->images)
        image_free(image);
    free(code->images.items);
    table_free(&code->exports);
    table_free(&code->returns);
    table_free(&code->joins);
}
