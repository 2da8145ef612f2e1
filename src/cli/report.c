#include "cli/live.h"

static enum status run(struct arguments *arguments, struct error *error)
{
    AUTO_KNOWN known = {0};
    if (!known_load(&known, arguments->known, error))
        return STATUS_FAILED;
    unsigned form = arguments->json    ? LIVE_JSON
                    : arguments->sarif ? LIVE_SARIF
                    : arguments->html  ? LIVE_HTML
                                       : 0;
    return live_report(arguments->operands.items[0], &known, form, error);
}

const struct command command_report = {
    .name = "report",
    .bit = REPORT,
    .usage = "DIR [options]",
    .summary = "Print what a campaign has found, while it runs or afterwards.",
    .example = "symfuzz report symfuzz-out --json",
    .operand = "a campaign folder",
    .most_operands = 1,
    .run = run,
};
