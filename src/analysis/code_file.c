#include "analysis/code_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"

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
static Elf *open_elf(const struct code_file *file, int *fd)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct stat status;
    *fd = -1;
    if (stat(file->path, &status) || !S_ISREG(status.st_mode) || status.st_ino != file->inode)
        return NULL;
    *fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return *fd < 0 ? NULL : elf_begin(*fd, ELF_C_READ, NULL);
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
    return table_key(valid ? (const char *)symbols->names->d_buf + symbol->st_name : "");
}

void code_file_add_exports(const struct code_file *file, uint64_t tag, struct table *exports)
{
    AUTO_CLOSE int fd;
    AUTO_ELF *elf = open_elf(file, &fd);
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

static void read_imports(struct code_file *file, Elf *elf, Elf_Scn *section)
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
            table_put(&file->imports, relocation.r_offset, name_of(&symbols, &symbol));
}

void code_file_load(struct code_file *file)
{
    if (file->loaded)
        return;
    file->loaded = true;
    AUTO_ELF *elf = open_elf(file, &file->fd);
    GElf_Phdr segment;
    for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            *LIST_APPEND(&file->code) =
                (struct code_file_segment){segment.p_vaddr, segment.p_offset, segment.p_filesz};
    }
    functions_read(&file->functions, elf);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        read_imports(file, elf, section);
}

void code_file_init(struct code_file *file, const char *path, uint64_t inode)
{
    *file = (struct code_file){.path = text_copy(path), .inode = inode, .fd = -1};
}

void code_file_free(struct code_file *file)
{
    free(file->path);
    file_close(&file->fd);
    free(file->code.items);
    table_free(&file->imports);
    free(file->functions.extents.items);
    table_free(&file->pages);
    buffer_free(&file->cache);
}

size_t code_file_memory(const struct code_file *file)
{
    return table_memory(&file->imports) + file->functions.extents.capacity * sizeof(struct extent) +
           table_memory(&file->pages) + file->cache.size;
}

bool code_file_address(const struct code_file *file, uint64_t offset, uint64_t *address)
{
    LIST_EACH (segment, &file->code)
        if (offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    return false;
}

static const uint8_t *read_page(struct code_file *file, uint64_t number)
{
    uint64_t place;
    if (!table_get(&file->pages, number, &place)) {
        place = file->cache.size;
        uint8_t page[PAGE_WITH_OVERLAP] = {0};
        if (pread(file->fd, page, sizeof page, (off_t)(number * PAGE)) <= 0)
            return NULL;
        buffer_append(&file->cache, page, sizeof page);
        table_put(&file->pages, number, place);
    }
    return file->cache.data + place;
}

struct instruction code_file_decode(struct code_file *file, uint64_t address)
{
    LIST_EACH (segment, &file->code) {
        uint64_t within = address - segment->address, offset = segment->offset + within;
        const uint8_t *page = within < segment->size ? read_page(file, offset / PAGE) : NULL;
        if (page)
            return instruction_decode(page + offset % PAGE,
                                      LESSER(segment->size - within, INSTRUCTION_LONGEST), address);
    }
    return (struct instruction){.kind = INSTRUCTION_UNKNOWN};
}
