#include "triage/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/file.h"

enum {
    PAGE = 4096,
    LONGEST_CALL = 7,
    ENTRY_CODE = 96
};

static Elf *open_elf(const char *path)
{
    struct stat status;
    if (path[0] != '/' || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

/* The file's bytes for [address, address + size), or NULL. */
static const uint8_t *bytes_at(const struct image *image, uint64_t address, size_t size)
{
    size_t file_size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(image->elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(image->elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr, at = segment.p_offset + within;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz && at < file_size &&
            size <= file_size - at)
            return file + at;
    }
    return NULL;
}

/* Linkers put the C library after the program's own objects, starting with the member that the
 * entry code calls. That finds it in a static program that has no symbols. */
static uint64_t find_library(const struct image *image)
{
    const uint8_t *code = bytes_at(image, image->entry, ENTRY_CODE);
    uint64_t start =
        code ? x86_startup_callee(code, ENTRY_CODE, image->is_32_bit, image->entry) : 0;
    return start > image->entry ? start : 0;
}

static void read_headers(struct image *image)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(image->elf, &header))
        return;
    image->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
    image->entry = header.e_entry;
    bool loads = false, interpreted = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        interpreted |= segment.p_type == PT_INTERP;
        if (segment.p_type == PT_LOAD && !loads) {
            image->first_address = segment.p_vaddr / PAGE * PAGE;
            loads = true;
        }
    }
    if (!interpreted && !image->is_runtime) {
        image->library_start = find_library(image);
        image->is_static = image->library_start || header.e_type == ET_EXEC;
    }
}

struct image *image_get(struct cache *images, const char *path)
{
    uint64_t key = XXH3_64bits(path, strlen(path));
    struct image *image = cache_find(images, key);
    if (image)
        return image;
    image = memory_zeroed(1, sizeof *image);
    image->path = text_copy(path);
    image->name = file_base_name(image->path);
    image->name_hash = XXH3_64bits(image->name, strlen(image->name));
    image->is_runtime = runtime_is_module(image->name);
    image->elf = open_elf(path);
    if (image->elf) {
        read_headers(image);
        image->cfi = dwarf_getcfi_elf(image->elf);
        functions_read(&image->functions, image->elf);
    }
    cache_add(images, key, image);
    return image;
}

static void release(void *value)
{
    struct image *image = value;
    cache_free(&image->places, free);
    free(image->functions.extents.items);
    if (image->cfi)
        dwarf_cfi_end(image->cfi);
    elf_end(image->elf);
    free(image->path);
    free(image);
}

void image_free_all(struct cache *images)
{
    cache_free(images, release);
}

/* A function may have several names, and any of them can give it a role. */
static void read_symbols(const struct image *image, uint64_t address, struct place *place)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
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
            const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
            place->roles |= name ? runtime_roles(name) : 0;
            place->function = (struct extent){symbol.st_value, symbol.st_size};
        }
    }
}

const struct place *image_place(struct image *image, uint64_t address)
{
    struct place *place = cache_find(&image->places, address);
    if (place)
        return place;
    place = memory_zeroed(1, sizeof *place);
    cache_add(&image->places, address, place);
    if (image->is_runtime || (image->library_start && address >= image->library_start))
        place->roles = ROLE_RUNTIME;
    if (!image->elf)
        return place;

    rule_find(&place->rule, image->cfi, address);
    read_symbols(image, address, place);
    const struct extent *function = functions_find(&image->functions, address);
    if (function)
        place->function = *function;
    const uint8_t *code = bytes_at(image, address + 1 - LONGEST_CALL, LONGEST_CALL);
    place->ends_call =
        code && x86_ends_in_call(code, LONGEST_CALL, image->is_32_bit, address + 1, &place->callee);
    return place;
}
