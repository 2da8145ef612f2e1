#include "triage/image.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"

enum {
    LONGEST_CALL = 7,
    ENTRY_CODE = 96
};

/* The file's bytes for [address, address + size), or NULL. */
static const uint8_t *bytes_at(const struct image *image, uint64_t address, size_t size)
{
    struct segment rest = binary_at(&image->binary, address);
    return rest.size >= size ? rest.bytes : NULL;
}

/* Linkers put the C library after the program's own objects, starting with the member that the
 * entry code calls. That finds it in a static program that has no symbols. */
static uint64_t find_library(const struct image *image)
{
    const uint8_t *code = bytes_at(image, image->entry, ENTRY_CODE);
    uint64_t start =
        code ? x86_startup_callee(code, ENTRY_CODE, image->binary.is_32_bit, image->entry) : 0;
    return start > image->entry ? start : 0;
}

static void read_headers(struct image *image)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(image->binary.elf, &header))
        return;
    image->entry = header.e_entry;
    bool interpreted = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->binary.elf, i, &segment); i++)
        interpreted |= segment.p_type == PT_INTERP;
    if (!interpreted && !image->is_runtime) {
        image->library_start = find_library(image);
        image->is_static = image->library_start || image->binary.is_fixed;
    }
}

struct image *image_get(struct table *images, const char *path)
{
    uint64_t key = table_key(path);
    struct image *image = table_find(images, key);
    if (image)
        return image;
    image = memory_zeroed(1, sizeof *image);
    image->path = text_copy(path);
    image->name = file_base_name(image->path);
    image->name_hash = XXH3_64bits(image->name, strlen(image->name));
    image->is_runtime = runtime_is_module(image->name);
    binary_open(&image->binary, path);
    if (image->binary.elf) {
        read_headers(image);
        image->cfi = dwarf_getcfi_elf(image->binary.elf);
    }
    table_keep(images, key, image);
    return image;
}

static void release(void *value)
{
    struct image *image = value;
    table_release(&image->places, free);
    if (image->cfi)
        dwarf_cfi_end(image->cfi);
    binary_close(&image->binary);
    free(image->path);
    free(image);
}

void image_free_all(struct table *images)
{
    table_release(images, release);
}

/* A function may have several names, and any of them can give it a role. */
static void read_symbols(const struct image *image, uint64_t address, struct place *place)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->binary.elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
                address - symbol.st_value >= symbol.st_size)
                continue;
            const char *name = elf_strptr(image->binary.elf, header.sh_link, symbol.st_name);
            place->roles |= name ? runtime_roles(name) : 0;
            place->function = (struct extent){symbol.st_value, symbol.st_size};
        }
    }
}

const struct place *image_place(struct image *image, uint64_t address)
{
    struct place *place = table_find(&image->places, address);
    if (place)
        return place;
    place = memory_zeroed(1, sizeof *place);
    table_keep(&image->places, address, place);
    if (image->is_runtime || (image->library_start && address >= image->library_start))
        place->roles = ROLE_RUNTIME;
    if (!image->binary.elf)
        return place;

    rule_find(&place->rule, image->cfi, address);
    read_symbols(image, address, place);
    const struct extent *function = functions_find(&image->binary.functions, address);
    if (function)
        place->function = *function;
    const uint8_t *code = bytes_at(image, address + 1 - LONGEST_CALL, LONGEST_CALL);
    place->ends_call = code && x86_ends_in_call(code, LONGEST_CALL, image->binary.is_32_bit,
                                                address + 1, &place->callee);
    return place;
}
