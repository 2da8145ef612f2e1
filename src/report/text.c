/* The report for a terminal. */
#include <inttypes.h>
#include <string.h>

#include "report/describe.h"
#include "report/report.h"

enum {
    SHOWN_CALLERS = 3,
    SHOWN_SHARDS = 50
};

static void add_totals(struct buffer *out, const struct report *report)
{
    buffer_printf(out, "%s\n%" PRIu64, report->command, report->runs);
    if (!strcmp(report->strategy, STRATEGY_TRIAGE)) {
        buffer_printf(out, " file%s triaged", text_plural(report->runs));
    } else {
        buffer_printf(out, " run%s in ", text_plural(report->runs));
        describe_duration(out, report->seconds);
        buffer_printf(out, " (%.0f a second), executor %s, strategy %s",
                      report->seconds > 0 ? (double)report->runs / report->seconds : 0,
                      report->executor, report->strategy);
    }
    const struct entry_list *bugs = &report->findings[FINDING_CRASH];
    size_t sites = 0;
    for (size_t at = 0; at < bugs->count; at += report_site_size(bugs, at))
        sites++;
    if (!bugs->count)
        buffer_printf(out, ".\nNo bug found");
    else
        buffer_printf(out, ".\n%" PRIu64 " crash%s: %zu bug%s at %zu site%s", report->crashes,
                      report->crashes == 1 ? "" : "es", bugs->count, text_plural(bugs->count),
                      sites, text_plural(sites));
    if (report->new_bugs < bugs->count)
        buffer_printf(out, ", %zu of them known", bugs->count - report->new_bugs);
    buffer_printf(out, ".\n");
}

static void add_stages(struct buffer *out, const struct report *report)
{
    if (!report->stages.count)
        return;
    buffer_printf(out,
                  "\n%" PRIu64
                  " blocks and edges covered. What each stage found:\n  %-12s %12s %9s %11s %5s\n",
                  report->covered, "stage", "runs", "seconds", "new inputs", "bugs");
    LIST_EACH (yield, &report->stages)
        buffer_printf(out, "  %-12s %12" PRIu64 " %9.1f %11" PRIu64 " %5" PRIu64 "\n", yield->stage,
                      yield->runs, yield->seconds, yield->inputs, yield->bugs);
}

static void add_fallbacks(struct buffer *out, const struct report *report)
{
    if (report->fallbacks.count)
        buffer_printf(out, "\nFallbacks, each with its first reason (--verbose logs them all):\n");
    LIST_EACH (fallback, &report->fallbacks)
        buffer_printf(out, "  %-18s %8" PRIu64 "  %s\n", fallback->name, fallback->count,
                      fallback->reason);
}

static void add_entry(struct buffer *out, const struct report *report, const struct entry *entry,
                      const char *indent)
{
    const struct finding *finding = &entry->finding;
    buffer_printf(out, "%s%s  ", indent, finding->identity.id);
    describe_headline(out, finding);
    buffer_printf(out, "%s\n", known_has(report->known, finding) ? "  [known]" : "");
    if (finding->detail)
        buffer_printf(out, "%s    %s\n", indent, finding->detail);
    size_t callers = LESSER(finding->frames.count, SHOWN_CALLERS + 1);
    for (size_t i = 1; i < callers; i++) {
        buffer_printf(out, "%s%s", i == 1 ? indent : "", i == 1 ? "    called from " : " < ");
        describe_frame(out, &finding->frames.items[i]);
        buffer_printf(out, "%s", i + 1 == callers ? "\n" : "");
    }
    AUTO_FREE char *path = entry_path(entry, ENTRY_MINIMIZED);
    AUTO_FREE char *full = text_format("%s/%s", report->folder, path);
    buffer_printf(out, "%s    ", indent);
    text_quote(out, full);
    buffer_printf(out, ": ");
    describe_distance(out, entry);
    buffer_printf(out, "; %" PRIu64 " hit%s", entry->hits, text_plural(entry->hits));
    if (finding->crashes < finding->tries)
        buffer_printf(out, "; reproduced in %u of %u runs", finding->crashes, finding->tries);
    buffer_printf(out, "\n");
}

static void add_list(struct buffer *out, const struct report *report, enum finding_class class,
                     const char *title)
{
    const struct entry_list *list = &report->findings[class];
    if (list->count)
        buffer_printf(out, "\n%s:\n", title);
    for (size_t at = 0; at < list->count;) {
        size_t size = report_site_size(list, at);
        if (size > 1)
            buffer_printf(out, "  %zu ways to one site, %s:\n", size,
                          list->items[at]->finding.site);
        for (size_t end = at + size; at < end; at++)
            add_entry(out, report, list->items[at], size > 1 ? "    " : "  ");
    }
}

static void add_harmless(struct buffer *out, const struct record *record)
{
    size_t count = 0;
    LIST_EACH (file, &record->files)
        count += file->harmless;
    if (count)
        buffer_printf(out, "\n%zu file%s did not crash:\n", count, text_plural(count));
    LIST_EACH (file, &record->files)
        if (file->harmless)
            buffer_printf(out, "  %s\n", file->name);
}

static void add_shards(struct buffer *out, const struct shard_list *shards, const char *title)
{
    if (!shards->count)
        return;
    buffer_printf(out, "\n%s shard%s:", title, text_plural(shards->count));
    for (size_t i = 0; i < LESSER(shards->count, SHOWN_SHARDS); i++)
        buffer_printf(out, " %" PRIu64, shards->items[i]);
    if (shards->count > SHOWN_SHARDS)
        buffer_printf(out, " and %zu more", shards->count - SHOWN_SHARDS);
    buffer_printf(out, "\n");
}

void report_text(const struct report *report, FILE *out)
{
    AUTO_BUFFER text = {0};
    add_totals(&text, report);
    add_stages(&text, report);
    add_fallbacks(&text, report);
    add_list(&text, report, FINDING_CRASH, "Bugs, the worst first");
    add_list(&text, report, FINDING_HANG, "Hangs");
    add_list(&text, report, FINDING_OUT_OF_MEMORY, "Out of memory");
    add_harmless(&text, &report->record);
    sweep_table(&report->sweep, &text);
    add_shards(&text, &report->missing_shards, "Missing");
    add_shards(&text, &report->unfinished_shards, "Unfinished");
    fputs(buffer_text(&text), out);
}
