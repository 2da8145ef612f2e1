#include "binary/binary.h"

#include <stdlib.h>
#include <string.h>

#include "binary/symbols.h"

enum {
    PAGE = 4096
};

static void read_segments(struct binary *binary)
{
    size_t size, count = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(binary->file.elf, &size);
    struct load load;
    for (int i = 0; bytes && elf_file_next_load(&binary->file, &i, &load);) {
        if (!count++)
            binary->first_address = load.address / PAGE * PAGE;
        if (load.offset <= size && load.size <= size - load.offset &&
            !((load.address | load.size) >> 31))
            *LIST_APPEND(&binary->segments) =
                (struct segment){load.address, load.size, bytes + load.offset,
                                 load.is_executable && !load.is_writable};
    }
}

void binary_open(struct binary *binary, const char *path)
{
    *binary = (struct binary){.file = elf_file_map(path)};
    GElf_Ehdr header;
    if (!gelf_getehdr(binary->file.elf, &header))
        return;
    binary->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
    binary->is_fixed = header.e_type == ET_EXEC;
    binary->entry = header.e_entry;
    binary->has_interpreter = elf_file_has_interpreter(&binary->file);
    read_segments(binary);
    functions_read(&binary->functions, binary->file.elf);
}

void binary_close(struct binary *binary)
{
    elf_file_close(&binary->file);
    free(binary->segments.items);
    free(binary->functions.extents.items);
}

uint64_t binary_export(const struct binary *binary, const char *name)
{
    struct symbol symbol;
    for (struct symbol_walk walk = {.file = &binary->file}; symbols_next(&walk, &symbol);)
        if (!strcmp(symbol.name, name))
            return symbol.address;
    return 0;
}

struct segment binary_at(const struct binary *binary, uint64_t address)
{
    LIST_EACH (segment, &binary->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->size)
            return (struct segment){address, segment->size - offset, segment->bytes + offset,
                                    segment->is_code};
    }
    return (struct segment){0};
}
