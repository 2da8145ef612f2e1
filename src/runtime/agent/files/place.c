#include "runtime/agent/files/place.h"

#include <fcntl.h>

static char working_folder[AGENT_PATH];

void place_note_working_folder(void)
{
    INSIST(SYS_getcwd, working_folder, sizeof working_folder);
}

static size_t read_real_path(long fd, char *path)
{
    char link[] = "/proc/self/fd/000", *end = link + sizeof link - 4;
    for (long power = fd > 99 ? 100 : fd > 9 ? 10 : 1; power; power /= 10)
        *end++ = (char)('0' + fd / power % 10);
    *end = 0;
    long length = KERNEL(SYS_readlink, link, path, AGENT_PATH);
    if (length <= 0 || length == AGENT_PATH)
        agent_unsupported();
    return (size_t)length;
}

/* Appends the path without its "." and ".." parts. */
static void extend(char *whole, size_t length, const char *path)
{
    length -= length == 1; /* the root */
    for (size_t size; *path; path += size + (path[size] == '/')) {
        for (size = 0; path[size] && path[size] != '/';)
            size++;
        if (size == 2 && text_after(path, "..")) {
            while (length && whole[--length] != '/') {
            }
        } else if (size > 1 || (size && *path != '.')) {
            whole[length++] = '/';
            memcpy(whole + length, path, size);
            length += size;
        }
    }
    whole[length] = 0;
}

/* The descriptor that a path such as /dev/stdin names, or -1. */
static long named_descriptor(const char *path)
{
    static const char streams[][12] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (long fd = 0; fd < 3; fd++)
        if (text_equal(path, streams[fd]))
            return fd;
    const char *digits = text_after(path, "/dev/fd/");
    digits = digits ? digits : text_after(path, "/proc/self/fd/");
    if (!digits || !*digits)
        return -1;
    long fd = 0;
    for (; *digits >= '0' && *digits <= '9' && fd < AGENT_DESCRIPTORS; digits++)
        fd = 10 * fd + *digits - '0';
    if (*digits)
        agent_unsupported();
    return fd;
}

bool place_lists_descriptors(const struct place *place)
{
    return text_equal(place->whole, "/dev/fd") || text_equal(place->whole, "/proc/self/fd");
}

size_t place_follow_descriptor(const char *link, char path[2 * AGENT_PATH])
{
    long fd = text_after(link, "/dev/std") ? -1 : named_descriptor(link);
    const struct description *description = fd < 0 ? NULL : descriptors_find((uint64_t)fd);
    if (!description)
        return 0;
    const struct file *file = description->file;
    if (!file)
        return read_real_path(description->real, path);
    if (file->real_path) {
        long real = INSIST(SYS_open, file->real_path, O_PATH);
        size_t length = read_real_path(real, path);
        KERNEL(SYS_close, real);
        return length;
    }
    if (file->removed || !*file->name)
        agent_unsupported();
    size_t length = text_length(SETUP->folder);
    memcpy(path, SETUP->folder, length);
    extend(path, length, file->name);
    return text_length(path);
}

void place_find(struct place *place, int folder, const char *path)
{
    size_t length = 0, path_length = text_length(path);
    if (!path_length || path_length >= AGENT_PATH)
        agent_unsupported();
    place->folder = AT_FDCWD;
    place->path = path;
    if (*path != '/' && folder == AT_FDCWD) {
        length = text_length(working_folder);
        memcpy(place->whole, working_folder, length);
    } else if (*path != '/') {
        const struct description *description = descriptors_find((unsigned)folder);
        if (!description || description->file)
            agent_unsupported();
        place->folder = description->real;
        length = read_real_path(description->real, place->whole);
    }
    extend(place->whole, length, path);
    if (*SETUP->input_path && text_equal(place->whole, SETUP->input_path)) {
        length = text_length(SETUP->folder);
        memcpy(place->whole, SETUP->folder, length);
        extend(place->whole, length, SETUP->files->name);
    }

    const char *rest = text_after(place->whole, SETUP->folder);
    place->name = rest && (!*rest || *rest == '/') ? rest + !!*rest : NULL;
    place->file = place->name && *place->name ? files_find(place->name) : NULL;
    long fd = place->name ? -1 : named_descriptor(place->whole);
    if (fd >= 0) {
        const struct description *description = descriptors_find((uint64_t)fd);
        if (!description || !description->file || description->file->removed ||
            description->file->real_path)
            agent_unsupported();
        place->file = description->file;
    }
    if (place->file && path[path_length - 1] == '/')
        agent_unsupported();
}
