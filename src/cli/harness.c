#include "cli/harness.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "campaign/seed_files.h"
#include "sandbox/program.h"

static char *trim(char *text)
{
    char *end = text + strlen(text);
    while (end > text && strchr(" \t", end[-1]))
        *--end = 0;
    return text + strspn(text, " \t");
}

static void take(struct words *files, const char *path, const char *what)
{
    if (access(path, F_OK) || words_contain(files, path))
        return;
    notice("taking %s from %s.", what, path);
    words_add(files, path);
}

/* The file has sections in square brackets, and lines of NAME = VALUE. */
static bool read_options(struct campaign_options *campaign, const char *path, bool is_guided,
                         struct error *error)
{
    AUTO_BUFFER text = {0};
    AUTO_WORDS lines = {0};
    if (!file_read(path, "the harness's options", MEGABYTE, &text, error))
        return false;
    text_split_lines(&lines, text.data, text.size);
    bool is_ours = true;
    LIST_EACH (line, &lines) {
        char *value = *line, *name = trim(strsep(&value, "=:"));
        uint64_t number = 0;
        is_ours = *name == '[' ? !strcasecmp(name, "[libfuzzer]") : is_ours;
        if (!value || *name == ';')
            continue;
        value = trim(value);
        bool is_length = is_ours && !strcmp(name, "max_len");
        bool is_memory = is_ours && !strcmp(name, "rss_limit_mb");
        if ((is_length || is_memory) && !(text_to_number(value, &number) && number <= UINT32_MAX))
            return FAIL(error, "line %zu of %s gives %s as \"%.40s\".\nWrite a whole number.",
                        (size_t)(line - lines.items) + 1, path, name, value);
        AUTO_FREE char *beside = text_format(
            "%.*s%s", *value == '/' ? 0 : (int)(file_base_name(path) - path), path, value);
        if (is_length)
            campaign->max_length =
                campaign->max_length || !is_guided ? campaign->max_length : number;
        else if (is_memory && !campaign->settings.run_memory)
            campaign->settings.run_memory = number * MEGABYTE;
        else if (is_ours && is_guided && !strcmp(name, "dict") && !access(beside, F_OK))
            take(&campaign->dictionaries, beside, "words");
        else
            notice("leaving out %.40s = %.40s of %s.", name, value, path);
    }
    return true;
}

bool harness_complete(const struct command *command, struct arguments *arguments,
                      struct error *error)
{
    struct campaign_options *campaign = &arguments->campaign;
    struct settings *settings = &campaign->settings;
    CLEANUP(program_free) struct program program = {0};
    struct error for_later;
    if (!settings->command.count || !program_init(&program, &settings->command, NULL, &for_later) ||
        !program.harness.kind)
        return true;
    if (program_reads_stdin(&program))
        words_add(&settings->command, "@@");
    if (command->bit != FUZZ)
        return true;
    campaign->needs_no_seed = true;
    bool is_guided =
        settings->strategy ? !strcmp(settings->strategy, "auto") : settings->ratio_high == 0;
    size_t length = strlen(program.path);
    if (program.harness.kind == HARNESS_LIBRARY && !strcmp(program.path + length - 3, ".so"))
        length -= 3;
    AUTO_FREE char *seeds = text_format("%.*s" SEED_ARCHIVE_ENDING, (int)length, program.path);
    AUTO_FREE char *words = text_format("%.*s.dict", (int)length, program.path);
    AUTO_FREE char *options = text_format("%.*s.options", (int)length, program.path);
    take(&campaign->inputs, seeds, "seeds");
    if (is_guided)
        take(&campaign->dictionaries, words, "words");
    return access(options, F_OK) || read_options(campaign, options, is_guided, error);
}
