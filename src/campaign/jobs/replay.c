#include "campaign/jobs/replay.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "campaign/jobs/debugger.h"
#include "campaign/provenance.h"
#include "store/input_folder.h"
#include "store/store.h"

static struct crash_record *record_of(const struct replay *replay, const struct entry *entry)
{
    return replay->table.records.items[entry - replay->record.entries.items];
}

static bool choose_named(struct replay *replay, const char *id, struct error *error)
{
    const struct entry *named = NULL;
    size_t matches = 0;
    bool is_defect = false;
    LIST_EACH (entry, &replay->record.entries) {
        char defect[ID_SIZE];
        grouping_defect_id(defect, entry->finding.identity.id);
        bool names_defect =
            entry->finding.identity.class == FINDING_CRASH && !strncasecmp(defect, id, strlen(id));
        bool names_finding = !strncasecmp(entry->finding.identity.id, id, strlen(id));
        /* The first digits of a bug's id go on naming that bug. */
        if (names_finding && is_defect)
            matches = 0;
        if (names_finding || (names_defect && (!matches || is_defect))) {
            named = entry;
            is_defect = !names_finding;
            matches++;
        }
    }
    if (matches != 1)
        return FAIL(error,
                    "%s has %s bug or defect whose id starts with \"%s\".\n"
                    "\"symfuzz report\" lists the ids. A new command goes after --.",
                    replay->options->folder, matches ? "more than one" : "no", id);
    LIST_EACH (entry, &replay->record.entries)
        if (entry == named ||
            (is_defect && crash_table_share_defect(&replay->table, record_of(replay, entry),
                                                   record_of(replay, named))))
            LIST_APPEND(&replay->inputs)->saved = entry;
    return true;
}

static bool choose(struct replay *replay, const struct words *ids, struct error *error)
{
    LIST_EACH (entry, &replay->record.entries) {
        crash_table_add(&replay->table, entry);
        if (!ids->count && entry->finding.identity.class == FINDING_CRASH)
            LIST_APPEND(&replay->inputs)->saved = entry;
    }
    crash_table_regroup(&replay->table);
    LIST_EACH (id, ids)
        if (!choose_named(replay, *id, error))
            return false;
    return true;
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

/* A seed if there is one, since the program must get through that. */
static bool find_sample(const struct replay *replay, struct buffer *bytes, struct input *input,
                        bool *is_seed, struct error *error)
{
    const struct entry *first = replay->inputs.count ? replay->inputs.items->saved : NULL;
    const struct seed_record *seed =
        first ? record_find_seed(&replay->record, first->seed) : replay->record.seeds.items;
    *is_seed = seed && store_read_seed(replay->options->folder, seed, bytes, error);
    if (*is_seed)
        *input = (struct input){bytes->data, bytes->size, .extension = seed->extension};
    return *is_seed || (first && read_input(replay, first, bytes, input, error));
}

bool replay_open(struct replay *replay, const struct campaign_options *options,
                 const struct words *ids, bool with_corpus, struct error *error)
{
    *replay = (struct replay){.options = options};
    if (!store_read(options->folder, &replay->record, error) || !choose(replay, ids, error))
        return false;
    if (!replay->inputs.count && !(with_corpus && replay->record.seeds.count))
        return true;
    struct rig *rig = &replay->rig;
    rig_take_settings(rig, &replay->record.settings, &options->settings);
    provenance_restore(&rig->settings, &replay->differences);
    AUTO_BUFFER bytes = {0};
    struct input input;
    bool is_seed;
    if (!find_sample(replay, &bytes, &input, &is_seed, error))
        return false;
    if (!rig_open(rig, options, &input, is_seed, with_corpus ? EXECUTOR_SNAPSHOT : EXECUTOR_SPAWN,
                  error)) {
        if (!rig->programs.program.path && !options->settings.command.count &&
            !rig->settings.is_foreign && !rig->settings.has_mask)
            error_add_line(error, "To replay with another build, put its command after --.");
        return halt(error);
    }
    AUTO_FREE char *command = text_command_line(&rig->settings.command);
    notice("replaying with %s", command);
    provenance_name_build(&rig->settings, &replay->record.settings);
    replay->table.build = rig->settings.program_digest;
    rig->checkers.stored = &replay->record.settings;
    rig->checkers.now = &rig->settings;
    provenance_compare(&replay->record.settings, &rig->settings, &replay->differences);
    LIST_EACH (difference, &replay->differences)
        notice("the environment differs: %s.", *difference);
    return true;
}

void replay_close(struct replay *replay)
{
    rig_close(&replay->rig);
    LIST_EACH (replayed, &replay->inputs) {
        entry_free(&replayed->now);
        free(replayed->doubt);
    }
    free(replay->inputs.items);
    words_free(&replay->differences);
    crash_table_free(&replay->table);
    record_free(&replay->record);
}

static void note_alike(struct replay *replay, struct replayed *replayed)
{
    const struct finding *now = &replayed->now.finding;
    struct crash_record *alike =
        now->kind ? crash_table_find_alike(&replay->table, now, "-", NULL) : NULL;
    if (alike)
        memcpy(replayed->now.cause, alike->identity.id, ID_SIZE);
}

bool replay_entry(struct replay *replay, struct replayed *replayed, struct error *error)
{
    struct entry *entry = replayed->saved;
    struct crash_record *record = record_of(replay, entry);
    AUTO_BUFFER bytes = {0};
    struct input input;
    AUTO_RETEST retest = {0};
    if (!read_input(replay, entry, &bytes, &input, error))
        return false;
    if (!retest_entry(&replay->rig.runners, &replay->table, record, entry, &input, &retest, error))
        return halt(error);
    replayed->result = retest.result;
    settings_set(&replayed->doubt, retest.doubt);
    rig_make_entry(&retest, entry->source, &replayed->now);
    note_alike(replay, replayed);
    replayed->changed_state =
        retest.result != RETEST_UNCHECKED &&
        crash_table_note_state(&replay->table, record, retest.result > RETEST_UNCHECKED,
                               &entry->state);
    memcpy(entry->cured_by, record->cured_by, sizeof entry->cured_by);
    return true;
}

/* Of the files that show one finding, only the first is kept. */
static bool replay_file(struct replay *replay, const char *folder, const char *name,
                        struct error *error)
{
    AUTO_BUFFER bytes = {0};
    if (!input_folder_get(folder, name, &bytes)) {
        notice("skipping %s/%s: it is empty or too large, or is no plain file.", folder, name);
        return true;
    }
    struct input input = {bytes.data, bytes.size, .extension = names_extension(name)};
    AUTO_RETEST retest;
    if (!retest_input(&replay->rig.runners, &input, &retest, error))
        return halt(error);
    replay->corpus_size++;
    bool is_new = retest.now.kind;
    LIST_EACH (earlier, &replay->inputs)
        is_new = is_new && strcmp(earlier->now.finding.identity.id, retest.now.identity.id) != 0;
    if (!is_new)
        return true;
    struct replayed *replayed = LIST_APPEND(&replay->inputs);
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    replayed->result = RETEST_DIFFERENT;
    rig_make_entry(&retest, path, &replayed->now);
    note_alike(replay, replayed);
    return true;
}

bool replay_corpus(struct replay *replay, struct error *error)
{
    static const char *const subfolders[] = {"seeds", CORPUS_FOLDER};
    for (size_t i = 0; replay->rig.runners.checked && i < COUNT_OF(subfolders); i++) {
        AUTO_FREE char *folder = text_format("%s/%s", replay->options->folder, subfolders[i]);
        AUTO_WORDS names = {0};
        if (!store_check_plain(replay->options->folder, subfolders[i], error))
            return false;
        input_folder_list(folder, &names);
        LIST_EACH (name, &names)
            if (!replay_file(replay, folder, *name, error))
                return false;
    }
    return true;
}

bool replay_save(const struct replay *replay, bool *saved, struct error *error)
{
    *saved = false;
    LIST_EACH (replayed, &replay->inputs)
        *saved |= replayed->changed_state;
    if (!*saved)
        return true;
    AUTO_RECORD record = {0};
    CLEANUP(store_close) struct store store;
    if (!store_open(&store, replay->options->folder, &record, error))
        return false;
    store_begin(&store);
    LIST_EACH (replayed, &replay->inputs) {
        const struct entry *entry = replayed->saved;
        if (!replayed->changed_state)
            continue;
        entry_write_state(entry->finding.identity.id, entry->state, &store.database);
        entry_write_cure(entry->finding.identity.id, entry->cured_by, &store.database);
    }
    return store_commit(&store, error);
}

bool replay_debug(struct replay *replay, const struct entry *entry, struct error *error)
{
    AUTO_BUFFER bytes = {0};
    struct input input;
    struct runner *runner = runners_for(&replay->rig.runners, entry);
    bool is_build = runner && runner->profile->build;
    if (entry->checker && !is_build)
        notice("it takes a checker to see this bug, so gdb may not stop. \"symfuzz report %s %s\" "
               "has its stack.",
               replay->options->folder, entry->finding.identity.id);
    return read_input(replay, entry, &bytes, &input, error) &&
           debugger_run(is_build ? runner->profile->program : &replay->rig.programs.program, &input,
                        error);
}
