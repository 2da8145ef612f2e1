#include "campaign/provenance.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "process/tracee.h"
#include "triage/source.h"

/* No more of one program's files is searched for the names of variables. */
#define SEARCHED_BYTES (64 * MEGABYTE)

static bool matches_any(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns;
}

static bool is_secret(const char *name, const char *value)
{
    static const char *const names[] = {"*TOKEN*",   "*SECRET*",  "*KEY*",   "*PASS*",
                                        "*PWD*",     "*CRED*",    "*AUTH*",  "*COOKIE*",
                                        "*SESSION*", "*PRIVATE*", "*PROXY*", NULL};
    return matches_any(name, names) || !fnmatch("*://*@*", value, 0);
}

static bool mentions(const struct buffer *text, const char *name)
{
    size_t length = strlen(name);
    const uint8_t *end = text->data + text->size;
    for (const uint8_t *at = text->data;
         text->size && (at = memmem(at, (size_t)(end - at), name, length)); at++) {
        bool starts = at == text->data || !(isalnum(at[-1]) || at[-1] == '_');
        bool is_expanded = at > text->data && (at[-1] == '$' || at[-1] == '{') &&
                           !isalnum(at[length]) && at[length] != '_';
        if (is_expanded || (starts && !at[length]))
            return true;
    }
    return false;
}

/* A variable matters if the C library or a sanitizer reads it, or one of the program's own files
 * has its name. Those that every session has, and that runs get anew, do not. */
static void find_variables(const struct program *program, struct words *found)
{
    static const char *const always[] = {
        "LANG",       "LANGUAGE", "LC_*",           "TZ",           "LD_LIBRARY_PATH",
        "LD_PRELOAD", "MALLOC_*", "GLIBC_TUNABLES", "*SAN_OPTIONS", NULL};
    static const char *const never[] = {"?",       "PWD",        "OLDPWD",         "TMPDIR",
                                        "PATH",    "HOME",       "USER",           "LOGNAME",
                                        "SHELL",   "SHLVL",      "TERM",           "HOSTNAME",
                                        "DISPLAY", "XAUTHORITY", "RUST_BACKTRACE", NULL};
    AUTO_WORDS paths = {0};
    words_add(&paths, program->path);
    if (program->reader)
        words_add(&paths, program->reader);
    words_add_all(&paths, &program->files);
    AUTO_BUFFER text = {0};
    AUTO_BUFFER file = {0};
    LIST_EACH (word, &program->command)
        buffer_printf(&text, "%s\n", *word);
    LIST_EACH (path, &paths)
        if (file_read_at(AT_FDCWD, *path, SEARCHED_BYTES - LESSER(text.size, SEARCHED_BYTES),
                         &file))
            buffer_append(&text, file.data, file.size);
    for (char **variable = environ; *variable; variable++) {
        size_t length = strcspn(*variable, "=");
        AUTO_FREE char *name = text_format("%.*s", (int)length, *variable);
        if (length && !matches_any(name, never) &&
            (matches_any(name, always) || mentions(&text, name)))
            words_add(found, is_secret(name, *variable + length) ? name : *variable);
    }
}

/* The first line that dpkg-query prints, or NULL if it fails. */
static char *ask_dpkg(const char *option, const char *subject)
{
    char *arguments[] = {"dpkg-query", "--showformat=${Package} ${Version}", (char *)option,
                         (char *)subject, NULL};
    AUTO_CLOSE int output = memfd_create("dpkg", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status = posix_spawnp(&child, *arguments, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    AUTO_BUFFER text = {0};
    if (status || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || status ||
        !file_read_at(AT_FDCWD, proc_fd_path(getpid(), output).text, MEGABYTE, &text))
        return NULL;
    return text_format("%.*s", (int)strcspn(buffer_text(&text), "\n"), buffer_text(&text));
}

/* A package may still list /bin/NAME, where /bin is a link to /usr/bin. */
static char *find_package(const char *path)
{
    bool is_merged = text_starts_with(path, "/usr/");
    if (!is_merged && !text_starts_with(path, "/opt/"))
        return NULL;
    AUTO_FREE char *owner = ask_dpkg("--search", path);
    if (!owner && is_merged)
        owner = ask_dpkg("--search", path + strlen("/usr"));
    if (!owner)
        return NULL;
    owner[strcspn(owner, ":,")] = 0;
    return ask_dpkg("--show", owner);
}

void provenance_note(struct settings *settings, const struct program *program)
{
    const char *path = program->reader && !program->harness.kind ? program->reader : program->path;
    CLEANUP(binary_close) struct binary binary;
    binary_open(&binary, path);
    free(settings->package);
    free(settings->build_id);
    free(settings->producer);
    settings->package = find_package(path);
    settings->build_id = source_build_id(&binary);
    settings->producer = source_producer(&binary);
    settings->program_at = program_reader_index(program);
    settings->uses_home = program->fixtures.count;
    words_free(&settings->environment);
    find_variables(program, &settings->environment);
}

bool provenance_is_recompiled(const struct settings *old, const struct settings *new)
{
    return old->producer && new->producer &&strcmp(old->producer, new->producer) != 0;
}

void provenance_restore(const struct settings *settings, struct words *differences)
{
    LIST_EACH (variable, &settings->environment) {
        AUTO_FREE char *name = text_copy(*variable);
        char *value = name;
        strsep(&value, "=");
        const char *now = getenv(name);
        if (!now && value && !setenv(name, value, 0))
            words_add_format(differences, "%s is set again, as it was in the campaign", *variable);
        else if (!now)
            words_add_format(
                differences,
                "%s is not set. It was, but may be a secret, so its value was not kept", name);
        else if (value && strcmp(now, value) != 0)
            words_add_format(differences, "%s has another value than the campaign's \"%s\"", name,
                             value);
    }
}

void provenance_compare(const struct settings *settings, const struct program *program,
                        struct words *differences)
{
    AUTO_WORDS now = {0};
    find_variables(program, &now);
    LIST_EACH (variable, &now) {
        size_t length = strcspn(*variable, "=");
        bool was_set = false;
        LIST_EACH (stored, &settings->environment)
            was_set |= !strncmp(*stored, *variable, length) && strcspn(*stored, "=") == length;
        if (!was_set)
            words_add_format(differences, "%.*s is set, and was not in the campaign", (int)length,
                             *variable);
    }
}
