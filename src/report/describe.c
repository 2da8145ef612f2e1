#include "report/describe.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/limits.h"

void describe_frame(struct buffer *out, const struct frame *frame)
{
    if (frame->function)
        buffer_printf(out, "%s", frame->function);
    else
        buffer_printf(out, "%s+0x%" PRIx64, frame->module, frame->offset);
    if (frame->file)
        buffer_printf(out, " (%s:%u)", file_base_name(frame->file), frame->line);
}

void describe_headline(struct buffer *out, const struct finding *finding)
{
    const struct frame *top = finding->frames.count ? finding->frames.items : NULL;
    buffer_printf(out, "%s %s ", finding->kind, top && top->function ? "in" : "at");
    if (top)
        describe_frame(out, top);
    else
        buffer_printf(out, "%s", finding->site ? finding->site : "an unknown place");
}

void describe_distance(struct buffer *out, const struct entry *entry)
{
    if (entry->flipped_bits == NO_FLIP_COUNT)
        buffer_printf(out, "%" PRIu64 " byte%s", entry->size, text_plural(entry->size));
    else
        buffer_printf(out, "%" PRIu64 " bit%s from the seed", entry->flipped_bits,
                      text_plural(entry->flipped_bits));
    if (!entry->minimized)
        buffer_printf(out, ", not fully minimized");
}

static void add_field(struct buffer *out, const char *label, const char *value)
{
    if (value)
        buffer_printf(out, "%-13s%s\n", label, value);
}

void describe_command(struct buffer *out, const struct settings *settings, const char *input)
{
    AUTO_WORDS command = {0};
    bool named = false;
    LIST_EACH (word, &settings->command) {
        AUTO_FREE char *filled =
            text_replace(*word, "@@", settings->input_name ? settings->input_name : input);
        named |= strstr(*word, "@@") != NULL;
        words_add(&command, filled);
    }
    if (settings->input_name) {
        buffer_printf(out, "cp %s ", input);
        text_quote(out, settings->input_name);
        buffer_printf(out, " && ");
    }
    AUTO_FREE char *line = text_command_line(&command);
    bool on_stdin = !named && !settings->input_name;
    buffer_printf(out, "%s%s%s", line, on_stdin ? " < " : "", on_stdin ? input : "");
}

static void add_stack(struct buffer *out, const struct finding *finding)
{
    if (finding->frames.count)
        buffer_printf(out, "\nStack:\n");
    LIST_EACH (frame, &finding->frames) {
        buffer_printf(out, "    #%td %s+0x%" PRIx64, frame - finding->frames.items, frame->module,
                      frame->offset);
        if (frame->function)
            buffer_printf(out, " in %s", frame->function);
        if (frame->file)
            buffer_printf(out, " at %s:%u", frame->file, frame->line);
        buffer_printf(out, "\n");
    }
}

static void add_changes(struct buffer *out, const struct entry *entry)
{
    if (entry->changes.count)
        buffer_printf(out, "\n%s that differ from the seed:\n",
                      entry->changes.count < MAX_LISTED_CHANGES ? "Bytes" : "The first bytes");
    LIST_EACH (change, &entry->changes)
        buffer_printf(out, "    offset %" PRIu64 " (0x%" PRIx64 "): 0x%02x -> 0x%02x\n",
                      change->offset, change->offset, change->from, change->to);
}

static void add_output(struct buffer *out, const char *output)
{
    if (output && *output)
        buffer_printf(out, "\nThe program's last output:\n");
    while (output && *output) {
        size_t length = strcspn(output, "\n");
        buffer_printf(out, "    %.*s\n", (int)length, output);
        output += length + (output[length] == '\n');
    }
}

void describe_entry(struct buffer *out, const struct settings *settings, const struct entry *entry)
{
    const struct finding *finding = &entry->finding;
    describe_headline(out, finding);
    buffer_printf(out, "\n\n");
    add_field(out, "Id:", finding->identity.id);
    add_field(out, "Signature:", finding->signature);
    add_field(out, "Signal:", finding->signal);
    add_field(out, "Detail:", finding->detail);
    add_field(out, "Site:", finding->site);
    add_field(out, "Instruction:", finding->instruction);
    AUTO_FREE char *times = text_format("in %u of %u fresh runs", finding->crashes, finding->tries);
    add_field(out, "Reproduced:", times);
    AUTO_FREE char *path = entry_path(entry, ENTRY_MINIMIZED);
    AUTO_BUFFER input = {0};
    buffer_printf(&input, "%s, ", file_base_name(path));
    describe_distance(&input, entry);
    add_field(out, "Input:", buffer_text(&input));
    add_field(out, "Made from:", entry->source);
    buffer_printf(out, "\nTo reproduce:\n    ");
    describe_command(out, settings, file_base_name(path));
    buffer_printf(out, "\n");
    add_stack(out, finding);
    add_changes(out, entry);
    add_output(out, finding->output);
}

void describe_duration(struct buffer *out, double seconds)
{
    uint64_t whole = (uint64_t)seconds;
    if (seconds < 120)
        buffer_printf(out, "%.1f s", seconds);
    else if (seconds < 3600)
        buffer_printf(out, "%" PRIu64 " min %02" PRIu64 " s", whole / 60, whole % 60);
    else
        buffer_printf(out, "%" PRIu64 " h %02" PRIu64 " min", whole / 3600, whole / 60 % 60);
}

double describe_share(const struct progress *progress)
{
    if (!isfinite(progress->time_budget) && progress->run_budget == UINT64_MAX)
        return -1;
    return fmin(1, fmax(progress->seconds / progress->time_budget,
                        (double)progress->runs / (double)progress->run_budget));
}

void describe_progress(struct buffer *out, const struct progress *progress, double runs_per_second)
{
    describe_duration(out, progress->seconds);
    if (describe_share(progress) >= 0)
        buffer_printf(out, " (%.0f%%)", describe_share(progress) * 100);
    size_t bugs = progress->findings[FINDING_CRASH], hangs = progress->findings[FINDING_HANG];
    buffer_printf(out, ", %" PRIu64 " runs, %.0f a second, %" PRIu64 " crash%s, %zu bug%s",
                  progress->runs, runs_per_second, progress->crashes,
                  progress->crashes == 1 ? "" : "es", bugs, text_plural(bugs));
    if (progress->covered)
        buffer_printf(out, ", coverage %" PRIu64, progress->covered);
    if (hangs)
        buffer_printf(out, ", %zu hang%s", hangs, text_plural(hangs));
}

const char *describe_class(enum finding_class class)
{
    return class == FINDING_CRASH ? "bug" : class == FINDING_HANG ? "hang" : "exhaustion of memory";
}
