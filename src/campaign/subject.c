#include "campaign/subject.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "campaign/fixup.h"

static bool init_program(struct program *program, const struct words *command,
                         const struct settings *settings, struct error *error)
{
    if (!program_init(program, command, settings->home, error))
        return false;
    words_add_all(&program->writable, &settings->writable);
    return true;
}

static bool init_reader(struct program *program, const char *executable,
                        const struct settings *settings, struct error *error)
{
    AUTO_WORDS command = {0};
    LIST_EACH (word, &settings->command)
        words_add(&command, command.count ? *word : executable);
    if (!init_program(program, &command, settings, error))
        return false;
    const char *name = settings->input_name;
    if (name && (!*name || strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, "..")))
        return FAIL(error,
                    "the input's name \"%s\" is not a plain file name.\n"
                    "Give --input-name a name without a folder, such as settings.ini.",
                    name);
    settings_set(&program->input_name, name);
    program->windowed = settings->gui;
    LIST_EACH (word, &settings->crash_exits) {
        uint64_t status;
        if (text_to_number(*word, &status) && status < COUNT_OF(program->crash_exit))
            program->crash_exit[status] = true;
    }
    return true;
}

static void digest_executable(char digest[DIGEST_SIZE], int folder, const char *path)
{
    struct stat status;
    if (fstatat(folder, path, &status, 0) || !S_ISREG(status.st_mode) || !(status.st_mode & 0111))
        return;
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)status.st_size;
    void *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return;
    names_digest(digest, bytes, size, digest);
    munmap(bytes, size);
}

bool subject_init(struct subject *subject, const struct settings *settings, const char *plain_build,
                  struct error *error)
{
    *subject = (struct subject){0};
    if (!init_reader(&subject->program, settings->command.items[0], settings, error) ||
        (plain_build && !init_reader(&subject->plain_build, plain_build, settings, error)))
        return false;

    /* Behind a wrapper such as env, the program that matters is one of the arguments. */
    digest_executable(subject->digest, AT_FDCWD, subject->program.path);
    AUTO_CLOSE int home = open(subject->program.home, O_PATH | O_CLOEXEC);
    for (size_t i = 1; i < settings->command.count; i++)
        digest_executable(subject->digest, home, settings->command.items[i]);

    if (!settings->fixup)
        return true;
    AUTO_WORDS command = {0};
    fixup_command(&command, settings->fixup);
    return init_program(&subject->fixup, &command, settings, error);
}

struct program *subject_traced(struct subject *subject)
{
    return subject->plain_build.path ? &subject->plain_build : &subject->program;
}

void subject_free(struct subject *subject)
{
    program_free(&subject->program);
    program_free(&subject->fixup);
    program_free(&subject->plain_build);
}
