#include "report/reproduce.h"

#include <string.h>

#include "base/file.h"
#include "binary/harness.h"

/* As they are by default, UBSan and a build that recovers go on after a report. */
#define STOP_AT_REPORT "halt_on_error=1:abort_on_error=1:log_path=stderr"

static char *from_home(const struct settings *settings, const char *path)
{
    while (text_starts_with(path, "./"))
        path += 2;
    return *path == '/' ? text_copy(path) : text_format("%s/%s", settings->home, path);
}

static void add_environment(struct words *command, const struct settings *settings,
                            const struct entry *entry, bool is_sanitized)
{
    static const char *const sanitizers[] = {"ASAN_OPTIONS=", "UBSAN_OPTIONS=", "MSAN_OPTIONS="};
    const char *report = is_sanitized && entry->finding.report ? entry->finding.report : "";
    const char *name = sanitizers[strstr(report, "runtime error")     ? 1
                                  : strstr(report, "MemorySanitizer") ? 2
                                                                      : 0];
    const char *own = "";
    words_add(command, "env");
    LIST_EACH (variable, &settings->environment) {
        if (*report && text_starts_with(*variable, name))
            own = *variable + strlen(name);
        else if (strchr(*variable, '='))
            words_add(command, *variable);
    }
    if (*report)
        words_add_format(command, "%s%s%s" STOP_AT_REPORT "%s", name, own, *own ? ":" : "",
                         entry->checker == CHECKER_LEAKS ? ":detect_leaks=1" : "");
    if (command->count == 1)
        words_free(command);
}

/* `input` takes the place of @@, unless it is NULL. */
static void add_program(struct words *command, const struct settings *settings, const char *build,
                        const char *input)
{
    LIST_EACH (word, &settings->command) {
        size_t at = (size_t)(word - settings->command.items);
        AUTO_FREE char *filled = build && at == settings->program_at ? text_copy(build)
                                 : !at && strchr(*word, '/')
                                     ? from_home(settings, *word)
                                     : text_replace(*word, "@@", input ? input : "@@");
        struct error absent;
        AUTO_FREE char *runner = !at && harness_inspect(filled).kind == HARNESS_LIBRARY
                                     ? file_helper("symfuzz-harness", &absent)
                                     : NULL;
        if (runner && input)
            words_add(command, runner);
        words_add(command, filled);
    }
}

/* Other arguments may name files in the folder where the campaign began. */
static bool needs_home(const struct settings *settings)
{
    for (size_t i = 1; i < settings->command.count; i++)
        if (strcmp(settings->command.items[i], "@@") != 0)
            return true;
    return settings->uses_home || settings->input_name;
}

static void add_line(struct buffer *out, const struct settings *settings,
                     const struct words *command, const char *input, bool delivers)
{
    bool is_named = false, copies = delivers && settings->input_name;
    LIST_EACH (word, &settings->command)
        is_named |= strstr(*word, "@@") != NULL;
    if (copies) { /* elsewhere, so that no file of the user's is overwritten */
        buffer_printf(out, "(cd \"$(mktemp -d)\" && cp ");
        text_quote(out, input);
        buffer_printf(out, " ");
        text_quote(out, settings->input_name);
        buffer_printf(out, " && ");
    } else if (needs_home(settings)) {
        buffer_printf(out, "(cd ");
        text_quote(out, settings->home);
        buffer_printf(out, " && ");
    }
    AUTO_FREE char *line = text_command_line(command);
    buffer_printf(out, "%s", line);
    if (delivers && !is_named && !copies) {
        buffer_printf(out, " < ");
        text_quote(out, input);
    }
    buffer_printf(out, "%s", copies || needs_home(settings) ? ")" : "");
}

/* Only symfuzz can put an input there and leave the user's own files alone. */
static bool has_input_path(const struct settings *settings)
{
    return settings->input_name && strchr(settings->input_name, '/');
}

static void reproduce_with_symfuzz(struct buffer *out, const struct settings *settings,
                                   const struct entry *entry, const char *input)
{
    AUTO_WORDS command = {0};
    AUTO_FREE char *symfuzz = file_own_program();
    add_environment(&command, settings, entry, false);
    const char *const start[] = {symfuzz, "check", "-i", input};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        words_add(&command, start[i]);
    if (settings->input_name)
        words_add_format(&command, "--input-name=%s", settings->input_name);
    if (entry->checked_with)
        words_add_format(&command, "--check-with=%s", entry->checked_with);
    LIST_EACH (check, &settings->with)
        if (has_input_path(settings))
            words_add_format(&command, "--with=%s", *check);
    if (settings->gui)
        words_add(&command, "--gui");
    LIST_EACH (path, &settings->writable)
        words_add_format(&command, "--allow-write=%s", *path);
    words_add(&command, "--");
    add_program(&command, settings, NULL, NULL);
    add_line(out, settings, &command, input, false);
}

void reproduce_with_memcheck(struct buffer *out, const struct settings *settings,
                             const struct entry *entry, const char *input)
{
    AUTO_FREE char *path = file_absolute(input);
    if (has_input_path(settings)) {
        reproduce_with_symfuzz(out, settings, entry, path);
        return;
    }
    AUTO_WORDS command = {0};
    add_environment(&command, settings, entry, false);
    enum kind kind = finding_kind(&entry->finding);
    const char *const start[] = {"valgrind", "-q", "--error-exitcode=1", "--trace-children=yes",
                                 kind == KIND_LEAK            ? "--leak-check=full"
                                 : kind == KIND_UNINITIALIZED ? "--track-origins=yes"
                                                              : "--undef-value-errors=no"};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        words_add(&command, start[i]);
    add_program(&command, settings, NULL, settings->input_name ? settings->input_name : path);
    add_line(out, settings, &command, path, true);
}

void reproduce_command(struct buffer *out, const struct settings *settings,
                       const struct entry *entry, const char *input)
{
    AUTO_FREE char *path = file_absolute(input);
    AUTO_WORDS command = {0};
    if (entry->checker == CHECKER_HEAP || has_input_path(settings)) {
        reproduce_with_symfuzz(out, settings, entry, path);
    } else if (entry->checker == CHECKER_MEMCHECK) {
        reproduce_with_memcheck(out, settings, entry, path);
    } else {
        add_environment(&command, settings, entry, true);
        add_program(&command, settings, entry->checked_with,
                    settings->input_name ? settings->input_name : path);
        add_line(out, settings, &command, path, true);
    }
}

char *reproduce_saved(const char *folder, const struct settings *settings,
                      const struct entry *entry, enum entry_file file)
{
    AUTO_FREE char *name = entry_path(entry, file);
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    struct buffer command = {0};
    reproduce_command(&command, settings, entry, path);
    return buffer_take(&command);
}
