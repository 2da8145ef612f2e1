#include "cli/command.h"
#include "cli/interrupt.h"
#include "report/map.h"

static enum status run(struct arguments *arguments, struct error *error)
{
    struct measurement result;
    arguments->campaign.stop = interrupt_catch();
    if (!campaign_analyze(&arguments->campaign, &result, error))
        return STATUS_FAILED;
    bool comparisons = arguments->campaign.analysis.tracing.comparisons;
    (arguments->json ? map_json : map_text)(&result, comparisons, stdout);
    analysis_free(&result.analysis);
    return STATUS_CLEAN;
}

const struct command command_analyze = {
    .name = "analyze",
    .bit = ANALYZE,
    .usage = "-i SEED [options] -- PROGRAM ARGS...",
    .summary = "Show which bytes of a seed depend on which, and the ratio that suits the program.",
    .example = "symfuzz analyze -i glyphs.pcf -- pcf2bdf -o out.bdf @@",
    .needs_inputs = true,
    .needs_program = true,
    .takes_program = true,
    .run = run,
};
