#include "runtime/agent/files/io.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/agent/files/descriptors.h"

enum {
    MOST_PIECES = 1024
};

static long pass_on(struct call *call, struct description *description)
{
    if (description->is_channel)
        agent_unsupported();
    description->moved = true;
    call->arguments[0] = (uint64_t)description->real;
    return call_kernel(call);
}

static bool heard_panic;

void io_restore(void)
{
    heard_panic = false;
}

bool io_heard_panic(void)
{
    return heard_panic;
}

static bool mentions(const char *text, size_t size, const char *word)
{
    size_t length = text_length(word);
    for (size_t start = 0; start + length <= size; start++) {
        size_t same = 0;
        while (same < length && text[start + same] == word[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

static void listen_for_panic(const struct call *call)
{
    const char *text = (const char *)call->arguments[1];
    size_t size = call->arguments[2];
    heard_panic |= call->number != SYS_write || mentions(text, size, "panic") ||
                   mentions(text, size, "fatal error");
}

long io_transfer(struct call *call)
{
    long number = call->number;
    bool reads =
        number == SYS_read || number == SYS_readv || number == SYS_pread64 || number == SYS_preadv;
    bool scattered = number == SYS_readv || number == SYS_writev || number == SYS_preadv ||
                     number == SYS_pwritev;
    bool placed = number == SYS_pread64 || number == SYS_pwrite64 || number == SYS_preadv ||
                  number == SYS_pwritev;
    if (placed && (int64_t)call->arguments[3] < 0)
        return -EINVAL;
    if (SETUP->panic_status && call->arguments[0] == 2)
        listen_for_panic(call);
    struct description *description = descriptors_find(call->arguments[0]);
    if (!description)
        return -EBADF;
    struct file *file = description->file;
    if (!file)
        return pass_on(call, description);

    if (placed && file_is_pipe(file))
        return -ESPIPE;
    if ((description->flags & O_ACCMODE) == (reads ? O_WRONLY : O_RDONLY))
        return -EBADF;
    struct iovec whole = {(void *)call->arguments[1], call->arguments[2]};
    const struct iovec *pieces = scattered ? whole.iov_base : &whole;
    size_t count = scattered ? whole.iov_len : 1;
    uint64_t offset = placed ? call->arguments[3] : description->offset;
    if (!reads && description->flags & O_APPEND)
        offset = (uint64_t)file->status.st_size;
    if (count > MOST_PIECES || offset >> 62)
        agent_unsupported();

    uint64_t done = 0;
    for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
        /* The kernel refuses a range that runs off the address space, however little it moves. */
        if (!scattered && piece->iov_len >> 56)
            return -EFAULT;
        if (piece->iov_len >> 47 || ((uint64_t)piece->iov_base + piece->iov_len) >> 47)
            agent_unsupported();
        done +=
            (uint64_t)(reads ? file_read(file, piece->iov_base, piece->iov_len, offset + done)
                             : file_write(file, piece->iov_base, piece->iov_len, offset + done));
    }
    if (done && !placed && !file_is_device(file))
        description->offset = offset + done;
    return (long)done;
}

long io_seek(struct call *call)
{
    struct description *description = descriptors_find(call->arguments[0]);
    unsigned whence = (unsigned)call->arguments[2];
    if (!description)
        return -EBADF;
    if (!description->file)
        return pass_on(call, description);
    if (whence > SEEK_END)
        agent_unsupported();
    if (file_is_device(description->file))
        return file_is_pipe(description->file) ? -ESPIPE : 0;
    uint64_t offset =
        call->arguments[1] + (whence == SEEK_SET   ? 0
                              : whence == SEEK_CUR ? description->offset
                                                   : (uint64_t)description->file->status.st_size);
    if ((int64_t)offset < 0)
        return -EINVAL;
    description->offset = offset;
    return (long)offset;
}

long io_control_device(struct call *call)
{
    const unsigned tcgets2 = 0x802c542a;
    struct description *description = descriptors_find(call->arguments[0]);
    unsigned request = (unsigned)call->arguments[1];
    if (!description)
        return -EBADF;
    if (request != TCGETS && request != tcgets2 && request != TIOCGWINSZ && request != FIONREAD)
        agent_unsupported();
    if (!description->file)
        return pass_on(call, description);
    if (request != FIONREAD || S_ISCHR(description->file->status.st_mode))
        return -ENOTTY;
    *(int *)call->arguments[2] = (int)file_waiting(description->file, description->offset);
    return 0;
}

long io_attend(struct call *call)
{
    struct description *description = descriptors_find(call->arguments[0]);
    if (!description)
        return -EBADF;
    struct file *file = description->file;
    uint64_t value = call->arguments[1];
    if (!file && call->number == SYS_getdents64 && description->in_folder && files_names_changed())
        agent_unsupported();
    if (call->number == SYS_flock)
        return 0;
    if (!file && call->number != SYS_fchmod && call->number != SYS_fchown)
        return pass_on(call, description);
    if (file && call->number == SYS_fstat) {
        file_status(file, (struct stat *)value);
        return 0;
    }
    if (call->number == SYS_getpeername || call->number == SYS_getsockname)
        return -ENOTSOCK;
    if (call->number == SYS_fadvise64 && file_is_pipe(file))
        return -ESPIPE;
    if (!file || file_is_device(file) ||
        (file->real_path && (call->number == SYS_fchmod || call->number == SYS_fchown)))
        agent_unsupported();
    switch (call->number) {
    case SYS_ftruncate:
        if ((description->flags & O_ACCMODE) == O_RDONLY || (int64_t)value < 0)
            return -EINVAL;
        file_resize(file, value);
        return 0;
    case SYS_fchmod:
        file->status.st_mode = S_IFREG | (value & ALLPERMS);
        return 0;
    case SYS_fchown:
        return file_change_owner(file, (unsigned)value, (unsigned)call->arguments[2]);
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_fadvise64:
        return 0;
    default:
        agent_unsupported();
    }
}
