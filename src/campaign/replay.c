#include "campaign/replay.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/limits.h"
#include "calibrate/dry_run.h"
#include "campaign/debugger.h"
#include "sandbox/protection.h"
#include "store/store.h"

/* Replay tries a bug that did not always reproduce this many times more before calling it fixed. */
#define REPLAY_ROUNDS 10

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

/* Returns false. */
static bool halt(struct error *error)
{
    return error->cancelled && FAIL(error, "interrupted before every bug was replayed.");
}

/* A build that cannot start, or stops short of its input, must not pass for a fixed one. */
static bool check_program(struct replay *replay, const struct input *input, bool is_seed,
                          struct error *error)
{
    const struct settings *given = &replay->options->settings;
    struct program *program = &replay->programs.program;
    replay->profile = (struct profile){.name = "plain",
                                       .program = program,
                                       .seconds = replay->settings.run_seconds,
                                       .memory = replay->settings.run_memory,
                                       .fixed_seconds = given->run_seconds > 0,
                                       .fixed_memory = given->run_memory};
    struct run_options first = is_seed ? dry_run_limits(given) : profile_options(&replay->profile);
    AUTO_SURVEY survey = {0};
    if (!dry_run_survey(program, input, &first, replay->options->stop, &survey, error) ||
        !dry_run_check_reading(program, &survey, error))
        return false;
    runner_open(&replay->runner, &replay->profile, replay->options->stop);
    struct outcome outcome = {0};
    enum fitness fitness;
    if (is_seed && !dry_run_seed(&replay->runner, input, "", given, &outcome, &fitness, error))
        return false;
    /* A new build may be slower or larger, as one with a sanitizer is. */
    profile_raise_limits(&replay->profile, outcome.seconds * LIMIT_FACTOR,
                         outcome.memory * LIMIT_FACTOR);
    runner_refresh(&replay->runner);
    return dry_run_check_denials(program, &survey, outcome.status != 0, error);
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
    return check_program(replay, &input, is_seed, error) || halt(error);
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
    while (!now->kind && rounds--)
        if (!triage_confirm(replay->runner.triage, &input, NULL, now, error))
            return halt(error);
    return true;
}

bool replay_debug(struct replay *replay, const struct entry *entry, struct error *error)
{
    AUTO_BUFFER bytes = {0};
    struct input input;
    return read_input(replay, entry, &bytes, &input, error) &&
           debugger_run(&replay->programs.program, &input, error);
}
