#include "analysis/image.h"

#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/tunables.h"

enum {
    PAGE = 4096,
    PAGE_WITH_OVERLAP = PAGE + INSTRUCTION_LONGEST,
    /* Several times the largest symbol table of a web browser. */
    LARGEST_TABLE = 64 * MEGABYTE,
};

static void close_elf(Elf **elf)
{
    elf_end(*elf);
}
#define AUTO_ELF CLEANUP(close_elf) Elf

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* The file is read, not mapped, since the program may be able to cut it short. */
static Elf *open_elf(const struct image *image, int *fd)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct stat status;
    *fd = -1;
    if (stat(image->path, &status) || !S_ISREG(status.st_mode) || status.st_ino != image->inode)
        return NULL;
    *fd = open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return *fd < 0 ? NULL : elf_begin(*fd, ELF_C_READ, NULL);
}

uint64_t image_hash_name(const char *name)
{
    return XXH3_64bits(name, strlen(name)) >> 1;
}

/* The section's content, if it has this type. */
static Elf_Data *read_section(Elf_Scn *section, GElf_Word type, GElf_Shdr *header)
{
    if (!section || !gelf_getshdr(section, header) || header->sh_type != type ||
        header->sh_size > LARGEST_TABLE)
        return NULL;
    return elf_getdata(section, NULL);
}

struct symbols {
    Elf_Data *entries, *names;
};

static bool read_symbols(Elf *elf, Elf_Scn *section, struct symbols *symbols)
{
    GElf_Shdr header;
    symbols->entries = read_section(section, SHT_DYNSYM, &header);
    symbols->names = symbols->entries
                         ? read_section(elf_getscn(elf, header.sh_link), SHT_STRTAB, &header)
                         : NULL;
    return symbols->names && symbols->names->d_size &&
           !((const char *)symbols->names->d_buf)[symbols->names->d_size - 1];
}

static uint64_t name_of(const struct symbols *symbols, const GElf_Sym *symbol)
{
    bool valid = symbol->st_name < symbols->names->d_size;
    return image_hash_name(valid ? (const char *)symbols->names->d_buf + symbol->st_name : "");
}

void image_add_exports(const struct image *image, uint64_t tag, struct table *exports)
{
    AUTO_CLOSE int fd;
    AUTO_ELF *elf = open_elf(image, &fd);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        struct symbols symbols;
        if (!read_symbols(elf, section, &symbols))
            continue;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(symbols.entries, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
                continue;
            uint64_t name = name_of(&symbols, &symbol);
            if (!table_get(exports, name, NULL))
                table_put(exports, name, symbol.st_value + tag);
        }
        return;
    }
}

static void read_imports(struct image *image, Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    struct symbols symbols;
    Elf_Data *relocations = read_section(section, SHT_RELA, &header);
    if (!relocations || !read_symbols(elf, elf_getscn(elf, header.sh_link), &symbols))
        return;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
        if (instruction_slot_relocation(GELF_R_TYPE(relocation.r_info)) &&
            gelf_getsym(symbols.entries, (int)GELF_R_SYM(relocation.r_info), &symbol))
            table_put(&image->imports, relocation.r_offset, name_of(&symbols, &symbol));
}

/* .eh_frame_hdr, which outlives stripping, in the one encoding that linkers write. */
static void read_starts(struct image *image, Elf *elf, const GElf_Phdr *segment)
{
    static const uint8_t encoding[] = {1, 0x1b, 0x03, 0x3b};
    enum {
        FIRST_ENTRY = 12,
        ENTRY_SIZE = 8
    };
    if (segment->p_filesz < FIRST_ENTRY || segment->p_filesz > LARGEST_TABLE)
        return;
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_BYTE);
    if (!data || memcmp(data->d_buf, encoding, sizeof encoding) != 0)
        return;
    for (size_t at = FIRST_ENTRY; at + ENTRY_SIZE <= data->d_size; at += ENTRY_SIZE) {
        int32_t distance;
        memcpy(&distance, (const char *)data->d_buf + at, sizeof distance);
        table_put(&image->starts, segment->p_vaddr + (uint64_t)(int64_t)distance, 0);
    }
}

void image_load(struct image *image)
{
    if (image->loaded)
        return;
    image->loaded = true;
    AUTO_ELF *elf = open_elf(image, &image->fd);
    GElf_Phdr segment;
    for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            *LIST_APPEND(&image->code) =
                (struct image_segment){segment.p_vaddr, segment.p_offset, segment.p_filesz};
        else if (segment.p_type == PT_GNU_EH_FRAME && !image->starts.count)
            read_starts(image, elf, &segment);
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        read_imports(image, elf, section);
}

void image_init(struct image *image, const char *path, uint64_t inode)
{
    *image = (struct image){.path = text_copy(path), .inode = inode, .fd = -1};
}

void image_free(struct image *image)
{
    free(image->path);
    file_close(&image->fd);
    free(image->code.items);
    table_free(&image->imports);
    table_free(&image->starts);
    table_free(&image->pages);
    buffer_free(&image->cache);
}

size_t image_memory(const struct image *image)
{
    return table_memory(&image->imports) + table_memory(&image->starts) +
           table_memory(&image->pages) + image->cache.size;
}

bool image_address(const struct image *image, uint64_t offset, uint64_t *address)
{
    LIST_EACH (segment, &image->code)
        if (offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    return false;
}

static const uint8_t *read_page(struct image *image, uint64_t number)
{
    uint64_t place;
    if (!table_get(&image->pages, number, &place)) {
        place = image->cache.size;
        uint8_t page[PAGE_WITH_OVERLAP] = {0};
        if (pread(image->fd, page, sizeof page, (off_t)(number * PAGE)) <= 0)
            return NULL;
        buffer_append(&image->cache, page, sizeof page);
        table_put(&image->pages, number, place);
    }
    return image->cache.data + place;
}

struct instruction image_decode(struct image *image, uint64_t address)
{
    LIST_EACH (segment, &image->code) {
        uint64_t within = address - segment->address, offset = segment->offset + within;
        const uint8_t *page = within < segment->size ? read_page(image, offset / PAGE) : NULL;
        if (page)
            return instruction_decode(page + offset % PAGE,
                                      LESSER(segment->size - within, INSTRUCTION_LONGEST), address);
    }
    return (struct instruction){.kind = INSTRUCTION_UNKNOWN};
}
