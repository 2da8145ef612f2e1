#include "exec/install/heap_loader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/log.h"
#include "base/text.h"
#include "exec/process/tracee.h"

#define OWN_ALLOCATOR "it has an allocator of its own"

/* `obstacle` is a literal, or NULL. Returns whether it is NULL. */
static bool note(struct heap_checker *checker, const struct process_code *process,
                 const char *obstacle)
{
    AUTO_FREE char *executable = tracee_executable(process->tid);
    heap_note_obstacle(checker, executable, obstacle);
    return !obstacle;
}

static const char *find_obstacle(struct heap_checker *checker, const struct process_code *process)
{
    struct code_module *program = process->modules.items->code;
    if (!program->binary.file.elf)
        return "its file cannot be read";
    if (program->binary.is_32_bit)
        return "it is a 32-bit program";
    LIST_EACH (loaded, &process->modules)
        if (loaded->code->loader_hook && !text_starts_with(loaded->code->name, "ld-musl"))
            return NULL;
    if (program->binary.has_interpreter)
        return "its C library is not glibc";
    const struct heap_module *facts = heap_module(checker, program);
    return facts->has_c_library       ? NULL
           : facts->has_own_allocator ? OWN_ALLOCATOR
                                      : "it is static, and has no symbol for malloc: it is "
                                        "stripped, or has an allocator of its own";
}

bool heap_admit(struct heap_checker *checker, const struct process_code *process)
{
    return note(checker, process, find_obstacle(checker, process));
}

static const struct loaded_module *find_c_library(struct heap_checker *checker,
                                                  const struct process_code *process)
{
    LIST_EACH (loaded, &process->modules)
        if (heap_module(checker, loaded->code)->has_c_library)
            return loaded;
    return NULL;
}

static bool map_allocator(struct heap_checker *checker, const struct remote *remote,
                          const struct loaded_module *library, struct heap_setup setup)
{
    const int writable = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_FIXED_NOREPLACE;
    const uint64_t *originals = heap_module(checker, library->code)->originals;
    for (size_t i = 0; i < HEAP_ORIGINALS; i++)
        setup.originals[i] = originals[i] ? library->bias + originals[i] : 0;
    if (!remote_map(remote, HEAP_STATE, BOUNDS_STATE + sizeof(struct bounds_state) - HEAP_STATE,
                    writable, flags, -1, 0) ||
        !tracee_write(remote->tid, HEAP_STATE, &setup, sizeof setup) ||
        remote_call(remote,
                    (struct remote_call){SYS_madvise, {HEAP_LOCK, CODE_PAGE, MADV_WIPEONFORK}}))
        return false;
    for (uint64_t power = HEAP_LEAST_POWER; power <= HEAP_PIECE_POWER; power++)
        if (!remote_map(remote, heap_region(power), 1 << HEAP_PIECE_POWER, writable, flags, -1, 0))
            return false;
    int64_t fd = remote_open_file(remote, checker->path, O_RDONLY);
    bool is_mapped = fd >= 0 && remote_map(remote, HEAP_CODE, checker->size, PROT_READ | PROT_EXEC,
                                           flags, fd, 0);
    remote_call(remote, (struct remote_call){SYS_close, {(uint64_t)fd}});
    return is_mapped;
}

enum heap_load heap_load(struct heap_checker *checker, const struct process_code *process,
                         const struct remote *remote, const struct heap_setup *setup)
{
    if (layout_find_code(&process->layout, HEAP_CODE))
        return HEAP_LOADED_BEFORE;
    const struct loaded_module *library = find_c_library(checker, process);
    if (!library)
        return HEAP_TOO_EARLY;
    const char *obstacle = NULL;
    LIST_EACH (loaded, &process->modules)
        if (heap_module(checker, loaded->code)->has_own_allocator)
            obstacle = OWN_ALLOCATOR;
    if (!obstacle && !map_allocator(checker, remote, library, *setup))
        obstacle = "there is no room for the checker in its memory";
    return note(checker, process, obstacle) ? HEAP_LOADED : HEAP_REFUSED;
}

/* A slot that is bound later gets what the symbol or the resolver gives. */
static void redirect(pid_t tid, const struct redirection *redirection,
                     const struct loaded_module *loaded, const struct module *library)
{
    uint64_t address = loaded->bias + redirection->address, value = redirection->target, now = 0;
    if (redirection->kind == REDIRECT_SYMBOL) {
        tracee_write(tid, address, &(uint64_t){value - loaded->bias}, sizeof value);
    } else if (redirection->kind != REDIRECT_SLOT) {
        /* movabs $TARGET, %rax; and then ret, or jmp *%rax */
        uint8_t code[] = {0x48, 0xb8, [10] = redirection->kind == REDIRECT_RESOLVER ? 0xc3 : 0xff,
                          0xe0};
        memcpy(code + 2, &value, sizeof value);
        tracee_write(tid, address, code, sizeof code);
    } else if (tracee_read(tid, address, &now, sizeof now) && now >= library->start &&
               now < library->end) {
        tracee_write(tid, address, &value, sizeof value);
    }
}

void heap_redirect(struct heap_checker *checker, const struct process_code *process)
{
    const struct loaded_module *library = find_c_library(checker, process);
    LIST_EACH (loaded, &process->modules) {
        const struct heap_module *facts = heap_module(checker, loaded->code);
        LIST_EACH (redirection, &facts->redirections)
            redirect(process->tid, redirection, loaded, library->mapped);
    }
}

void heap_share_atlas(struct heap_checker *checker, struct mapper *mapper)
{
    const struct bounds_checker *bounds = &checker->bounds;
    if (bounds->atlas &&
        !mapper_share(mapper, BOUNDS_ATLAS, 1 << BOUNDS_ATLAS_BITS, PROT_READ, bounds->offset))
        log_fallback("unchecked-code", 1,
                     "a process cannot map the bounds of its variables, so its checks may end "
                     "early. Add --without bounds-check.");
}

void heap_describe_modules(struct heap_checker *checker, pid_t tid,
                           const struct placements *placements)
{
    struct bounds_checker *bounds = &checker->bounds;
    if (!bounds->atlas || !tracee_read(tid, BOUNDS_ATLAS, &(uint8_t){0}, 1))
        return;
    AUTO_FREE struct bounds_state *state = memory_zeroed(1, sizeof *state);
    state->examine = checker->examine;
    LIST_EACH (placement, placements) {
        const struct code_module *code = placement->overlay->module;
        uint64_t record = bounds_record(bounds, code);
        state->has_locals |= bounds_has_debug_information(bounds, code);
        if (record && state->module_count == BOUNDS_MODULES)
            log_fallback("unchecked-variables", 1,
                         "the program loads too many libraries to check the variables of all.");
        else if (record)
            state->modules[state->module_count++] =
                placement->bias / CODE_PAGE << BOUNDS_ATLAS_BITS | record;
    }
    qsort(state->modules, state->module_count, sizeof *state->modules, ascending);
    tracee_write(tid, BOUNDS_STATE, state, sizeof *state);
}
