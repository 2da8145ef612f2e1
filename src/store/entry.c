#include "store/entry.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "store/columns.h"

char *entry_path(const struct entry *entry, enum entry_file file)
{
    static const char *const folders[] = {[FINDING_CRASH] = "bugs",
                                          [FINDING_HANG] = "hangs",
                                          [FINDING_OUT_OF_MEMORY] = "out-of-memory"};
    static const char *const names[ENTRY_FILES] = {"original", "minimized", "report"};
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

void entry_free(struct entry *entry)
{
    finding_free(&entry->finding);
    free(entry->source);
    free(entry->changes.items);
    *entry = (struct entry){0};
}

static void read_frames(struct finding *finding, struct database *database)
{
    AUTO_ROWS rows = database_query(
        database,
        "SELECT module, offset, function, file, line FROM frames WHERE id = ? ORDER BY depth", "t",
        finding->identity.id);
    while (rows_next(&rows)) {
        struct frame *frame = LIST_APPEND(&finding->frames);
        frame->module = columns_required(&rows);
        frame->offset = rows_number(&rows);
        frame->function = columns_line(&rows);
        frame->file = columns_line(&rows);
        frame->line = (unsigned)rows_number(&rows);
    }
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
    read_frames(finding, rows->database);
    read_changes(entry, rows->database);
}

void entry_write(const struct entry *entry, struct database *database)
{
    const struct finding *finding = &entry->finding;
    const char *id = finding->identity.id;
    database_run(database,
                 "REPLACE INTO findings (" ENTRY_COLUMNS
                 ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 "titttttttiitttiiittf", id, (uint64_t)finding->identity.class, finding->kind,
                 finding->detail, finding->signal, finding->site ? finding->site : "unknown",
                 finding->signature, finding->instruction, finding->output,
                 (uint64_t)finding->crashes, (uint64_t)finding->tries, entry->extension,
                 entry->seed, entry->source, (uint64_t)entry->minimized, entry->size,
                 entry->flipped_bits, entry->digest, entry->build, entry->found_after);
    database_run(database, "DELETE FROM frames WHERE id = ?", "t", id);
    LIST_EACH (frame, &finding->frames)
        database_run(database, "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?)", "tititti", id,
                     (uint64_t)(frame - finding->frames.items), frame->module, frame->offset,
                     frame->function, frame->file, (uint64_t)frame->line);
    database_run(database, "DELETE FROM changes WHERE id = ?", "t", id);
    LIST_EACH (change, &entry->changes)
        database_run(database, "INSERT INTO changes VALUES (?, ?, ?, ?)", "tiii", id,
                     change->offset, (uint64_t)change->from, (uint64_t)change->to);
}
