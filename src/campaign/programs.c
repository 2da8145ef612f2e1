#include "campaign/programs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "fuzz/fixup.h"
#include "sandbox/fixtures.h"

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
    AUTO_FREE char *parts = text_format("/%s/", name ? name + (*name == '/') : "none");
    if (strstr(parts, "/../") || strstr(parts, "//") || !fnmatch("*/./", parts, 0))
        return FAIL(error,
                    "\"%s\" cannot be the input's path.\nGive --input-name the path of a file, "
                    "with no \"..\" in it, such as settings.ini or data/in.dat.",
                    name);
    settings_set(&program->input_name, name);
    fixtures_add_input_folders(program);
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

bool programs_init(struct programs *programs, const struct settings *settings,
                   const char *plain_build, struct error *error)
{
    *programs = (struct programs){0};
    if (!init_reader(&programs->program, settings->command.items[0], settings, error) ||
        (plain_build && !init_reader(&programs->plain_build, plain_build, settings, error)))
        return false;

    /* Behind a wrapper such as env, the program that matters is one of the arguments. */
    digest_executable(programs->digest, AT_FDCWD, programs->program.path);
    AUTO_CLOSE int home = open(programs->program.home, O_PATH | O_CLOEXEC);
    for (size_t i = 1; i < settings->command.count; i++)
        digest_executable(programs->digest, home, settings->command.items[i]);

    if (!settings->fixup)
        return true;
    AUTO_WORDS command = {0};
    fixup_command(&command, settings->fixup);
    return init_program(&programs->fixup, &command, settings, error);
}

struct program *programs_traced(struct programs *programs)
{
    return programs->plain_build.path ? &programs->plain_build : &programs->program;
}

void programs_free(struct programs *programs)
{
    program_free(&programs->program);
    program_free(&programs->fixup);
    program_free(&programs->plain_build);
}
