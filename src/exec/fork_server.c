#include "exec/fork_server.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "exec/process/maps.h"
#include "exec/process/tracee.h"

/* Far from where Linux or any sanitizer puts anything. */
static const uint64_t loop_addresses[] = {0x7e8000000000, 0x7000000000, 0x10000};

static bool shares_memory(pid_t pid)
{
    AUTO_MAPS maps = {0};
    maps_read(&maps, pid);
    LIST_EACH (mapping, &maps.mappings)
        if (mapping->shared && mapping->protection & PROT_WRITE && !mapping_is_overlay(mapping))
            return true;
    return false;
}

static bool list_files(struct fork_server *server, struct engine *engine)
{
    AUTO_WORDS names = {0};
    if (!file_list(AT_FDCWD, proc_path(server->pid, "fd").text, &names))
        return false;
    LIST_EACH (name, &names) {
        AUTO_FREE char *info_name = text_format("fdinfo/%s", *name);
        char info[256];
        struct open_file *file = LIST_APPEND(&server->files);
        file->fd = (int)strtol(*name, NULL, 10);
        struct proc_path path = proc_fd_path(server->pid, file->fd);
        if (!proc_read(server->pid, info_name, info, sizeof info) || stat(path.text, &file->status))
            return false;
        file->offset = proc_field(info, "pos:", 10);
        file->flags = (int)proc_field(info, "\nflags:", 8);
        file->is_of_pipeline = engine->is_in_pipeline && S_ISFIFO(file->status.st_mode);
        bool is_nameless = S_ISREG(file->status.st_mode) && !file->status.st_nlink;
        if (is_nameless && file->flags & O_ACCMODE &&
            !folder_keep(&engine->sandbox.folder, AT_FDCWD, path.text))
            return false;
    }
    return true;
}

static bool has_connection(const struct fork_server *server, const struct sandbox *sandbox)
{
    LIST_EACH (file, &server->files)
        if (S_ISSOCK(file->status.st_mode) && sandbox->display.server)
            return true;
    return false;
}

static bool start_copying(struct fork_server *server)
{
    LIST(struct remote_call) calls = {0};
    LIST_EACH (file, &server->files)
        if ((S_ISREG(file->status.st_mode) || S_ISDIR(file->status.st_mode)) &&
            !(file->flags & O_APPEND && (file->flags & O_ACCMODE) == O_WRONLY))
            *LIST_APPEND(&calls) =
                (struct remote_call){SYS_lseek, {(uint64_t)file->fd, file->offset, SEEK_SET}};
    *LIST_APPEND(&calls) = (struct remote_call){SYS_clone, {CLONE_PARENT | SIGCHLD}};
    bool started = false;
    for (size_t i = 0; i < COUNT_OF(loop_addresses) && !started; i++)
        started = cpu_repeat_calls(server->pid, &server->registers, loop_addresses[i], calls.items,
                                   calls.count);
    free(calls.items);
    return started;
}

/* Returns why the held process cannot serve, or NULL. */
static const char *prepare(struct fork_server *server, struct engine *engine,
                           const struct warm_plan *warm, struct error *error)
{
    static const char unprepared[] = "its process could not be prepared for copying";
    struct sandbox *sandbox = &engine->sandbox;
    if (shares_memory(server->pid))
        return "it has shared memory, which would carry over from run to run";
    if (warm && warm->callers)
        warm_list_callers(server->pid, warm->callers);
    /* A harness that calls exit is at fault, and a handler of that says so. */
    if (warm && !sandbox->setup->program->harness.kind)
        warm_skip_teardown(server->pid);
    if (!cpu_undo_call(server->pid, &server->registers) || !sandbox_record(sandbox, error) ||
        !list_files(server, engine))
        return unprepared;
    if (has_connection(server, sandbox))
        return "it connects to the display before it opens its input";
    installation_settle(&engine->installation, server->pid, &server->registers);
    return start_copying(server) ? NULL : unprepared;
}

enum attempt fork_server_open(struct fork_server *server, struct engine *engine,
                              const struct input_chunk *chunk, struct error *error)
{
    *server = (struct fork_server){0};
    enum attempt attempt = fork_point_reach(engine, chunk, &server->pid, error);
    if (attempt != ATTEMPT_RAN)
        return attempt;
    const char *obstacle = prepare(server, engine, chunk->options->warm, error);
    engine->cost = clock_now() - engine->born;
    if (obstacle)
        error_format(error, "%s", obstacle);
    return obstacle ? ATTEMPT_REFUSED : ATTEMPT_RAN;
}

void fork_server_close(struct fork_server *server)
{
    tracee_end(&server->pid);
    free(server->files.items);
}

pid_t fork_server_copy(const struct fork_server *server, struct error *error)
{
    tracee_resume(server->pid, 0);
    pid_t copy = tracee_await_child(server->pid);
    if (!copy)
        error_format(error, "cannot copy the program's process.\nThe machine may be short of "
                            "memory or processes. Try fewer workers (-j).");
    return copy;
}
