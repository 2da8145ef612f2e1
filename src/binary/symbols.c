#include "binary/symbols.h"

#include <stddef.h>

#include "base/limits.h"

/* Several times the largest table of exports of a web browser. One that is mapped costs nothing. */
#define LARGEST_TABLE (64 * MEGABYTE)

/* The section's content, if it has this type. */
static Elf_Data *read_section(const struct elf_file *file, Elf_Scn *section, GElf_Word type,
                              GElf_Shdr *header)
{
    if (!section || !gelf_getshdr(section, header) || header->sh_type != type ||
        (header->sh_size > LARGEST_TABLE && !file->is_mapped))
        return NULL;
    return elf_getdata(section, NULL);
}

static void read_symbols(struct symbol_walk *walk, Elf_Scn *section)
{
    const struct elf_file *file = walk->file;
    GElf_Shdr header;
    walk->symbols = read_section(file, section, SHT_DYNSYM, &header);
    if (!walk->symbols && walk->with_unexported)
        walk->symbols = read_section(file, section, SHT_SYMTAB, &header);
    Elf_Data *names = walk->symbols ? read_section(file, elf_getscn(file->elf, header.sh_link),
                                                   SHT_STRTAB, &header)
                                    : NULL;
    bool ends = names && names->d_size && !((const char *)names->d_buf)[names->d_size - 1];
    walk->names = ends ? names : NULL;
}

static bool get_symbol(const struct symbol_walk *walk, int index, struct symbol *symbol)
{
    GElf_Sym raw;
    if (!walk->names || !gelf_getsym(walk->symbols, index, &raw))
        return false;
    unsigned type = GELF_ST_TYPE(raw.st_info);
    *symbol = (struct symbol){
        .kind = raw.st_shndx == SHN_UNDEF ? SYMBOL_UNDEFINED
                : type == STT_FUNC        ? SYMBOL_FUNCTION
                : type == STT_GNU_IFUNC   ? SYMBOL_RESOLVER
                                          : SYMBOL_OTHER,
        .name = raw.st_name < walk->names->d_size ? (char *)walk->names->d_buf + raw.st_name : "",
        .address = raw.st_value,
        .size = raw.st_size,
    };
    return true;
}

static bool next_section(struct symbol_walk *walk)
{
    walk->index = 0;
    walk->section = elf_nextscn(walk->file->elf, walk->section);
    return walk->section;
}

bool symbols_next(struct symbol_walk *walk, struct symbol *symbol)
{
    while (!get_symbol(walk, walk->index++, symbol)) {
        if (!next_section(walk))
            return false;
        read_symbols(walk, walk->section);
    }
    return true;
}

bool symbols_next_relocation(struct symbol_walk *walk, struct relocation *relocation)
{
    GElf_Rela raw;
    while (!gelf_getrela(walk->relocations, walk->index++, &raw)) {
        if (!next_section(walk))
            return false;
        GElf_Shdr header;
        walk->relocations = read_section(walk->file, walk->section, SHT_RELA, &header);
        if (walk->relocations)
            read_symbols(walk, elf_getscn(walk->file->elf, header.sh_link));
    }
    struct symbol symbol = {.name = ""};
    bool named = get_symbol(walk, (int)GELF_R_SYM(raw.r_info), &symbol);
    uint64_t type = GELF_R_TYPE(raw.r_info);
    bool imports = named && (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT);
    *relocation = (struct relocation){
        .kind = imports                      ? RELOCATION_IMPORT
                : type == R_X86_64_IRELATIVE ? RELOCATION_RESOLVED
                : type == R_X86_64_RELATIVE  ? RELOCATION_OWN
                                             : RELOCATION_OTHER,
        .name = symbol.name,
        .slot = raw.r_offset,
        .addend = (uint64_t)raw.r_addend,
    };
    return true;
}
