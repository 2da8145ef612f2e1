#include "binary/functions.h"

#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

#include "binary/elf_file.h"

static int by_start(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void functions_read(struct functions *functions, Elf *elf)
{
    uint64_t address;
    Elf_Data *data = elf_file_section(elf, ".eh_frame", &address);
    const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
    if (!data || !data->d_buf || !ident)
        return;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0;
         at = next) {
        /* Assemblers give the start relative to this field, in 32 bits, and then the size. */
        struct {
            int32_t start;
            uint32_t size;
        } fields;
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof fields)
            continue;
        memcpy(&fields, entry.fde.start, sizeof fields);
        uint64_t here = address + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        *LIST_APPEND(&functions->extents) =
            (struct extent){here + (uint64_t)(int64_t)fields.start, fields.size};
    }
    functions_sort(functions);
}

void functions_sort(struct functions *functions)
{
    if (functions->extents.count)
        qsort(functions->extents.items, functions->extents.count, sizeof(struct extent), by_start);
}

static int against_extent(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct extent *extent = item;
    return address < extent->start ? -1 : address - extent->start >= extent->size;
}

const struct extent *functions_find(const struct functions *functions, uint64_t address)
{
    if (!functions->extents.count)
        return NULL;
    return bsearch(&address, functions->extents.items, functions->extents.count,
                   sizeof(struct extent), against_extent);
}

size_t functions_size(const struct functions *functions, uint64_t end)
{
    size_t size = 0;
    LIST_EACH (function, &functions->extents)
        size += function->start < end ? function->size : 0;
    return size;
}
