#include "store/settings.h"

#include <stdlib.h>
#include <string.h>

#include "store/database.h"

enum type {
    TEXT,
    WORDS,
    SWITCH,
    NUMBER,
    AMOUNT
};

#define FIELD(type, name)                            \
    {                                                \
        type, #name, offsetof(struct settings, name) \
    }

static const struct field {
    enum type type;
    const char *name;
    size_t offset;
} fields[] = {
    FIELD(WORDS, command),       FIELD(WORDS, writable),
    FIELD(WORDS, crash_exits),   FIELD(TEXT, home),
    FIELD(TEXT, input_name),     FIELD(TEXT, fixup),
    FIELD(TEXT, program_digest), FIELD(TEXT, strategy),
    FIELD(AMOUNT, ratio_low),    FIELD(AMOUNT, ratio_high),
    FIELD(NUMBER, rng_seed),     FIELD(TEXT, analysis_digest),
    FIELD(TEXT, part),           FIELD(TEXT, executor),
    FIELD(AMOUNT, run_seconds),  FIELD(NUMBER, run_memory),
    FIELD(SWITCH, gui),          FIELD(WORDS, check_with),
    FIELD(WORDS, with),          FIELD(TEXT, package),
    FIELD(TEXT, build_id),       FIELD(TEXT, producer),
    FIELD(NUMBER, program_at),   FIELD(SWITCH, uses_home),
    FIELD(WORDS, environment),   FIELD(AMOUNT, earlier_seconds),
    FIELD(NUMBER, earlier_runs),
};

static void *locate(const struct settings *settings, const struct field *field)
{
    return (char *)settings + field->offset;
}

static void read_words(struct words *words, struct rows *rows)
{
    size_t size;
    const char *bytes = rows_bytes(rows, &size);
    if (size && bytes[size - 1]) {
        database_reject(rows->database);
        return;
    }
    for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
        words_add(words, bytes + at);
}

void settings_read(struct settings *settings, struct database *database)
{
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        AUTO_ROWS rows =
            database_query(database, "SELECT value FROM settings WHERE name = ?", "t", field->name);
        if (!rows_next(&rows))
            continue;
        void *value = locate(settings, field);
        if (field->type == TEXT)
            settings_set(value, rows_text(&rows));
        else if (field->type == WORDS)
            read_words(value, &rows);
        else if (field->type == SWITCH)
            *(bool *)value = rows_number(&rows);
        else if (field->type == NUMBER)
            *(uint64_t *)value = rows_number(&rows);
        else
            *(double *)value = rows_amount(&rows);
    }
    bool whole = settings->home && settings->program_digest && settings->strategy &&
                 settings->executor && settings->run_seconds > 0 && settings->run_memory;
    if ((settings->command.count && !whole) || settings->ratio_high > 1 ||
        settings->ratio_low > settings->ratio_high)
        database_reject(database);
}

void settings_write(const struct settings *settings, struct database *database)
{
    static const char sql[] = "REPLACE INTO settings VALUES (?, ?)";
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const void *value = locate(settings, field);
        if (field->type == TEXT) {
            database_run(database, sql, "tt", field->name, *(char *const *)value);
        } else if (field->type == SWITCH) {
            database_run(database, sql, "ti", field->name, (uint64_t)(*(const bool *)value));
        } else if (field->type == NUMBER) {
            database_run(database, sql, "ti", field->name, *(const uint64_t *)value);
        } else if (field->type == AMOUNT) {
            database_run(database, sql, "tf", field->name, *(const double *)value);
        } else {
            AUTO_BUFFER joined = {0};
            LIST_EACH (word, (const struct words *)value)
                buffer_append(&joined, *word, strlen(*word) + 1);
            database_run(database, sql, "tb", field->name, &joined);
        }
    }
}

void settings_set(char **text, const char *value)
{
    char *copy = value ? text_copy(value) : NULL;
    free(*text);
    *text = copy;
}

void settings_copy(struct settings *copy, const struct settings *settings)
{
    *copy = *settings;
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        void *value = locate(copy, field);
        if (field->type == TEXT && *(char **)value) {
            *(char **)value = text_copy(*(char **)value);
        } else if (field->type == WORDS) {
            *(struct words *)value = (struct words){0};
            words_add_all(value, locate(settings, field));
        }
    }
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

static bool same_words(const struct words *a, const struct words *b, size_t from)
{
    for (size_t i = from; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

bool settings_same_target(const struct settings *old, const struct settings *new,
                          struct error *difference)
{
    /* The first word may differ: one build can sit in different places on different machines. */
    if (!same_words(&old->command, &new->command, 1)) {
        AUTO_FREE char *was = text_command_line(&old->command);
        AUTO_FREE char *is = text_command_line(&new->command);
        return FAIL(difference, "the command has changed from \"%.1000s\" to \"%.1000s\"", was, is);
    }
    if (!same_text(old->program_digest, new->program_digest))
        return FAIL(difference, "the program has changed: %.1000s is not the same build of %.1000s",
                    new->command.items[0], old->command.items[0]);
    const char *option = !same_text(old->input_name, new->input_name)           ? "--input-name"
                         : old->gui != new->gui                                 ? "--gui"
                         : !same_text(old->fixup, new->fixup)                   ? "--fixup"
                         : !same_words(&old->crash_exits, &new->crash_exits, 0) ? "--crash-exit"
                                                                                : NULL;
    return !option || FAIL(difference, "the command's %s has changed", option);
}

void settings_free(struct settings *settings)
{
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (field->type == TEXT)
            free(*(char **)locate(settings, field));
        else if (field->type == WORDS)
            words_free(locate(settings, field));
    }
    *settings = (struct settings){0};
}
