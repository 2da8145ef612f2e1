/* Shows a campaign while it runs, and its report when it ends. */
#pragma once

#include "cli/command.h"
#include "report/known.h"

typedef enum campaign_end live_job(const struct campaign_options *options,
                                   const struct listener *listener, struct error *error);

enum status live_run(live_job *job, struct arguments *arguments, struct error *error);

enum {
    LIVE_JSON = 1,
    LIVE_SARIF = 2,
    LIVE_HTML = 4,
    LIVE_SAVE = 8,   /* write its files into the folder too */
    LIVE_STRICT = 16 /* a weak test is a failure */
};
/* The flags above that the options ask for. */
unsigned live_manner(const struct arguments *arguments);
/* Prints the folder's report, and gives the status that goes with it. */
enum status live_report(const char *folder, const struct known *known, unsigned manner,
                        struct error *error);
