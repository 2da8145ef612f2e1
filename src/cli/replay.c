#include "campaign/replay.h"
#include "cli/command.h"
#include "cli/interrupt.h"
#include "report/retrial.h"

static enum status replay_all(struct replay *replay, const struct known *known, bool gdb,
                              struct error *error)
{
    enum status status = STATUS_CLEAN;
    LIST_EACH (entry, &replay->chosen) {
        CLEANUP(finding_free) struct finding now = {0};
        if (!replay_entry(replay, *entry, &now, error))
            return STATUS_FAILED;
        if (retrial_print(*entry, &now, known, stdout))
            status = STATUS_BUGS;
        if (gdb && !replay_debug(replay, *entry, error))
            return STATUS_FAILED;
    }
    return status;
}

static enum status run(struct arguments *arguments, struct error *error)
{
    AUTO_WORDS ids = {0};
    for (size_t i = 1; i < arguments->operands.count; i++)
        words_add(&ids, arguments->operands.items[i]);
    arguments->campaign.folder = arguments->operands.items[0];
    arguments->campaign.stop = interrupt_catch();
    AUTO_KNOWN known = {0};
    CLEANUP(replay_close) struct replay replay = {0};
    if (!known_load(&known, arguments->known, error) ||
        !replay_open(&replay, &arguments->campaign, &ids, error))
        return STATUS_FAILED;
    if (arguments->gdb && replay.chosen.count != 1) {
        error_format(error, "--gdb needs one bug, not %zu.\nGive its id after the folder.",
                     replay.chosen.count);
        return STATUS_FAILED;
    }
    if (!replay.chosen.count)
        notice("%s has no bugs to replay.", arguments->campaign.folder);
    return replay_all(&replay, &known, arguments->gdb, error);
}

const struct command command_replay = {
    .name = "replay",
    .bit = REPLAY,
    .usage = "DIR [BUG...] [options] [-- PROGRAM ARGS...]",
    .summary = "Say which of a campaign's bugs still crash, in the same program or a new build.\n"
               "BUG is the id of a bug or a hang, or its first digits. The default is every bug.",
    .example = "symfuzz replay symfuzz-out -- build/pcf2bdf -o out.bdf @@",
    .takes_program = true,
    .operand = "a campaign folder",
    .most_operands = SIZE_MAX,
    .run = run,
};
