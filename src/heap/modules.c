#include "heap/modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "binary/runtime.h"
#include "binary/symbols.h"

/* Copying this much code takes about a second. */
#define COPIED_CODE (8 * MEGABYTE)
#define PAGE 4096

#define NAME_OF(name) #name,
static const char *const original_names[HEAP_ORIGINALS] = {HEAP_WRAPPED(NAME_OF)};

bool heap_open(struct heap_checker *checker, struct error *error)
{
    AUTO_FREE char *path = file_helper("symfuzz-allocator.so", error);
    *checker = (struct heap_checker){.path = path ? realpath(path, NULL) : NULL};
    if (!checker->path)
        return false;
    binary_open(&checker->allocator, checker->path);
    struct symbol symbol;
    for (struct symbol_walk walk = {.file = &checker->allocator.file};
         symbols_next(&walk, &symbol);)
        if (symbol.kind == SYMBOL_FUNCTION)
            table_put(&checker->exports, table_key(symbol.name), HEAP_CODE + symbol.address);
    return table_get(&checker->exports, table_key("heap_trap"), &checker->trap) ||
           FAIL(error, "%s is damaged.\nInstall symfuzz again.", checker->path);
}

void heap_close(struct heap_checker *checker)
{
    LIST_EACH (slot, &checker->modules) {
        struct heap_module *module = *slot;
        binary_close(&module->binary);
        checks_free(&module->checked);
        free(module->redirections.items);
        free(module->path);
        free(module);
    }
    free(checker->modules.items);
    free(checker->placements.items);
    table_free(&checker->breakpoints);
    table_free(&checker->obstacles);
    table_free(&checker->exports);
    binary_close(&checker->allocator);
    free(checker->path);
}

/* The address of the allocator's function of that name, or 0. */
static uint64_t stand_in(const struct heap_checker *checker, const char *prefix, const char *name)
{
    char whole[48];
    uint64_t address = 0;
    if (snprintf(whole, sizeof whole, "%s_%s", prefix, name) < (int)sizeof whole)
        table_get(&checker->exports, table_key(whole), &address);
    return address;
}

static bool is_allocation(const char *name)
{
    return strstr(name, "alloc") || strstr(name, "memalign") || !strcmp(name, "free");
}

struct landmarks {
    uint64_t malloc, library_malloc, library_start;
};

static struct landmarks find_landmarks(const struct binary *binary)
{
    struct landmarks found = {0};
    struct symbol symbol;
    struct symbol_walk walk = {.file = &binary->file, .with_unexported = !binary->has_interpreter};
    while (symbols_next(&walk, &symbol)) {
        uint64_t *landmark = !strcmp(symbol.name, "malloc")              ? &found.malloc
                             : !strcmp(symbol.name, "__libc_malloc")     ? &found.library_malloc
                             : !strcmp(symbol.name, "__libc_start_main") ? &found.library_start
                                                                         : NULL;
        if (landmark && symbol.kind == SYMBOL_FUNCTION)
            *landmark = symbol.address;
    }
    return found;
}

static void redirect_functions(const struct heap_checker *checker, struct heap_module *module,
                               uint64_t library_start)
{
    struct symbol symbol;
    struct symbol_walk walk = {.file = &module->binary.file, .with_unexported = true};
    while (symbols_next(&walk, &symbol)) {
        if (symbol.address < library_start)
            continue;
        uint64_t target = stand_in(checker, "checked", symbol.name);
        bool resolves = symbol.kind == SYMBOL_RESOLVER;
        if (target && (resolves || (symbol.kind == SYMBOL_FUNCTION && is_allocation(symbol.name))))
            *LIST_APPEND(&module->redirections) = (struct redirection){
                resolves ? REDIRECT_RESOLVER : REDIRECT_FUNCTION, symbol.address, target};
        for (size_t i = 0; symbol.kind == SYMBOL_FUNCTION && i < HEAP_ORIGINALS; i++)
            if (!strcmp(symbol.name, original_names[i]))
                module->originals[i] = symbol.address;
    }
}

static uint64_t resolved_by(const struct heap_module *module, uint64_t resolver)
{
    LIST_EACH (redirection, &module->redirections)
        if (redirection->kind == REDIRECT_RESOLVER && redirection->address == resolver)
            return redirection->target;
    return 0;
}

static void redirect_slots(const struct heap_checker *checker, struct heap_module *module)
{
    struct relocation relocation;
    struct symbol_walk walk = {.file = &module->binary.file};
    while (symbols_next_relocation(&walk, &relocation)) {
        bool imports = relocation.kind == RELOCATION_IMPORT && !is_allocation(relocation.name);
        uint64_t checked = relocation.kind == RELOCATION_RESOLVED
                               ? resolved_by(module, relocation.addend)
                           : imports ? stand_in(checker, "checked", relocation.name)
                                     : 0;
        uint64_t wrapped = imports ? stand_in(checker, "wrapped", relocation.name) : 0;
        if (checked || wrapped)
            *LIST_APPEND(&module->redirections) = (struct redirection){
                checked ? REDIRECT_SLOT : REDIRECT_WRAPPED, relocation.slot, checked | wrapped};
    }
}

/* The C library's own code reads words past the ends of strings, so it gets no copy. In a static
 * program it follows all the rest. */
static void copy_code(struct heap_checker *checker, struct heap_module *module, uint64_t end)
{
    size_t size = functions_size(&module->binary.functions, end);
    if (checker->code_size + size > COPIED_CODE) {
        log_fallback("unchecked-library", 0,
                     "there is too much code to check all of it, so in %s the heap checker sees "
                     "only calls to the C library.",
                     module->path);
        return;
    }
    checker->code_size += size;
    checks_make(&module->checked, &module->binary, end);
}

static struct heap_module *read_module(struct heap_checker *checker, const char *path)
{
    struct heap_module *module = memory_zeroed(1, sizeof *module);
    const char *name = file_base_name(path);
    module->path = text_copy(path);
    binary_open(&module->binary, path);
    module->is_loader = text_starts_with(name, "ld-linux") || text_starts_with(name, "ld-2.");
    if (module->is_loader || module->binary.is_32_bit)
        return module;
    struct landmarks found = find_landmarks(&module->binary);
    bool is_runtime = runtime_is_module(name);
    module->has_c_library =
        found.library_start && found.malloc && found.malloc == found.library_malloc;
    module->has_own_allocator = found.malloc && !module->has_c_library;
    checker->has_static |= module->has_c_library && !is_runtime;
    if (module->has_c_library)
        redirect_functions(checker, module, is_runtime ? 0 : found.library_start);
    redirect_slots(checker, module);
    if (checker->skips_interpreter && runtime_is_interpreter(name))
        log_fallback("unchecked-interpreter", 0,
                     "in the interpreter %s, only calls to the C library are checked.", path);
    else if (!is_runtime && !module->has_own_allocator)
        copy_code(checker, module, module->has_c_library ? found.library_start : UINT64_MAX);
    return module;
}

const struct heap_module *heap_module(struct heap_checker *checker, const char *path)
{
    HOLDING(&checker->lock);
    LIST_EACH (module, &checker->modules)
        if (!strcmp((*module)->path, path))
            return *module;
    return *LIST_APPEND(&checker->modules) = read_module(checker, path);
}

static uint64_t size_of(const struct placement *placement)
{
    return (placement->module->checked.copy.code.size + PAGE - 1) / PAGE * PAGE;
}

struct placement heap_place(struct heap_checker *checker, const struct heap_module *module,
                            uint64_t bias)
{
    HOLDING(&checker->lock);
    uint64_t base = bias + module->binary.first_address;
    uint64_t lowest = copy_lowest_place(base);
    struct placement placement = {module, bias, lowest};
    for (bool moved = true; moved;) {
        moved = false;
        LIST_EACH (other, &checker->placements) {
            if (other->module == module && other->bias == bias)
                return *other;
            if (other->start < placement.start + size_of(&placement) &&
                placement.start < other->start + size_of(other)) {
                placement.start = other->start + size_of(other);
                moved = true;
            }
        }
    }
    if (placement.start + size_of(&placement) > lowest + COPY_PLACEMENT_RANGE)
        return (struct placement){module, bias, 0};
    return *LIST_APPEND(&checker->placements) = placement;
}

struct placement heap_placement_at(struct heap_checker *checker, uint64_t address)
{
    HOLDING(&checker->lock);
    LIST_EACH (placement, &checker->placements)
        if (address - placement->start < size_of(placement))
            return *placement;
    return (struct placement){0};
}
