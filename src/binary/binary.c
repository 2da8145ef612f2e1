#include "binary/binary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

enum {
    PAGE = 4096
};

static void read_segments(struct binary *binary)
{
    size_t size, count;
    const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &size);
    if (!file || elf_getphdrnum(binary->elf, &count))
        return;
    for (size_t i = 0, loads = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(binary->elf, (int)i, &header) || header.p_type != PT_LOAD)
            continue;
        if (!loads++)
            binary->first_address = header.p_vaddr / PAGE * PAGE;
        if (header.p_offset <= size && header.p_filesz <= size - header.p_offset &&
            !((header.p_vaddr | header.p_filesz) >> 31))
            *LIST_APPEND(&binary->segments) =
                (struct segment){header.p_vaddr, header.p_filesz, file + header.p_offset,
                                 (header.p_flags & (PF_X | PF_W)) == PF_X};
    }
}

/* A mapping's name may be that of a device, or no path at all. */
static Elf *open_elf(const char *path, GElf_Ehdr *header)
{
    struct stat status;
    if (path[0] != '/' || stat(path, &status) || !S_ISREG(status.st_mode))
        return NULL;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && !elf_cntl(elf, ELF_C_FDREAD) && gelf_getehdr(elf, header))
        return elf;
    elf_end(elf);
    return NULL;
}

void binary_open(struct binary *binary, const char *path)
{
    GElf_Ehdr header = {0};
    *binary = (struct binary){.elf = open_elf(path, &header)};
    if (!binary->elf)
        return;
    binary->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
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
