#include "code/binary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static void read_segments(struct binary *binary)
{
    size_t size, count;
    const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &size);
    if (!file || elf_getphdrnum(binary->elf, &count))
        return;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (gelf_getphdr(binary->elf, (int)i, &header) && header.p_type == PT_LOAD &&
            header.p_offset <= size && header.p_filesz <= size - header.p_offset &&
            !((header.p_vaddr | header.p_filesz) >> 31))
            *LIST_APPEND(&binary->segments) =
                (struct segment){header.p_vaddr, header.p_filesz, file + header.p_offset,
                                 (header.p_flags & (PF_X | PF_W)) == PF_X};
    }
}

void binary_open(struct binary *binary, const char *path)
{
    *binary = (struct binary){0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    elf_version(EV_CURRENT);
    binary->elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!binary->elf || elf_cntl(binary->elf, ELF_C_FDREAD) ||
        !gelf_getehdr(binary->elf, &header) || header.e_machine != EM_X86_64)
        return;
    binary->is_fixed = header.e_type == ET_EXEC;
    read_segments(binary);
    functions_read(&binary->functions, binary->elf);
}

void binary_close(struct binary *binary)
{
    elf_end(binary->elf);
    free(binary->segments.items);
    free(binary->functions.extents.items);
}

uint64_t binary_export(const struct binary *binary, const char *name)
{
    for (Elf_Scn *section = NULL; binary->elf && (section = elf_nextscn(binary->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *own = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
            if (own && !strcmp(own, name))
                return symbol.st_value;
        }
    }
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
