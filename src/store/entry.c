#include "store/entry.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "store/database/columns.h"

/* How the checker of an entry that follows a read is stored. */
#define PAST_READS_NAME "heap-check-past-reads"

enum {
    EXCERPT_TEXT = 2048,
    EXCERPT_BYTES = 256,
    BYTES_IN_A_ROW = 16
};

const char *const entry_state_names[] = {"open", "fixed", "reopened"};
const char *const checker_names[] = {NULL, "sanitizer", "heap-check", "leaks", "memcheck"};

char *entry_path(const struct entry *entry, enum entry_file file)
{
    static const char *const folders[] = {[FINDING_CRASH] = "bugs",
                                          [FINDING_HANG] = "hangs",
                                          [FINDING_OUT_OF_MEMORY] = "out-of-memory"};
    static const char *const names[ENTRY_FILES] = {"original", "minimized", "shortest", "report"};
    const struct identity *identity = &entry->finding.identity;
    return text_format("%s/%s/%s%s", folders[identity->class], identity->id, names[file],
                       file == ENTRY_REPORT ? ".txt" : entry->extension);
}

void entry_measure(struct entry *entry, const struct buffer *input, const struct buffer *seed)
{
    entry->size = input->size;
    entry->changes.count = 0;
    names_digest(entry->digest, input->data, input->size, entry->extension);
    entry->flipped_bits = NO_FLIP_COUNT;
    if (!seed || seed->size != input->size)
        return;
    entry->flipped_bits = 0;
    for (size_t at = 0; at < input->size; at++) {
        if (seed->data[at] == input->data[at])
            continue;
        entry->flipped_bits += (uint64_t)__builtin_popcount(seed->data[at] ^ input->data[at]);
        if (entry->changes.count < MAX_LISTED_CHANGES)
            *LIST_APPEND(&entry->changes) = (struct change){at, seed->data[at], input->data[at]};
    }
}

char *entry_excerpt(const struct buffer *input)
{
    struct buffer out = {0};
    bool is_text = text_is_readable(input->data, input->size);
    size_t shown = LESSER(input->size, is_text ? EXCERPT_TEXT : EXCERPT_BYTES);
    for (size_t at = 0, length; at < shown; at += length) {
        const uint8_t *row = input->data + at, *newline = memchr(row, '\n', shown - at);
        length = LESSER(shown - at, !is_text  ? BYTES_IN_A_ROW
                                    : newline ? (size_t)(newline - row) + 1
                                              : SIZE_MAX);
        if (is_text)
            text_escape(&out, row, length - !!newline);
        else
            buffer_printf(&out, "%04zx ", at);
        for (size_t i = 0; !is_text && i < length; i++)
            buffer_printf(&out, " %02x", row[i]);
        buffer_printf(&out, "\n");
    }
    if (shown < input->size)
        buffer_printf(&out, "(%zu more bytes)\n", input->size - shown);
    return buffer_take(&out);
}

void entry_measure_shortest(struct entry *entry, const struct buffer *input, bool is_final)
{
    entry->shortening = is_final ? SHORTEST_FINAL : SHORTEST_SO_FAR;
    entry->shortest_size = input->size;
    free(entry->excerpt);
    entry->excerpt = entry_excerpt(input);
}

void entry_free(struct entry *entry)
{
    free(entry->checked_with);
    free(entry->excerpt);
    finding_free(&entry->finding);
    free(entry->source);
    free(entry->changes.items);
    *entry = (struct entry){0};
}

#define FRAME_COLUMNS \
    "module, offset, function, file, line, col, path, build_id, label, exact, helper"

enum {
    STACKS = 3,
    FRAME_HELPER = 1, /* these two are the bits of the column "helper" */
    FRAME_CHECK = 2
};

static struct frames *stack_of(const struct finding *finding, uint64_t number)
{
    return (struct frames *)(!number       ? &finding->frames
                             : number == 1 ? &finding->allocated
                                           : &finding->freed);
}

static void read_frames(struct finding *finding, struct database *database)
{
    AUTO_ROWS rows = database_query(
        database, "SELECT stack, " FRAME_COLUMNS " FROM stacks WHERE id = ? ORDER BY stack, depth",
        "t", finding->identity.id);
    while (rows_next(&rows)) {
        struct frames *frames = stack_of(finding, columns_up_to(&rows, STACKS - 1));
        struct frame *frame = LIST_APPEND(frames);
        frame->module = columns_required(&rows);
        frame->offset = rows_number(&rows);
        frame->function = columns_line(&rows);
        frame->file = columns_line(&rows);
        frame->line = (unsigned)rows_number(&rows);
        frame->column = (unsigned)rows_number(&rows);
        frame->path = columns_line(&rows);
        frame->build_id = columns_line(&rows);
        frame->label = columns_line(&rows);
        frame->is_exact = rows_number(&rows);
        uint64_t helper = rows_number(&rows);
        frame->is_helper = helper & FRAME_HELPER;
        frame->is_check = helper & FRAME_CHECK;
    }
}

static void write_frames(const struct finding *finding, struct database *database)
{
    const char *id = finding->identity.id;
    database_run(database, "DELETE FROM stacks WHERE id = ?", "t", id);
    for (uint64_t number = 0; number < STACKS; number++) {
        const struct frames *frames = stack_of(finding, number);
        LIST_EACH (frame, frames)
            database_run(database,
                         "INSERT INTO stacks (id, stack, depth, " FRAME_COLUMNS
                         ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                         "tiitittiitttii", id, number, (uint64_t)(frame - frames->items),
                         frame->module, frame->offset, frame->function, frame->file,
                         (uint64_t)frame->line, (uint64_t)frame->column, frame->path,
                         frame->build_id, frame->label, (uint64_t)frame->is_exact,
                         (uint64_t)frame->is_helper * FRAME_HELPER +
                             (uint64_t)frame->is_check * FRAME_CHECK);
    }
}

static void read_checker(struct entry *entry, struct rows *rows)
{
    const char *name = rows_text(rows);
    entry->follows_read = name && !strcmp(name, PAST_READS_NAME);
    entry->checker = entry->follows_read ? CHECKER_HEAP : CHECKER_NONE;
    for (enum checker_kind kind = CHECKER_NONE + 1; name && kind < CHECKER_KINDS; kind++)
        if (!strcmp(name, checker_names[kind]))
            entry->checker = kind;
    if (name && !entry->checker)
        database_reject(rows->database);
}

static void read_changes(struct entry *entry, struct database *database)
{
    AUTO_ROWS rows = database_query(
        database, "SELECT offset, old, new FROM changes WHERE id = ? ORDER BY offset", "t",
        entry->finding.identity.id);
    while (rows_next(&rows)) {
        struct change *change = LIST_APPEND(&entry->changes);
        change->offset = rows_number(&rows);
        change->from = (uint8_t)rows_number(&rows);
        change->to = (uint8_t)rows_number(&rows);
    }
}

void entry_read(struct entry *entry, struct rows *rows)
{
    struct finding *finding = &entry->finding;
    columns_hex(rows, finding->identity.id, sizeof finding->identity.id, false);
    finding->identity.class = (enum finding_class)columns_up_to(rows, FINDING_OUT_OF_MEMORY);
    finding->kind = columns_required(rows);
    finding->detail = columns_line(rows);
    finding->signal = columns_line(rows);
    finding->site = columns_required(rows);
    finding->signature = columns_line(rows);
    finding->instruction = columns_line(rows);
    finding->output = columns_lines(rows);
    finding->crashes = (unsigned)columns_up_to(rows, UINT32_MAX);
    finding->tries = (unsigned)columns_up_to(rows, UINT32_MAX);
    columns_extension(rows, entry->extension);
    columns_hex(rows, entry->seed, sizeof entry->seed, true);
    entry->source = columns_required(rows);
    entry->minimized = rows_number(rows);
    entry->size = columns_up_to(rows, MAX_SEED_SIZE);
    entry->flipped_bits = rows_number(rows);
    columns_hex(rows, entry->digest, sizeof entry->digest, false);
    columns_hex(rows, entry->build, sizeof entry->build, true);
    entry->found_after = rows_amount(rows);
    read_checker(entry, rows);
    entry->checked_with = columns_line(rows);
    finding->report = columns_lines(rows);
    columns_hex(rows, entry->cured_by, sizeof entry->cured_by, true);
    columns_hex(rows, entry->cause, sizeof entry->cause, true);
    entry->memcheck = (enum memcheck_result)columns_up_to(rows, MEMCHECK_UNAVAILABLE);
    entry->state = (enum entry_state)columns_up_to(rows, STATE_REOPENED);
    entry->shortening = (enum shortening)columns_up_to(rows, SHORTEST_FINAL);
    entry->shortest_size = columns_up_to(rows, MAX_SEED_SIZE);
    entry->excerpt = columns_lines(rows);
    read_frames(finding, rows->database);
    read_changes(entry, rows->database);
}

void entry_write(const struct entry *entry, struct database *database)
{
    const struct finding *finding = &entry->finding;
    const char *id = finding->identity.id;
    database_run(
        database,
        "REPLACE INTO findings (" ENTRY_COLUMNS
        ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
        " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "titttttttiitttiiittftttttiiiit", id, (uint64_t)finding->identity.class, finding->kind,
        finding->detail, finding->signal, finding->site ? finding->site : "unknown",
        finding->signature, finding->instruction, finding->output, (uint64_t)finding->crashes,
        (uint64_t)finding->tries, entry->extension, entry->seed, entry->source,
        (uint64_t)entry->minimized, entry->size, entry->flipped_bits, entry->digest, entry->build,
        entry->found_after, entry->follows_read ? PAST_READS_NAME : checker_names[entry->checker],
        entry->checked_with, finding->report, entry->cured_by, entry->cause,
        (uint64_t)entry->memcheck, (uint64_t)entry->state, (uint64_t)entry->shortening,
        entry->shortest_size, entry->excerpt);
    write_frames(finding, database);
    database_run(database, "DELETE FROM changes WHERE id = ?", "t", id);
    LIST_EACH (change, &entry->changes)
        database_run(database, "INSERT INTO changes VALUES (?, ?, ?, ?)", "tiii", id,
                     change->offset, (uint64_t)change->from, (uint64_t)change->to);
}

void entry_write_state(const char *id, enum entry_state state, struct database *database)
{
    database_run(database, "UPDATE findings SET state = ? WHERE id = ?", "it", (uint64_t)state, id);
}

void entry_write_cure(const char *id, const char *cured_by, struct database *database)
{
    database_run(database, "UPDATE findings SET cured_by = ? WHERE id = ?", "tt", cured_by, id);
}
