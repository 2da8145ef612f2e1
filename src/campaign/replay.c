#include "campaign/replay.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "campaign/debugger.h"
#include "campaign/dry_run.h"
#include "campaign/tunables.h"
#include "sandbox/protection.h"
#include "store/store.h"

static bool choose(struct replay *replay, const struct words *ids, struct error *error)
{
    LIST_EACH (entry, &replay->record.entries)
        if (!ids->count && entry->finding.identity.class == FINDING_CRASH)
            *LIST_APPEND(&replay->chosen) = entry;
    LIST_EACH (id, ids) {
        size_t before = replay->chosen.count;
        LIST_EACH (entry, &replay->record.entries)
            if (!strncasecmp(entry->finding.identity.id, *id, strlen(*id)))
                *LIST_APPEND(&replay->chosen) = entry;
        if (replay->chosen.count != before + 1)
            return FAIL(error,
                        "%s has %s bug whose id starts with \"%s\".\n"
                        "\"symfuzz report\" lists the ids. A new command goes after --.",
                        replay->options->folder,
                        replay->chosen.count == before ? "no" : "more than one", *id);
    }
    return true;
}

static void merge_settings(struct settings *settings, const struct settings *given)
{
    if (given->command.count) {
        words_free(&settings->command);
        words_add_all(&settings->command, &given->command);
    }
    /* A folder from another machine names a home that is not here. */
    if (given->command.count || access(settings->home, X_OK))
        settings_set(&settings->home, NULL);
    settings->gui |= given->gui;
    if (given->input_name)
        settings_set(&settings->input_name, given->input_name);
    words_add_all(&settings->writable, &given->writable);
    words_add_all(&settings->crash_exits, &given->crash_exits);
    settings_set(&settings->fixup, NULL); /* saved inputs are repaired already */
    if (given->run_seconds > 0)
        settings->run_seconds = given->run_seconds;
    if (given->run_memory)
        settings->run_memory = given->run_memory;
}

static bool read_input(const struct replay *replay, const struct entry *entry, struct buffer *bytes,
                       struct input *input, struct error *error)
{
    AUTO_FREE char *path = entry_path(entry, ENTRY_MINIMIZED);
    bool read = store_read_file(replay->options->folder, path, bytes, error);
    *input = (struct input){bytes->data, bytes->size, .extension = entry->extension};
    return read;
}

static bool conclude(enum verdict verdict, struct error *error)
{
    if (verdict == VERDICT_CANCELLED)
        return FAIL(error, "interrupted before every bug was replayed.");
    return verdict == VERDICT_FINE;
}

/* A build that cannot start, or stops short of its input, must not pass for a fixed one. */
static enum verdict check_program(struct replay *replay, const struct input *input, bool is_seed,
                                  struct error *error)
{
    const struct settings *given = &replay->options->settings;
    struct run_options limits = {.seconds = replay->settings.run_seconds,
                                 .memory = replay->settings.run_memory};
    struct run_options first = is_seed ? check_limits(given) : limits;
    struct program *program = &replay->programs.program;
    CLEANUP(survey_free) struct survey survey = {0};
    enum verdict verdict =
        check_reading(program, input, &first, replay->options->stop, &survey, error);
    if (verdict != VERDICT_FINE)
        return verdict;
    runner_open(&replay->runner, &replay->programs, replay->options->stop, &limits);
    struct outcome outcome = {0};
    if (is_seed) {
        verdict = check_seed(&replay->runner, input, "", given, &outcome, error);
        if (verdict_halts(verdict))
            return verdict;
    }
    /* A new build may be slower or larger, as one with a sanitizer is. */
    struct run_options *options = &replay->runner.options;
    if (given->run_seconds == 0)
        options->seconds = GREATER(options->seconds, outcome.seconds * LIMIT_FACTOR);
    if (!given->run_memory)
        options->memory = GREATER(options->memory, outcome.memory * LIMIT_FACTOR);
    return check_denials(program, &survey, outcome.status != 0, error);
}

bool replay_open(struct replay *replay, const struct campaign_options *options,
                 const struct words *ids, struct error *error)
{
    *replay = (struct replay){.options = options};
    if (!store_read(options->folder, &replay->record, error) || !choose(replay, ids, error))
        return false;
    if (!replay->chosen.count)
        return true;
    settings_copy(&replay->settings, &replay->record.settings);
    merge_settings(&replay->settings, &options->settings);
    if (!programs_init(&replay->programs, &replay->settings, NULL, error)) {
        if (!options->settings.command.count)
            error_add_line(error, "To replay with another build, put its command after --.");
        return false;
    }
    protection_warn();
    AUTO_FREE char *command = text_command_line(&replay->settings.command);
    notice("replaying with %s", command);

    const struct entry *first = replay->chosen.items[0];
    const struct seed_record *seed = record_find_seed(&replay->record, first->seed);
    AUTO_BUFFER bytes = {0};
    struct input input;
    bool is_seed = seed && store_read_seed(options->folder, seed, &bytes, error);
    if (is_seed)
        input = (struct input){bytes.data, bytes.size, .extension = seed->extension};
    else if (!read_input(replay, first, &bytes, &input, error))
        return false;
    return conclude(check_program(replay, &input, is_seed, error), error);
}

void replay_close(struct replay *replay)
{
    runner_close(&replay->runner);
    programs_free(&replay->programs);
    settings_free(&replay->settings);
    record_free(&replay->record);
    free(replay->chosen.items);
}

bool replay_entry(struct replay *replay, const struct entry *entry, struct finding *now,
                  struct error *error)
{
    AUTO_BUFFER bytes = {0};
    struct input input;
    if (!read_input(replay, entry, &bytes, &input, error))
        return false;
    unsigned rounds = entry->finding.crashes < entry->finding.tries ? 1 + REPLAY_ROUNDS : 1;
    enum verdict verdict = VERDICT_FINE;
    while (verdict == VERDICT_FINE && rounds--) {
        finding_free(now);
        verdict = triage_confirm(replay->runner.triage, &input, NULL, now, error);
    }
    if (verdict == VERDICT_FINE)
        finding_free(now);
    return verdict == VERDICT_FOUND || conclude(verdict, error);
}

bool replay_debug(struct replay *replay, const struct entry *entry, struct error *error)
{
    AUTO_BUFFER bytes = {0};
    struct input input;
    return read_input(replay, entry, &bytes, &input, error) &&
           debugger_run(&replay->programs.program, &input, error);
}
