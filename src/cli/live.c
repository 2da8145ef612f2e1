#include "cli/live.h"

#include <unistd.h>

#include "cli/interrupt.h"
#include "report/describe.h"
#include "report/report.h"

/* Seconds between progress lines, on a terminal and in a log. */
#define TERMINAL_STEP 0.25
#define LOG_STEP 30.0

struct display {
    const struct known *known;
    double step;
    bool started;
    struct progress shown;
};

static void announce(void *context, const struct entry *entry)
{
    const struct display *display = context;
    const struct finding *finding = &entry->finding;
    AUTO_BUFFER headline = {0};
    describe_headline(&headline, finding);
    notice("%s %s %s: %s", known_has(display->known, finding) ? "known" : "new",
           describe_class(finding->identity.class), finding->identity.id, buffer_text(&headline));
}

static void show_progress(void *context, const struct progress *progress)
{
    struct display *display = context;
    if (!progress) {
        notice_status(NULL);
        return;
    }
    /* In a sweep each ratio starts from nothing. */
    if (!display->started || progress->seconds < display->shown.seconds ||
        progress->runs < display->shown.runs)
        display->shown = *progress;
    display->started = true;
    double elapsed = progress->seconds - display->shown.seconds;
    if (elapsed < display->step)
        return;
    AUTO_BUFFER line = {0};
    describe_progress(&line, progress, (double)(progress->runs - display->shown.runs) / elapsed);
    notice_status(buffer_text(&line));
    display->shown = *progress;
}

enum status live_report(const char *folder, const struct known *known, unsigned manner,
                        struct error *error)
{
    AUTO_REPORT report;
    if (!report_load(&report, folder, known, error) ||
        (manner & LIVE_SAVE && !report_save(&report, error)))
        return STATUS_FAILED;
    (manner & LIVE_JSON ? report_json : report_text)(&report, stdout);
    return report.new_bugs ? STATUS_BUGS : STATUS_CLEAN;
}

enum status live_run(live_job *job, struct arguments *arguments, struct error *error)
{
    AUTO_KNOWN known = {0};
    if (!known_load(&known, arguments->known, error))
        return STATUS_FAILED;
    struct display display = {&known, .step = isatty(STDERR_FILENO) ? TERMINAL_STEP : LOG_STEP};
    struct observer observer = {describe_entry, announce, show_progress, &display};
    arguments->campaign.stop = interrupt_catch();
    if (!job(&arguments->campaign, &observer, error))
        return STATUS_FAILED;
    enum status status = live_report(arguments->campaign.folder, &known,
                                     LIVE_SAVE | (arguments->json ? LIVE_JSON : 0), error);
    if (status != STATUS_FAILED || display.started || !*arguments->campaign.stop)
        return status;
    error_format(error, "stopped during start-up, before anything was tested.");
    return STATUS_FAILED;
}
