#include "heap/install.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/log.h"
#include "heap/x86_64.h"
#include "process/maps.h"
#include "process/tracee.h"

enum {
    STATE_SIZE = 2 * 4096, /* the allocator's path is handed over in the second page */
    AT_LOADER = 256        /* added to the byte beneath a breakpoint */
};

struct loaded {
    const struct heap_module *module;
    uint64_t bias, start, end;
};

struct installer {
    struct heap_checker *checker;
    pid_t tid;
    LIST(struct loaded) modules;
    bool has_allocator;
    cpu_registers at_call; /* see cpu_call */
};

#define AUTO_INSTALLER CLEANUP(installer_free) struct installer

static void installer_free(struct installer *installer)
{
    free(installer->modules.items);
}

static void list_modules(struct installer *installer)
{
    AUTO_MAPS maps = {0};
    CLEANUP(layout_free) struct layout layout = {0};
    maps_read(&maps, installer->tid);
    layout_from_maps(&layout, &maps);
    /* If there is too much code, the last to be loaded goes without. The program comes first. */
    for (size_t i = 0; i < layout.modules.count; i++) {
        const struct module *mapped = layout_in_load_order(&layout, i);
        if (mapped->start == HEAP_CODE || mapped->path[0] != '/')
            continue;
        const struct heap_module *module = heap_module(installer->checker, mapped->path);
        *LIST_APPEND(&installer->modules) = (struct loaded){
            module, mapped->start - module->binary.first_address, mapped->start, mapped->end};
    }
    installer->has_allocator = layout_find_code(&layout, HEAP_CODE);
}

/* `obstacle` is a literal, or NULL. */
static void note_obstacle(const struct installer *installer, const char *obstacle)
{
    AUTO_FREE char *executable = tracee_executable(installer->tid);
    HOLDING(&installer->checker->lock);
    table_keep(&installer->checker->obstacles, table_key(executable), obstacle);
}

const char *heap_obstacle(struct heap_checker *checker, const char *executable)
{
    HOLDING(&checker->lock);
    return table_find(&checker->obstacles, table_key(executable));
}

static const char *set_breakpoint(const struct installer *installer, uint64_t address,
                                  unsigned mark)
{
    uint8_t beneath;
    if (!tracee_read(installer->tid, address, &beneath, 1) ||
        !tracee_write(installer->tid, address, &(uint8_t){X86_BREAKPOINT}, 1))
        return "its code cannot be changed";
    HOLDING(&installer->checker->lock);
    table_put(&installer->checker->breakpoints, address, beneath + mark);
    return NULL;
}

/* Returns the obstacle, or NULL. */
static const char *await_start(const struct installer *installer)
{
    const struct loaded *program = installer->modules.items;
    if (!program || !program->module->binary.file.elf)
        return "its file cannot be read";
    const struct binary *binary = &program->module->binary;
    if (binary->is_32_bit)
        return "it is a 32-bit program";
    LIST_EACH (loaded, &installer->modules) {
        uint64_t hook = loaded->module->is_loader
                            ? binary_export(&loaded->module->binary, "_dl_debug_state")
                            : 0;
        if (hook)
            return set_breakpoint(installer, loaded->bias + hook, AT_LOADER);
    }
    if (binary->has_interpreter)
        return "its C library is not glibc";
    if (program->module->has_c_library)
        return set_breakpoint(installer, program->bias + binary->entry, 0);
    return program->module->has_own_allocator ? "it has an allocator of its own"
                                              : "it is static, and has no symbol for malloc: it is "
                                                "stripped, or has an allocator of "
                                                "its own";
}

void heap_prepare(struct heap_checker *checker, pid_t pid)
{
    AUTO_INSTALLER installer = {.checker = checker, .tid = pid};
    list_modules(&installer);
    note_obstacle(&installer, await_start(&installer));
}

static bool map(const struct installer *installer, uint64_t start, uint64_t size,
                unsigned protection, int64_t fd)
{
    uint64_t flags = MAP_PRIVATE | MAP_FIXED_NOREPLACE | (fd < 0 ? MAP_ANONYMOUS : 0);
    struct remote_call call = {SYS_mmap, {start, size, protection, flags, (uint64_t)fd}};
    return cpu_call(installer->tid, &installer->at_call, call) == (int64_t)start;
}

static bool load_allocator(const struct installer *installer, const struct loaded *library,
                           uint64_t watched)
{
    const struct heap_checker *checker = installer->checker;
    struct heap_setup setup = {.watched = watched};
    for (size_t i = 0; i < HEAP_ORIGINALS; i++)
        if (library->module->originals[i])
            setup.originals[i] = library->bias + library->module->originals[i];
    uint64_t path = HEAP_STATE + STATE_SIZE / 2;
    if (!map(installer, HEAP_STATE, STATE_SIZE, PROT_READ | PROT_WRITE, -1) ||
        !tracee_write(installer->tid, HEAP_STATE, &setup, sizeof setup) ||
        !tracee_write(installer->tid, path, checker->path, strlen(checker->path)))
        return false;
    for (uint64_t power = HEAP_LEAST_POWER; power <= HEAP_PIECE_POWER; power++)
        if (!map(installer, heap_region(power), 1 << HEAP_PIECE_POWER, PROT_READ | PROT_WRITE, -1))
            return false;
    size_t size;
    elf_rawfile(checker->allocator.file.elf, &size);
    int64_t fd = cpu_call(installer->tid, &installer->at_call,
                          (struct remote_call){SYS_open, {path, O_RDONLY}});
    bool mapped = fd >= 0 && map(installer, HEAP_CODE, size, PROT_READ | PROT_EXEC, fd);
    cpu_call(installer->tid, &installer->at_call, (struct remote_call){SYS_close, {(uint64_t)fd}});
    return mapped;
}

static bool holds(const struct loaded *loaded, uint64_t address)
{
    return address >= loaded->start && address < loaded->end;
}

/* Slots are filled in later for a static program, and for a library that is loaded later. They then
 * get what the resolvers return. */
static void redirect(const struct installer *installer, const struct loaded *loaded,
                     const struct loaded *library)
{
    LIST_EACH (redirection, &loaded->module->redirections) {
        uint64_t address = loaded->bias + redirection->address, now = 0;
        if (redirection->kind == REDIRECT_FUNCTION || redirection->kind == REDIRECT_RESOLVER) {
            uint8_t code[X86_DETOUR_SIZE];
            x86_detour(code, redirection->target, redirection->kind == REDIRECT_RESOLVER);
            tracee_write(installer->tid, address, code, sizeof code);
        } else if (tracee_read(installer->tid, address, &now, sizeof now) &&
                   (holds(library, now) ||
                    (redirection->kind == REDIRECT_WRAPPED && holds(loaded, now)))) {
            tracee_write(installer->tid, address, &redirection->target, sizeof now);
        }
    }
}

static struct segment planted_code(const struct heap_module *module)
{
    return copy_planted_code(&module->checked.copy, &module->binary);
}

static bool is_as_in_file(const struct installer *installer, const struct loaded *loaded,
                          struct segment code, struct buffer *now)
{
    buffer_resize(now, code.size);
    return code.size &&
           tracee_read(installer->tid, loaded->bias + code.address, now->data, code.size) ==
               code.size &&
           !memcmp(now->data, code.bytes, code.size);
}

static bool awaits_copy(const struct installer *installer, const struct loaded *loaded)
{
    AUTO_BUFFER now = {0};
    struct segment code = planted_code(loaded->module);
    code.size = LESSER(code.size, COPY_JUMP_SIZE);
    return is_as_in_file(installer, loaded, code, &now);
}

static bool load_copy(const struct installer *installer, struct placement placement)
{
    AUTO_BUFFER code = {0};
    copy_place(&placement.module->checked.copy, placement.start, placement.bias, &code);
    /* A library that is loaded again finds its copy still there. */
    uint8_t first;
    return placement.start &&
           (map(installer, placement.start, code.size, PROT_READ | PROT_EXEC, -1) ||
            (tracee_read(installer->tid, placement.start, &first, 1) && first == *code.data)) &&
           tracee_write(installer->tid, placement.start, code.data, code.size);
}

static void check_module(const struct installer *installer, const struct loaded *loaded)
{
    struct segment code = planted_code(loaded->module);
    struct placement placement = heap_place(installer->checker, loaded->module, loaded->bias);
    AUTO_BUFFER now = {0};
    if (!load_copy(installer, placement) || !is_as_in_file(installer, loaded, code, &now)) {
        log_fallback("unchecked-library", 0,
                     "the code of %s cannot be copied, so there the heap checker sees only calls "
                     "to the C library.",
                     loaded->module->path);
        return;
    }
    copy_plant(&loaded->module->checked.copy, code, placement.start, loaded->bias, now.data);
    tracee_write(installer->tid, loaded->bias + code.address, now.data, now.size);
}

/* Returns the obstacle, or NULL. */
static const char *start_checking(const struct installer *installer, const struct loaded *library,
                                  uint64_t watched)
{
    LIST_EACH (loaded, &installer->modules)
        if (loaded->module->has_own_allocator)
            return "it has an allocator of its own";
    if (!load_allocator(installer, library, watched))
        return "there is no room for the checker in its memory";
    return NULL;
}

static const struct loaded *find_c_library(struct installer *installer)
{
    LIST_EACH (loaded, &installer->modules) {
        if (!loaded->module->has_c_library)
            continue;
        LIST_EACH (segment, &loaded->module->binary.segments) {
            size_t at = x86_find_system_call(segment->bytes, segment->is_code ? segment->size : 0);
            if (segment->is_code && at < segment->size)
                installer->at_call.rip = loaded->bias + segment->address + at;
        }
        return loaded;
    }
    return NULL;
}

/* Returns false if the process is never to be checked. */
static bool install(struct installer *installer, uint64_t watched)
{
    const struct loaded *library = find_c_library(installer);
    bool is_first = !installer->has_allocator;
    if (!library)
        return true;
    if (is_first) {
        const char *obstacle = start_checking(installer, library, watched);
        note_obstacle(installer, obstacle);
        if (obstacle)
            return false;
    }
    LIST_EACH (loaded, &installer->modules)
        if (awaits_copy(installer, loaded))
            check_module(installer, loaded);
    LIST_EACH (loaded, &installer->modules)
        if (is_first)
            redirect(installer, loaded, library);
    return true;
}

enum heap_service heap_serve(struct heap_checker *checker, pid_t tid, uint64_t watched,
                             bool may_change)
{
    cpu_registers registers;
    uint64_t beneath;
    if (!cpu_get(tid, &registers))
        return HEAP_NOT_OURS;
    uint64_t breakpoint = --registers.rip;
    {
        HOLDING(&checker->lock);
        if (!table_get(&checker->breakpoints, breakpoint, &beneath))
            return HEAP_NOT_OURS;
    }
    AUTO_INSTALLER installer = {.checker = checker, .tid = tid, .at_call = registers};
    list_modules(&installer);
    uint8_t byte = (uint8_t)beneath;
    if (beneath < AT_LOADER)
        tracee_write(tid, breakpoint, &byte, 1);
    else /* the loader's function is empty */
        registers.rsp += tracee_read(tid, registers.rsp, &registers.rip, sizeof registers.rip);
    if (may_change && !install(&installer, watched))
        tracee_write(tid, breakpoint, &byte, 1);
    LIST_EACH (loaded, &installer.modules)
        if (!may_change && awaits_copy(&installer, loaded))
            return HEAP_NEEDS_CHANGE;
    cpu_set(tid, &registers);
    return HEAP_SERVED;
}
