#include "exec/sandbox/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/harness/protocol.h"

static char *from_home(const char *home, const char *path)
{
    while (text_starts_with(path, "./"))
        path += 2;
    return path[0] == '/' ? text_copy(path) : text_format("%s/%s", home, path);
}

static bool can_run(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode) && !access(path, X_OK);
}

static bool search_path(struct program *program, const char *name, struct error *error)
{
    const char *variable = getenv("PATH");
    AUTO_FREE char *folders = text_copy(variable ? variable : "/usr/local/bin:/usr/bin:/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *candidate = text_format("%s/%s", *folder ? folder : ".", name);
        free(program->path);
        program->path = from_home(program->home, candidate);
        if (can_run(program->path))
            return true;
    }
    AUTO_FREE char *nearby = from_home(program->home, name);
    if (can_run(nearby))
        return FAIL(error,
                    "cannot find the program %s on PATH.\nFor the one in this folder, write ./%s.",
                    name, name);
    return FAIL(error, "cannot find the program %s on PATH.\nInstall it, or give its path.", name);
}

static bool find_executable(struct program *program, struct error *error)
{
    if (!program->command.count)
        return FAIL(error, "no program is named.\nPut its command after --.");
    const char *name = program->command.items[0];
    if (!strchr(name, '/'))
        return search_path(program, name, error);
    program->path = from_home(program->home, name);
    if (can_run(program->path))
        return true;
    int cause = errno;
    if (harness_inspect(program->path).kind == HARNESS_LIBRARY)
        return true;
    errno = cause;
    return FAIL(error, "cannot run the program %s: %s.\n%s", name, strerror(errno),
                errno == EACCES ? "Make it executable (chmod +x)." : "Check its path.");
}

bool program_init(struct program *program, const struct words *command, const char *home,
                  struct error *error)
{
    *program = (struct program){.file_limit = DEFAULT_FILE_LIMIT};
    words_add_all(&program->command, command);
    program->home = home ? text_copy(home) : getcwd(NULL, 0);
    if (!program->home)
        program->home = text_copy("/");
    if (!find_executable(program, error)) {
        program_free(program);
        return false;
    }
    program->harness = harness_inspect(program->path);
    program->crash_exit[HARNESS_EXITED] = program->harness.kind;
    return true;
}

char *program_runner(const struct program *program)
{
    struct error error; /* without it, the program fails to start */
    return program->harness.kind == HARNESS_LIBRARY ? file_helper("symfuzz-harness", &error) : NULL;
}

char *program_resolve(const struct program *program, const char *path)
{
    AUTO_FREE char *whole = from_home(program->home, path);
    char *real = realpath(whole, NULL);
    return real ? real : text_copy(whole);
}

const char *program_input_in_folder(const struct program *program)
{
    const char *name = program->input_name;
    while (name && text_starts_with(name, "./"))
        name += 2;
    return name && *name == '/' ? file_base_name(name) : name;
}

void program_copy(struct program *copy, const struct program *program)
{
    *copy = *program;
    copy->command = copy->writable = copy->files = copy->companions = (struct words){0};
    copy->variations = (struct words){0};
    words_add_all(&copy->variations, &program->variations);
    memset(&copy->fixtures, 0, sizeof copy->fixtures);
    words_add_all(&copy->command, &program->command);
    words_add_all(&copy->writable, &program->writable);
    words_add_all(&copy->files, &program->files);
    words_add_all(&copy->companions, &program->companions);
    LIST_EACH (fixture, &program->fixtures)
        *LIST_APPEND(&copy->fixtures) = (struct fixture){fixture->kind, text_copy(fixture->name)};
    char **texts[] = {&copy->path, &copy->home, &copy->input_name, &copy->reader};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? text_copy(*texts[i]) : NULL;
}

bool program_has_crash_exit(const struct program *program)
{
    return memchr(program->crash_exit, true, sizeof program->crash_exit);
}

bool program_suspects_exit(const struct program *program, int status)
{
    return program->crash_exit[status & 0xff] || (status && status == program->panic_status);
}

size_t program_reader_index(const struct program *program)
{
    size_t at = program->command.count;
    while (--at && program->reader) {
        AUTO_FREE char *real = program_resolve(program, program->command.items[at]);
        if (!strcmp(real, program->reader))
            return at;
    }
    return 0;
}

bool program_reads_stdin(const struct program *program)
{
    LIST_EACH (word, &program->command)
        if (strstr(*word, "@@"))
            return false;
    return !program->input_name;
}

void program_free(struct program *program)
{
    words_free(&program->command);
    words_free(&program->writable);
    words_free(&program->variations);
    LIST_EACH (fixture, &program->fixtures)
        free(fixture->name);
    free(program->fixtures.items);
    words_free(&program->files);
    words_free(&program->companions);
    free(program->reader);
    free(program->path);
    free(program->home);
    free(program->input_name);
    *program = (struct program){0};
}
