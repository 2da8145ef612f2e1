/* Opens an ELF file, which is untrusted. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file {
    Elf *elf; /* NULL if it cannot be read. It then seems empty. */
    int fd;   /* open for as long as a file that is not mapped */
    bool is_mapped;
};

/* A part of the file that the loader maps. */
struct load {
    uint64_t address, offset, size;
    bool is_executable, is_writable;
};

struct elf_file elf_file_map(const char *path);
/* Reads as needed, and so is safe from a program that cuts the file short. The file must still be
 * that inode. */
struct elf_file elf_file_read(const char *path, uint64_t inode);
void elf_file_close(struct elf_file *file);

/* `index` starts at 0. */
bool elf_file_next_load(const struct elf_file *file, int *index, struct load *load);
bool elf_file_has_interpreter(const struct elf_file *file);
/* The content and the address of the section of that name, or NULL. */
Elf_Data *elf_file_section(Elf *elf, const char *wanted, uint64_t *address);
