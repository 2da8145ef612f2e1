#include "binary/elf_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* A mapping's name may be that of a device. */
static struct elf_file open_file(const char *path, const uint64_t *inode, Elf_Cmd how)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || (inode && status.st_ino != *inode))
        return (struct elf_file){.fd = -1};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct elf_file file = {.elf = fd < 0 ? NULL : elf_begin(fd, how, NULL), .fd = fd};
    if (!file.elf)
        file_close(&file.fd);
    return file;
}

struct elf_file elf_file_map(const char *path)
{
    if (path[0] != '/')
        return (struct elf_file){.fd = -1};
    struct elf_file file = open_file(path, NULL, ELF_C_READ_MMAP);
    GElf_Ehdr header;
    file.is_mapped =
        file.elf && !elf_cntl(file.elf, ELF_C_FDREAD) && gelf_getehdr(file.elf, &header);
    if (!file.is_mapped)
        elf_file_close(&file);
    file_close(&file.fd);
    return file;
}

struct elf_file elf_file_read(const char *path, uint64_t inode)
{
    return open_file(path, &inode, ELF_C_READ);
}

void elf_file_close(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    file->elf = NULL;
    file_close(&file->fd);
}

bool elf_file_next_load(const struct elf_file *file, int *index, struct load *load)
{
    GElf_Phdr header;
    while (*index < PN_XNUM && gelf_getphdr(file->elf, (*index)++, &header)) {
        if (header.p_type != PT_LOAD)
            continue;
        *load = (struct load){header.p_vaddr, header.p_offset, header.p_filesz,
                              header.p_flags & PF_X, header.p_flags & PF_W};
        return true;
    }
    return false;
}

bool elf_file_has_interpreter(const struct elf_file *file)
{
    GElf_Phdr header;
    for (int i = 0; i < PN_XNUM && gelf_getphdr(file->elf, i, &header); i++)
        if (header.p_type == PT_INTERP)
            return true;
    return false;
}

Elf_Data *elf_file_section(Elf *elf, const char *wanted, uint64_t *address)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (name && strcmp(name, wanted) == 0) {
            *address = header.sh_addr;
            return elf_rawdata(section, NULL);
        }
    }
    return NULL;
}
