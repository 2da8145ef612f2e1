#include "exec/install/mapper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "exec/process/tracee.h"
#include "runtime/allocator/protocol.h"
#include "runtime/launcher/protocol.h"

/* An annex lies within a jump's reach of its module, and clear of the agent's detours. It goes
 * below the module, leaving room for the program's own mappings. For a program at a low address it
 * goes above the room that the agent keeps for its heap. */
#define NEAREST_BELOW 0x18000000
#define FURTHEST_BELOW 0x5c000000
#define NEAREST_ABOVE 0x48000000
#define FURTHEST_ABOVE 0x6f000000

void process_code_read(struct process_code *process, pid_t tid)
{
    process->tid = tid;
    maps_read(&process->maps, tid);
    layout_from_maps(&process->layout, &process->maps);
    for (size_t i = 0; i < process->layout.modules.count; i++) {
        const struct module *mapped = layout_in_load_order(&process->layout, i);
        struct code_module *code = mapped->start == HEAP_CODE ? NULL : modules_find(mapped->path);
        if (code)
            *LIST_APPEND(&process->modules) =
                (struct loaded_module){code, mapped->start - code->binary.first_address, mapped};
    }
}

void process_code_free(struct process_code *process)
{
    maps_free(&process->maps);
    layout_free(&process->layout);
    free(process->modules.items);
}

/* The first mapping that overlaps the range, or NULL. */
static const struct mapping *find_mapping(const struct mapper *mapper, uint64_t start, size_t size)
{
    LIST_EACH (mapping, &mapper->process->maps.mappings)
        if (mapping->start < start + size && start < mapping->end)
            return mapping;
    return NULL;
}

static bool has_mapped(const struct mapper *mapper, uint64_t start, uint64_t offset)
{
    const struct mapping *mapping = find_mapping(mapper, start, 1);
    return mapping && mapping_is_overlay(mapping) &&
           mapping->offset + start - mapping->start == offset;
}

/* A program that has dropped root's privileges may still take them back for this. */
static int64_t open_file(const struct mapper *mapper)
{
    const struct remote *remote = mapper->remote;
    struct proc_path path = proc_fd_path(mapper->launcher, LAUNCHER_CODE_FD);
    int64_t fd = remote_open_file(remote, path.text, O_RDWR);
    if (fd != -EACCES || geteuid())
        return fd;
    int64_t user = remote_call(remote, (struct remote_call){SYS_setfsuid, {0}});
    int64_t group = remote_call(remote, (struct remote_call){SYS_setfsgid, {getegid()}});
    fd = remote_open_file(remote, path.text, O_RDWR);
    remote_call(remote, (struct remote_call){SYS_setfsgid, {(uint64_t)group}});
    remote_call(remote, (struct remote_call){SYS_setfsuid, {(uint64_t)user}});
    return fd;
}

static bool has_file(struct mapper *mapper)
{
    if (mapper->fd < 0)
        mapper->fd = open_file(mapper);
    return mapper->fd >= 0;
}

bool mapper_share(struct mapper *mapper, uint64_t start, size_t size, int protection,
                  uint64_t offset)
{
    if (!size || has_mapped(mapper, start, offset))
        return true;
    if (!has_file(mapper) || !remote_map(mapper->remote, start, size, protection,
                                         MAP_SHARED | MAP_FIXED_NOREPLACE, mapper->fd, offset))
        return false;
    *LIST_APPEND(&mapper->process->maps.mappings) =
        (struct mapping){start, start + size, offset, protection, true, OVERLAY_MAPPING};
    return true;
}

static bool fits(const struct mapper *mapper, const struct overlay *overlay, uint64_t bias)
{
    uint64_t start = bias + overlay->annex_address;
    return !overlay->annex_size || !find_mapping(mapper, start, overlay->annex_size) ||
           has_mapped(mapper, start, overlay->offset + overlay->code_size);
}

/* The highest free place for an annex, or 0. */
static uint64_t find_room(const struct mapper *mapper, uint64_t module_start, size_t size)
{
    bool is_low = !(module_start >> 32);
    uint64_t end = is_low ? module_start + FURTHEST_ABOVE : module_start - NEAREST_BELOW;
    uint64_t lowest = is_low ? module_start + NEAREST_ABOVE : module_start - FURTHEST_BELOW;
    while (end >= lowest + size) {
        const struct mapping *other = find_mapping(mapper, end - size, size);
        if (!other)
            return end - size;
        end = other->start;
    }
    return 0;
}

/* An overlay's jumps fix how far its annex is from the code. In a process that has that place
 * taken, the module gets another overlay. */
static struct overlay *choose_overlay(const struct mapper *mapper,
                                      const struct loaded_module *loaded, const char **obstacle)
{
    struct instrumentation *instrumentation = mapper->instrumentation;
    struct code_module *code = loaded->code;
    HOLDING(&instrumentation->lock);
    if (!instrumentation_wants(instrumentation, code))
        return NULL;
    struct overlay *fitting = NULL;
    LIST_EACH (slot, &instrumentation->overlays) {
        if ((*slot)->module != code)
            continue;
        if (has_mapped(mapper, loaded->bias + code->code.address, (*slot)->offset))
            return *slot;
        if (!fitting && fits(mapper, *slot, loaded->bias))
            fitting = *slot;
    }
    if (fitting)
        return fitting;
    size_t size = overlay_annex_size(instrumentation, code);
    uint64_t room = size ? find_room(mapper, loaded->mapped->start, size) : 1;
    *obstacle = room ? "there is no memory to instrument it in" : "there is no room near its code";
    return room ? overlay_make(instrumentation, code, room - loaded->bias) : NULL;
}

struct changed_page {
    uint64_t address;
    uint8_t bytes[CODE_PAGE];
};

struct changed_pages {
    struct changed_page *items;
    size_t count, capacity;
};

static void changed_pages_free(struct changed_pages *pages)
{
    free(pages->items);
}

/* Lists the pages of code that differ from the file. Only those that are no longer the file's own
 * need be compared. */
static void find_changes(pid_t pid, uint64_t start, const struct segment *code,
                         struct changed_pages *changed)
{
    const uint64_t present = 1ULL << 63, swapped = 1ULL << 62, of_file = 1ULL << 61;
    size_t count = (code->size + CODE_PAGE - 1) / CODE_PAGE;
    AUTO_FREE uint64_t *pages = memory_zeroed(count, sizeof *pages);
    AUTO_CLOSE int fd = open(proc_path(pid, "pagemap").text, O_RDONLY | O_CLOEXEC);
    ssize_t got =
        pread(fd, pages, count * sizeof *pages, (off_t)(start / CODE_PAGE * sizeof *pages));
    for (size_t i = 0; got > 0 && i < count; i++) {
        if (!(pages[i] & (present | swapped)) || pages[i] & of_file)
            continue;
        size_t offset = i * CODE_PAGE;
        struct changed_page *page = LIST_APPEND(changed);
        page->address = start + offset;
        tracee_read(pid, page->address, page->bytes, CODE_PAGE);
        changed->count -=
            !memcmp(page->bytes, code->bytes + offset, LESSER(CODE_PAGE, code->size - offset));
    }
}

/* It is mapped privately, so the program cannot change it for others, and yet each page follows the
 * overlay until it is written. */
static bool map_code(const struct mapper *mapper, const struct overlay *overlay, uint64_t bias)
{
    return remote_map(mapper->remote, bias + overlay->module->code.address, overlay->code_size,
                      PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, mapper->fd, overlay->offset);
}

/* Returns the obstacle, or NULL. */
static const char *map_overlay(struct mapper *mapper, const struct loaded_module *loaded,
                               struct overlay *overlay)
{
    const struct probes *probes = mapper->probes;
    uint64_t start = loaded->bias + loaded->code->code.address;
    if (has_mapped(mapper, start, overlay->offset))
        return NULL;
    if (start < loaded->mapped->code_start || start + overlay->code_size > loaded->mapped->code_end)
        return "it is not loaded as its file says";
    overlay->suits_its_file = true;
    CLEANUP(changed_pages_free) struct changed_pages changed = {0};
    if (mapper->process->has_run)
        find_changes(mapper->process->tid, start, &loaded->code->code, &changed);
    if (changed.count && !mapper->process->keeps_changes)
        return "the program has changed its code";
    bool is_mapped =
        has_file(mapper) &&
        mapper_share(mapper, COUNTER_AREA,
                     probes->area && overlay->annex_size ? sizeof *probes->area : 0,
                     PROT_READ | PROT_WRITE, probes->offset) &&
        mapper_share(mapper, loaded->bias + overlay->annex_address, overlay->annex_size,
                     PROT_READ | PROT_EXEC, overlay->offset + overlay->code_size) &&
        map_code(mapper, overlay, loaded->bias);
    LIST_EACH (page, &changed)
        tracee_write(mapper->process->tid, page->address, page->bytes, CODE_PAGE);
    mapper->mapped++;
    return is_mapped ? NULL : "its process cannot map the instrumented code";
}

struct overlay *mapper_overlay(struct mapper *mapper, const struct loaded_module *loaded)
{
    const char *obstacle = NULL;
    struct overlay *overlay = choose_overlay(mapper, loaded, &obstacle);
    if (overlay)
        obstacle = map_overlay(mapper, loaded, overlay);
    if (obstacle)
        instrumentation_lacks(mapper->instrumentation, loaded->code->path, obstacle);
    return obstacle ? NULL : overlay;
}

struct overlay *mapper_repeat(struct mapper *mapper, const struct stat *file, uint64_t bias,
                              const struct table *annexes)
{
    HOLDING(&mapper->instrumentation->lock);
    LIST_EACH (slot, &mapper->instrumentation->overlays) {
        struct overlay *overlay = *slot;
        if (!overlay->suits_its_file || !module_is_file(overlay->module, file) || !has_file(mapper))
            continue;
        uint64_t annex = bias + overlay->annex_address;
        if (table_find(annexes, annex) == overlay ||
            remote_map(mapper->remote, annex, overlay->annex_size, PROT_READ | PROT_EXEC,
                       MAP_SHARED | MAP_FIXED_NOREPLACE, mapper->fd,
                       overlay->offset + overlay->code_size)) {
            mapper->mapped++;
            return map_code(mapper, overlay, bias) ? overlay : NULL;
        }
    }
    return NULL;
}

void mapper_close(struct mapper *mapper)
{
    if (mapper->fd >= 0)
        remote_call(mapper->remote, (struct remote_call){SYS_close, {(uint64_t)mapper->fd}});
}
