#include "runtime/agent/files/files.h"

enum {
    /* A run that keeps more in one file goes to a slower executor. */
    ROOM = 16 << 20,
    PIPE_ROOM = 64 << 10,
    LONGEST_TRANSFER = 0x7ffff000
};

static struct file files[AGENT_FILES];
static size_t file_count;
static bool names_changed;

void files_save(void)
{
    uint8_t *room = system_allocate((uint64_t)AGENT_FILES * ROOM);
    for (size_t i = 0; i < AGENT_FILES; i++)
        files[i].room = room + i * ROOM;
    names_changed = true;
}

static void set_name(struct file *file, const char *name)
{
    size_t size = text_length(name) + 1;
    if (size > sizeof file->name)
        agent_unsupported();
    memcpy(file->name, name, size);
}

void files_restore(const uint8_t *input, size_t size)
{
    file_count = SETUP->file_count;
    for (size_t i = 0; i < file_count; i++) {
        struct file *file = &files[i];
        file->status = SETUP->files[i].status;
        file->removed = file->mapped = false;
        file->content = NULL;
        if (!i || SETUP->files[i].carries_input) {
            file->content = input;
            file->status.st_size = (off_t)size;
        }
        if (names_changed)
            set_name(file, SETUP->files[i].name);
    }
    names_changed = false;
}

struct file *files_at(int index)
{
    return index < 0 ? NULL : &files[index];
}

struct file *files_find(const char *name)
{
    struct file *found = NULL;
    for (struct file *file = files; file < files + file_count; file++)
        if (text_equal(file->name, name) && (!found || found->removed))
            found = file;
    return found;
}

struct file *files_create(const char *name, unsigned mode)
{
    if (file_count == AGENT_FILES)
        agent_unsupported();
    struct file *file = &files[file_count];
    set_name(file, name);
    file->status = SETUP->files[0].status;
    file->status.st_ino += (ino_t)++file_count << 24;
    file->status.st_mode = S_IFREG | mode;
    file->status.st_nlink = 1;
    file->status.st_size = 0;
    file->removed = file->mapped = false;
    file->content = NULL;
    file->real_path = NULL;
    names_changed = true;
    return file;
}

struct file *files_borrow(const struct stat *status, const uint8_t *content, const char *path)
{
    if (file_count >= AGENT_FILES / 2)
        return NULL;
    struct file *file = &files[file_count++];
    file->status = *status;
    file->name[0] = 0;
    file->removed = file->mapped = false;
    file->content = content;
    file->real_path = path;
    return file;
}

void file_remove(struct file *file)
{
    file->removed = names_changed = true;
    file->status.st_nlink = 0;
}

void file_rename(struct file *file, const char *name)
{
    file_remove(files_create(file->name, 0));
    set_name(file, name);
}

bool files_names_changed(void)
{
    return names_changed;
}

bool file_is_device(const struct file *file)
{
    return !S_ISREG(file->status.st_mode);
}

bool file_is_pipe(const struct file *file)
{
    return S_ISFIFO(file->status.st_mode);
}

static long drain(struct file *pipe, void *data, uint64_t size)
{
    uint64_t held = (uint64_t)file_waiting(pipe, 0);
    size = size < held ? size : held;
    memcpy(data, pipe->content, size);
    pipe->content += size;
    pipe->status.st_size -= (off_t)size;
    return (long)size;
}

long file_waiting(const struct file *file, uint64_t offset)
{
    long left = file->status.st_size - (long)offset;
    return file_is_pipe(file) && left > PIPE_ROOM ? PIPE_ROOM : left;
}

long file_read(struct file *file, void *data, uint64_t size, uint64_t offset)
{
    if (file_is_pipe(file))
        return drain(file, data, size);
    uint64_t end = (uint64_t)file->status.st_size;
    if (offset >= end)
        return 0;
    if (!file->content && REQUEST->keep_output)
        agent_unsupported();
    if (!file->content)
        agent_stop(AGENT_READ_BACK, 0);
    size = size < end - offset ? size : end - offset;
    memcpy(data, file->content + offset, size);
    return (long)size;
}

void file_resize(struct file *file, uint64_t size)
{
    uint64_t old = (uint64_t)file->status.st_size;
    if (file_is_device(file))
        return;
    if (size > SETUP->file_limit || file->mapped)
        agent_unsupported();
    if (!REQUEST->keep_output || size > ROOM) {
        file->content = NULL;
    } else if (file->content || !old) {
        if (file->content && file->content != file->room)
            memcpy(file->room, file->content, old < size ? old : size);
        if (size > old)
            memset(file->room + old, 0, size - old);
        file->content = file->room;
    }
    file->status.st_size = (off_t)size;
}

long file_write(struct file *file, const void *data, uint64_t size, uint64_t offset)
{
    if (size > LONGEST_TRANSFER)
        agent_unsupported();
    if (!size || file_is_device(file))
        return (long)size;
    /* A bad address must not go unnoticed just because the data is not needed. */
    for (uint64_t at = 0; at < size; at += AGENT_PAGE)
        (void)((const volatile uint8_t *)data)[at];
    (void)((const volatile uint8_t *)data)[size - 1];
    uint64_t old = (uint64_t)file->status.st_size;
    file_resize(file, offset + size > old ? offset + size : old);
    if (file->content)
        memcpy(file->room + offset, data, size);
    return (long)size;
}

void file_status(const struct file *file, struct stat *status)
{
    *status = file->status;
    if (file_is_pipe(file))
        status->st_size = 0;
    if (!file->real_path)
        status->st_blocks = (blkcnt_t)page_up((uint64_t)status->st_size) / 512;
}

/* Confinement leaves no right to give a file away. */
long file_change_owner(const struct file *file, unsigned user, unsigned group)
{
    if (group != ~0U && group != file->status.st_gid && file->status.st_uid)
        agent_unsupported(); /* the user may be in that group */
    return (user == ~0U || user == file->status.st_uid) &&
                   (group == ~0U || group == file->status.st_gid)
               ? 0
               : -EPERM;
}
