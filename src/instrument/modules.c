#include "instrument/modules.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/table.h"
#include "binary/go.h"

/* The files are the same for every campaign of a process, so there is one registry. */
static struct {
    pthread_mutex_t lock;
    size_t holders;
    struct table by_path;
} registry;

static bool has_text_relocations(const struct binary *binary)
{
    uint64_t address;
    Elf_Data *data = elf_file_section(binary->file.elf, ".dynamic", &address);
    GElf_Dyn item;
    for (int i = 0; gelf_getdyn(data, i, &item); i++)
        if (item.d_tag == DT_TEXTREL || (item.d_tag == DT_FLAGS && item.d_un.d_val & DF_TEXTREL))
            return true;
    return false;
}

/* A file that was optimized after linking has two code segments, and runs mostly in the newer. */
static struct segment main_code(const struct binary *binary)
{
    const struct functions *functions = &binary->functions;
    struct segment best = {0};
    size_t most = 0;
    LIST_EACH (segment, &binary->segments) {
        size_t size = functions_size(functions, segment->address + segment->size) -
                      functions_size(functions, segment->address);
        if (segment->is_code && size > most) {
            best = *segment;
            most = size;
        }
    }
    return best;
}

/* Leaves out functions that overlap, and linkage tables, each of which the unwind tables list as
 * one function. */
static void keep_functions(struct binary *binary, struct segment code)
{
    static const char *const tables[] = {".plt", ".plt.got", ".plt.sec"};
    uint64_t starts[COUNT_OF(tables)], end = code.address, limit = code.address + code.size;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!elf_file_section(binary->file.elf, tables[i], &starts[i]))
            starts[i] = UINT64_MAX;
    const struct extent *past = binary->functions.extents.items + binary->functions.extents.count;
    size_t kept = 0;
    LIST_EACH (function, &binary->functions.extents) {
        uint64_t next = function + 1 < past ? LESSER(function[1].start, limit) : limit;
        bool is_kept = function->size && function->start >= end && function->start < next &&
                       function->size <= next - function->start;
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            is_kept &= function->start != starts[i];
        end = GREATER(end, function->start + function->size);
        if (is_kept)
            binary->functions.extents.items[kept++] = *function;
    }
    binary->functions.extents.count = kept;
}

/* The whole pages that hold the functions, as the loader maps them. */
static struct segment pages_of(const struct binary *binary, struct segment code)
{
    size_t file_size;
    const uint8_t *file = (const uint8_t *)elf_rawfile(binary->file.elf, &file_size);
    const struct extent *first = binary->functions.extents.items;
    const struct extent *last = first + binary->functions.extents.count - 1;
    uint64_t start = first->start / CODE_PAGE * CODE_PAGE;
    uint64_t end = (last->start + last->size + CODE_PAGE - 1) / CODE_PAGE * CODE_PAGE;
    uint64_t offset = (uint64_t)(code.bytes - file) + start - code.address;
    if (offset % CODE_PAGE || offset > file_size)
        return (struct segment){0};
    return (struct segment){start, LESSER(end - start, file_size - offset), file + offset, true};
}

static bool lacks_unwind_tables(const struct binary *binary)
{
    uint64_t address;
    const Elf_Data *text = elf_file_section(binary->file.elf, ".text", &address);
    return text && text->d_size > 2 * functions_size(&binary->functions, UINT64_MAX) + CODE_PAGE;
}

static struct extent go_extent(const struct binary *binary)
{
    struct go_table table = go_find_table(binary);
    struct go_function first, last;
    if (!go_function_at(&table, 0, &first) || !go_function_at(&table, table.count - 1, &last))
        return (struct extent){0};
    return (struct extent){first.extent.start,
                           last.extent.start + last.extent.size - first.extent.start};
}

void module_open(struct code_module *module, const char *path)
{
    *module = (struct code_module){.path = text_copy(path)};
    module->name = file_base_name(module->path);
    struct binary *binary = &module->binary;
    binary_open(binary, path);
    go_add_functions(binary);
    module->go = go_extent(binary);
    if (text_starts_with(module->name, "ld-"))
        module->loader_hook = binary_export(binary, "_dl_debug_state");
    struct segment code = main_code(binary);
    keep_functions(binary, code);
    if (has_text_relocations(binary))
        module->obstacle = "the loader changes its code";
    else if (binary->functions.extents.count)
        module->code = pages_of(binary, code);
    if (!module->obstacle && !module->go.size && lacks_unwind_tables(binary))
        module->obstacle = "most of its code has no unwind tables";
    if (!module->code.size)
        binary->functions.extents.count = 0;
    module->key = (uint32_t)(table_key(module->name) + module->code.size * 0x9e3779b1) % (1 << 24);
    module->functions = memory_zeroed(binary->functions.extents.count + 1, sizeof(struct function));
    module->entries = memory_zeroed(module->code.size + 1, sizeof(bool));
}

void module_close(struct code_module *module)
{
    for (size_t i = 0; i < module->binary.functions.extents.count; i++) {
        free(module->functions[i].blocks.items);
        free(module->functions[i].ties.items);
    }
    free(module->functions);
    free(module->entries);
    binary_close(&module->binary);
    free(module->path);
}

size_t module_function_at(const struct code_module *module, uint64_t address)
{
    const struct functions *functions = &module->binary.functions;
    const struct extent *function = functions_find(functions, address);
    return function ? (size_t)(function - functions->extents.items) : SIZE_MAX;
}

bool module_is_file(const struct code_module *module, const struct stat *file)
{
    return file->st_ino == module->status.st_ino && file->st_dev == module->status.st_dev &&
           !memcmp(&file->st_mtim, &module->status.st_mtim, sizeof file->st_mtim);
}

void modules_hold(void)
{
    HOLDING(&registry.lock);
    registry.holders++;
}

static void release(void *module)
{
    module_close(module);
    free(module);
}

void modules_release(void)
{
    HOLDING(&registry.lock);
    if (--registry.holders)
        return;
    table_release(&registry.by_path, release);
    registry.by_path = (struct table){0};
}

struct code_module *modules_find(const char *path)
{
    struct stat status;
    if (path[0] != '/' || stat(path, &status))
        return NULL;
    HOLDING(&registry.lock);
    struct code_module *module = table_find(&registry.by_path, table_key(path));
    if (!module) {
        module_open(module = memory_zeroed(1, sizeof *module), path);
        module->status = status;
        table_keep(&registry.by_path, table_key(path), module);
    }
    if (module_is_file(module, &status))
        return module;
    log_fallback("changed-module", 1,
                 "%s has changed since it was first loaded, and now runs "
                 "without coverage or checks.",
                 path);
    return NULL;
}
