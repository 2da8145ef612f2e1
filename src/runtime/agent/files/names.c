#include "runtime/agent/files/names.h"

#include <fcntl.h>
#include <unistd.h>

#include "runtime/agent/files/recall.h"

static long first_folder;
static bool has_moved;
static unsigned first_mask, mask;

void names_save(void)
{
    first_folder = INSIST(SYS_open, ".", O_PATH);
    place_note_working_folder();
    recall_open();
    mask = first_mask = (unsigned)KERNEL(SYS_umask, 0);
}

void names_restore(void)
{
    if (has_moved) {
        INSIST(SYS_fchdir, first_folder);
        place_note_working_folder();
    }
    has_moved = false;
    mask = first_mask;
}

/* Finds the place, and returns the arguments that follow the path. */
static const uint64_t *locate(struct place *place, const struct call *call, bool takes_folder)
{
    const uint64_t *arguments = call->arguments + takes_folder;
    place_find(place, takes_folder ? (int)call->arguments[0] : AT_FDCWD, (const char *)*arguments);
    return arguments + 1;
}

/* For calls whose answer is their result, and the `status` that they fill in if that is not NULL.
 */
static long ask(const struct place *place, const struct call *call, uint64_t flags,
                struct stat *status)
{
    struct memory *memory = recall_find(place, flags << 16 | (uint64_t)call->number);
    if (memory && memory->key) {
        if (status && !memory->result)
            *status = memory->status;
        return memory->result;
    }
    long result = call_kernel(call);
    if (memory && status && !result)
        memory->status = *status;
    if (memory)
        recall_keep(memory, result);
    return result;
}

/* A file may be made only under a name that is free, directly in the run's folder or in a real
 * folder below it. Returns 0 or the error. */
static long check_new_name(struct place *place)
{
    struct stat status;
    if (place->file)
        return 0;
    struct call look = {.number = SYS_lstat,
                        .arguments = {(uint64_t)place->whole, (uint64_t)&status}};
    if (ask(place, &look, 1, NULL) != -ENOENT)
        agent_unsupported();
    char *slash = place->whole + text_length(place->whole);
    while (*slash != '/')
        slash--;
    if (slash < place->name)
        return 0;
    *slash = 0;
    long result = KERNEL(SYS_lstat, place->whole, &status);
    *slash = '/';
    if (!result && !S_ISDIR(status.st_mode))
        agent_unsupported();
    return result;
}

static long open_real(const struct place *place, int flags, unsigned mode)
{
    if (flags & O_TRUNC && (flags & O_ACCMODE) != O_WRONLY && (flags & O_ACCMODE) != O_RDWR)
        agent_unsupported(); /* only the tracer can tell whether it may */
    bool only_reads = !(flags & ~(O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW | O_DIRECTORY));
    struct memory *memory =
        only_reads ? recall_find(place, (uint64_t)flags << 16 | SYS_open) : NULL;
    if (memory && memory->key && failed(memory->result))
        return memory->result;
    struct file *copy = memory && memory->key && memory->content
                            ? files_borrow(&memory->status, memory->content, memory->path)
                            : NULL;
    if (copy)
        return descriptors_add((struct description){.file = copy}, flags);
    long real = KERNEL(SYS_openat, place->folder, place->path, flags, mode);
    if (memory && !memory->key) {
        if (!failed(real))
            recall_content(memory, place, real);
        recall_keep(memory, real);
    }
    if (failed(real))
        return real;
    return descriptors_add((struct description){.real = real, .in_folder = place->name}, flags);
}

/* A file that a wrapper has made for the program to fill. */
static bool is_real_output(const struct place *place, unsigned *mode)
{
    struct stat status;
    struct call look = {.number = SYS_lstat,
                        .arguments = {(uint64_t)place->whole, (uint64_t)&status}};
    if (ask(place, &look, 2, &status) || !S_ISREG(status.st_mode) || !(status.st_mode & S_IWUSR))
        return false;
    *mode = status.st_mode & ALLPERMS;
    return true;
}

static long open_kept(struct place *place, int flags, unsigned mode)
{
    struct file *file = place->file;
    if (flags & (O_PATH | O_DIRECTORY | O_DIRECT))
        agent_unsupported();
    if (!file && flags & O_TRUNC && !(flags & O_EXCL) && is_real_output(place, &mode)) {
        file = files_create(place->name, mode);
    } else if (!file || file->removed) {
        long result = check_new_name(place);
        if (result || !(flags & O_CREAT))
            return -ENOENT;
        file = files_create(place->name, mode);
    } else if (flags & O_CREAT && flags & O_EXCL) {
        return -EEXIST;
    } else if (~file->status.st_mode & (S_IRUSR | S_IWUSR)) {
        agent_unsupported();
    } else if (flags & O_TRUNC) {
        file_resize(file, 0);
    }
    return descriptors_add((struct description){.file = file}, flags);
}

long names_open(struct call *call)
{
    struct place place;
    const uint64_t *rest = locate(&place, call, call->number == SYS_openat);
    bool is_creat = call->number == SYS_creat;
    int flags = is_creat ? O_CREAT | O_WRONLY | O_TRUNC : (int)rest[0];
    unsigned mode = (unsigned)rest[!is_creat] & ALLPERMS & ~mask;
    descriptors_need_room();
    if (place_lists_descriptors(&place))
        agent_unsupported();
    if (place.name && !*place.name && (flags & O_TMPFILE) == O_TMPFILE) {
        struct file *file = files_create("", mode);
        file->status.st_nlink = 0;
        return descriptors_add((struct description){.file = file}, flags);
    }
    if (place.file || (place.name && flags & (O_ACCMODE | O_CREAT | O_TRUNC)))
        return open_kept(&place, flags, mode);
    return open_real(&place, flags, mode);
}

static struct statx_timestamp to_timestamp(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = (uint32_t)time.tv_nsec};
}

static void describe(const struct file *file, struct statx *out)
{
    struct stat status;
    file_status(file, &status);
    *out =
        (struct statx){.stx_mask = STATX_BASIC_STATS,
                       .stx_blksize = (uint32_t)status.st_blksize,
                       .stx_nlink = (uint32_t)status.st_nlink,
                       .stx_uid = status.st_uid,
                       .stx_gid = status.st_gid,
                       .stx_mode = (uint16_t)status.st_mode,
                       .stx_ino = status.st_ino,
                       .stx_size = (uint64_t)status.st_size,
                       .stx_blocks = (uint64_t)status.st_blocks,
                       .stx_atime = to_timestamp(status.st_atim),
                       .stx_ctime = to_timestamp(status.st_ctim),
                       .stx_mtime = to_timestamp(status.st_mtim),
                       .stx_dev_major = status.st_dev >> 8 & 0xfff,
                       .stx_dev_minor = (status.st_dev & 0xff) | (status.st_dev >> 12 & 0xfff00)};
}

static long inspect_kept(long number, const struct file *file, const uint64_t *rest)
{
    switch (number) {
    case SYS_stat:
    case SYS_lstat:
    case SYS_newfstatat:
        file_status(file, (struct stat *)rest[0]);
        return 0;
    case SYS_statx:
        describe(file, (struct statx *)rest[2]);
        return 0;
    case SYS_readlink:
    case SYS_readlinkat:
        return -EINVAL;
    default: /* the rights that access asks about are numbered as the owner's are */
        return (rest[0] & 7) << 6 & ~file->status.st_mode ? -EACCES : 0;
    }
}

/* realpath asks this of every part of a path, and few are links. */
static long read_link(const struct place *place, const struct call *call)
{
    struct memory *memory = recall_find(place, SYS_readlink);
    if (memory && memory->key)
        return memory->result;
    long result = call_kernel(call);
    if (memory && failed(result))
        recall_keep(memory, result);
    return result;
}

static bool names_only_descriptor(const struct call *call)
{
    uint64_t flags = call->number == SYS_newfstatat ? call->arguments[3]
                     : call->number == SYS_statx    ? call->arguments[2]
                                                    : 0;
    const char *path = (const char *)call->arguments[1];
    return flags & AT_EMPTY_PATH && (int)call->arguments[0] != AT_FDCWD && (!path || !*path);
}

long names_inspect(struct call *call)
{
    long number = call->number;
    if (names_only_descriptor(call)) {
        const struct description *description = descriptors_find(call->arguments[0]);
        if (!description)
            return -EBADF;
        if (description->file)
            return inspect_kept(number, description->file, call->arguments + 2);
        call->arguments[0] = (uint64_t)description->real;
        return call_kernel(call);
    }
    bool takes_folder =
        number != SYS_stat && number != SYS_lstat && number != SYS_access && number != SYS_readlink;
    struct place place;
    const uint64_t *rest = call->arguments + takes_folder + 1;
    bool reads_link = (number == SYS_readlink || number == SYS_readlinkat) && (int)rest[1] > 0;
    size_t length = reads_link ? place_follow_descriptor((const char *)rest[-1], place.whole) : 0;
    if (length) {
        length = length < (unsigned)rest[1] ? length : (unsigned)rest[1];
        memcpy((void *)rest[0], place.whole, length);
        return (long)length;
    }
    locate(&place, call, takes_folder);
    if (place.file && !place.name && number != SYS_stat && number != SYS_newfstatat)
        agent_unsupported(); /* /dev/stdin and its like are links */
    if (place.file)
        return place.file->removed ? -ENOENT : inspect_kept(number, place.file, rest);
    if (takes_folder)
        call->arguments[0] = (uint64_t)place.folder;
    if (number == SYS_stat || number == SYS_lstat || number == SYS_newfstatat)
        return ask(&place, call, takes_folder ? (unsigned)rest[1] : 0, (struct stat *)rest[0]);
    if (number == SYS_access || number == SYS_faccessat)
        return ask(&place, call, (unsigned)rest[0], NULL);
    return reads_link ? read_link(&place, call) : call_kernel(call);
}

/* NULL if there is no such file. Real ones must stay as they are. */
static struct file *file_to_change(struct place *place)
{
    if (!place->name)
        agent_unsupported();
    check_new_name(place);
    return place->file && !place->file->removed ? place->file : NULL;
}

long names_unlink(struct call *call)
{
    struct place place;
    const uint64_t *rest = locate(&place, call, call->number == SYS_unlinkat);
    if (call->number == SYS_unlinkat && (int)rest[0])
        agent_unsupported();
    struct file *file = file_to_change(&place);
    if (file)
        file_remove(file);
    return file ? 0 : -ENOENT;
}

static void set_times(struct file *file, const struct timespec *times)
{
    struct timespec *own[] = {&file->status.st_atim, &file->status.st_mtim};
    for (size_t i = 0; times && i < 2; i++)
        if (times[i].tv_nsec != UTIME_NOW && times[i].tv_nsec != UTIME_OMIT)
            *own[i] = times[i];
}

long names_change_status(struct call *call)
{
    long number = call->number;
    bool takes_folder = number == SYS_utimensat || number == SYS_fchmodat || number == SYS_fchownat;
    const uint64_t *rest = call->arguments + 2;
    struct file *file;
    if (number == SYS_utimensat && !call->arguments[1]) {
        const struct description *description = descriptors_find(call->arguments[0]);
        if (!description)
            return -EBADF;
        file = description->file;
        if (!file || file->real_path || file_is_device(file))
            agent_unsupported();
    } else {
        struct place place;
        rest = locate(&place, call, takes_folder);
        if (!(file = file_to_change(&place)))
            return -ENOENT;
    }
    if (number == SYS_utimensat)
        set_times(file, (const struct timespec *)rest[0]);
    else if (number == SYS_chmod || number == SYS_fchmodat)
        file->status.st_mode = S_IFREG | (rest[0] & ALLPERMS);
    else
        return file_change_owner(file, (unsigned)rest[0], (unsigned)rest[1]);
    return 0;
}

long names_rename(struct call *call)
{
    struct place from, to;
    place_find(&to, AT_FDCWD, (const char *)*locate(&from, call, false));
    struct file *file = file_to_change(&from), *replaced = file_to_change(&to);
    if (!file || check_new_name(&to))
        return -ENOENT;
    if (replaced == file)
        return 0;
    if (replaced)
        file_remove(replaced);
    file_rename(file, to.name);
    return 0;
}

long names_change_folder(struct call *call)
{
    has_moved = true;
    long result = call_kernel(call);
    place_note_working_folder();
    return result;
}

long names_umask(struct call *call)
{
    unsigned previous = mask;
    mask = call->arguments[0] & ACCESSPERMS;
    return previous;
}
