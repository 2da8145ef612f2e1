#include "exec/snapshot/agent_setup.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "exec/process/maps.h"
#include "exec/process/tracee.h"
#include "exec/snapshot/x86_64_patch.h"
#include "runtime/agent/counter_area.h"

/* ASan's allocator reserves far more than this for each size, and maps pieces as runs need them. */
#define LEAST_RESERVATION (1ULL << 30)
/* How far the stack's shadow is put back below what is mapped of the stack. */
#define STACK_GROWTH (8 * MEGABYTE)

bool agent_setup_knows_shadow(pid_t pid)
{
    AUTO_MAPS maps = {0};
    maps_read(&maps, pid);
    LIST_EACH (mapping, &maps.mappings)
        if (mapping->start == SHADOW_START)
            return true;
    return false;
}

static void add_mapping(struct agent_setup *setup, const struct mapping *mapping)
{
    setup->mappings[setup->mapping_count++] =
        (struct agent_mapping){.start = mapping->start,
                               .end = mapping->end,
                               /* What is shared is the counters', and is not to be put back. */
                               .protection = mapping->shared ? PROT_READ : mapping->protection,
                               .from_file = mapping->name[0] == '/',
                               .is_stack = !strcmp(mapping->name, "[stack]")};
}

/* Of the terabytes of shadow, only that of the memory which is mapped can have been written. */
static void add_shadows(struct agent_setup *setup, const struct maps *maps)
{
    LIST_EACH (mapping, &maps->mappings) {
        if (!(mapping->protection & PROT_WRITE) || mapping->shared || is_shadow(mapping->start))
            continue;
        uint64_t lowest = mapping->start - (strcmp(mapping->name, "[stack]") ? 0 : STACK_GROWTH);
        uint64_t start = shadow_of(lowest) / AGENT_PAGE * AGENT_PAGE;
        uint64_t end = (shadow_of(mapping->end) + AGENT_PAGE - 1) / AGENT_PAGE * AGENT_PAGE;
        struct agent_mapping *last = &setup->mappings[setup->mapping_count];
        if (setup->mapping_count && start <= last[-1].end)
            last[-1].end = end;
        else
            add_mapping(setup, &(struct mapping){start, end, .protection = PROT_READ | PROT_WRITE,
                                                 .name = ""});
    }
}

static bool list_mappings(struct agent_setup *setup, pid_t pid)
{
    AUTO_MAPS maps = {0};
    if (!maps_read(&maps, pid) || maps.mappings.count << setup->has_shadow > AGENT_MAPPINGS)
        return false;
    if (setup->has_shadow)
        add_shadows(setup, &maps);
    LIST_EACH (mapping, &maps.mappings) {
        setup->has_counters |= mapping->start == COUNTER_AREA && mapping_is_overlay(mapping);
        bool is_reserved =
            !mapping->protection && mapping->end - mapping->start >= LEAST_RESERVATION;
        if ((mapping->end <= AGENT_CODE || mapping->start >= AGENT_LIMIT) &&
            !(setup->has_shadow && (is_shadow(mapping->start) || is_reserved)))
            add_mapping(setup, mapping);
    }
    return true;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

/* Returns the file's index in the setup, -1 if it is the kernel's to keep, or AGENT_FILES. */
static int adopt_file(struct agent_setup *setup, pid_t pid, const struct open_file *file)
{
    for (uint32_t i = 0; i < setup->file_count; i++)
        if (same_file(&setup->files[i].status, &file->status))
            return (int)i;
    char path[AGENT_PATH + AGENT_NAME] = "";
    size_t length = strlen(setup->folder);
    bool inside = readlink(proc_fd_path(pid, file->fd).text, path, sizeof path - 1) > 0 &&
                  text_starts_with(path, setup->folder) && path[length] == '/';
    bool is_null = S_ISCHR(file->status.st_mode) && file->status.st_rdev == makedev(1, 3);
    bool is_output = S_ISREG(file->status.st_mode) && file->flags & O_ACCMODE &&
                     (inside || !file->status.st_nlink);
    if (!is_null && !is_output && !file->is_of_pipeline)
        return -1;
    if (setup->file_count == AGENT_FILES)
        return AGENT_FILES;
    struct agent_file *adopted = &setup->files[setup->file_count];
    adopted->status = file->status;
    adopted->carries_input = file->is_of_pipeline && file->fd == STDIN_FILENO;
    if (inside && file->status.st_nlink)
        snprintf(adopted->name, AGENT_NAME, "%.*s", AGENT_NAME - 1, path + length + 1);
    return (int)setup->file_count++;
}

static bool are_duplicates(pid_t pid, const struct open_file *a, const struct open_file *b)
{
    /* Containers often forbid kcmp. Then what looks the same is taken to be the same. */
    return same_file(&a->status, &b->status) && a->offset == b->offset &&
           !((a->flags ^ b->flags) & ~O_CLOEXEC) &&
           syscall(SYS_kcmp, pid, pid, KCMP_FILE, a->fd, b->fd) <= 0;
}

static bool list_descriptors(struct agent_setup *setup, pid_t pid, const struct fork_server *server)
{
    LIST_EACH (file, &server->files) {
        int index = adopt_file(setup, pid, file);
        if (file->fd >= AGENT_DESCRIPTORS || index == AGENT_FILES)
            return false;
        mode_t mode = file->status.st_mode;
        struct agent_descriptor *descriptor = &setup->descriptors[file->fd];
        *descriptor =
            (struct agent_descriptor){.open = true,
                                      .close_on_exec = file->flags & O_CLOEXEC,
                                      .is_channel = !(S_ISREG(mode) && file->status.st_size) &&
                                                    !S_ISDIR(mode) && !S_ISCHR(mode),
                                      .same_as = file->fd,
                                      .file = index,
                                      .flags = file->flags & ~O_CLOEXEC,
                                      .offset = file->offset};
        LIST_EACH (other, &server->files)
            if (other->fd < descriptor->same_as && are_duplicates(pid, file, other))
                descriptor->same_as = other->fd;
    }
    return true;
}

bool agent_setup_fill(struct agent_setup *setup, pid_t pid, const struct fork_server *server,
                      const struct sandbox *sandbox, struct error *error)
{
    const struct program *program = sandbox->setup->program;
    const char *name = sandbox->input.name ? sandbox->input.name : "";
    while (text_starts_with(name, "./"))
        name += 2;
    const char *path =
        program->input_name && *program->input_name == '/' ? program->input_name : "";
    if (snprintf(setup->input_path, AGENT_PATH, "%s", path) >= AGENT_PATH ||
        snprintf(setup->folder, AGENT_PATH, "%s", sandbox->path) >= AGENT_PATH ||
        snprintf(setup->files[0].name, AGENT_NAME, "%s", name) >= AGENT_NAME)
        return FAIL(error, "the path of its input is too long");
    fstat(sandbox->input.fd, &setup->files[0].status);
    setup->file_count = 1;
    setup->frame = frame_at_call(&server->registers);
    setup->file_limit = program->file_limit;
    setup->writes_outside = program->writable.count;
    setup->original_id = server->pid;
    setup->has_shadow = program->sanitized;
    for (int status = 0; status < (int)COUNT_OF(setup->crash_exit); status++)
        setup->crash_exit[status] = program->crash_exit[status];
    setup->panic_status = (uint8_t)program->panic_status;
    return (list_mappings(setup, pid) && list_descriptors(setup, pid, server)) ||
           FAIL(error, "it has too many mappings or open files");
}
