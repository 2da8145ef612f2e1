#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "campaign/rig.h"
#include "cli/command.h"
#include "cli/interrupt.h"
#include "report/views/describe.h"
#include "report/views/ticket.h"
#include "report/why/explanation.h"

/* What "git bisect run" takes for a commit that cannot be judged. */
#define STATUS_CANNOT_TELL ((enum status)125)

/* Another error may hide the one that is looked for, and so may a hang. */
static enum status judge_commit(const char *wanted, const struct finding *finding,
                                struct error *error)
{
    AUTO_KNOWN known = {0};
    known_parse(&known, wanted, strlen(wanted));
    AUTO_BUFFER headline = {0};
    describe_headline(&headline, finding);
    if (finding->identity.class == FINDING_CRASH &&
        (!strcmp(wanted, "any") || known_has(&known, finding))) {
        printf("%s\n", buffer_text(&headline));
        return STATUS_BUGS;
    }
    error_format(error, "this build goes wrong in another way: %s.", buffer_text(&headline));
    return STATUS_FAILED;
}

static void print_ticket(const struct rig *rig, const struct entry *entry,
                         const struct input *input, const atomic_bool *stop)
{
    AUTO_BUFFER text = {0};
    json_auto_t *explanation =
        entry->finding.identity.class == FINDING_CRASH
            ? explanation_make(&rig->programs.program, entry, input, NULL, stop)
            : NULL;
    ticket_of_file(&text, input->path, &rig->settings, entry, explanation);
    fputs(buffer_text(&text), stdout);
}

static enum status check(struct arguments *arguments, struct error *error)
{
    struct campaign_options *options = &arguments->campaign;
    const char *path = options->inputs.items[0];
    AUTO_BUFFER bytes = {0};
    options->stop = interrupt_catch();
    if (options->inputs.count > 1) {
        error_format(error, "check takes one file.\nFor several, use \"symfuzz triage\".");
        return STATUS_FAILED;
    }
    if (!file_read(path, "the file", MAX_SEED_SIZE, &bytes, error))
        return STATUS_FAILED;
    struct input input = {bytes.data, bytes.size, .extension = names_extension(path), .path = path};
    CLEANUP(rig_close) struct rig rig = {0};
    rig_take_settings(&rig, &(struct settings){0}, &options->settings);
    AUTO_RETEST retest = {0};
    CLEANUP(entry_free) struct entry entry = {0};
    if (!rig_open(&rig, options, &input, false, EXECUTOR_SPAWN, error) ||
        !retest_input(&rig.runners, &input, &retest, error))
        return STATUS_FAILED;
    rig_make_entry(&retest, path, &entry);
    if (!entry.finding.kind) {
        printf("Nothing went wrong.\n");
        return STATUS_CLEAN;
    }
    AUTO_RETEST further = {0};
    CLEANUP(entry_free) struct entry later = {0};
    if (!retest_past_read(&rig.runners, &input, &entry, &further, error))
        return STATUS_FAILED;
    rig_make_entry(&further, path, &later);
    if (arguments->bisect) {
        enum status status = judge_commit(arguments->bisect, &entry.finding, error);
        return status == STATUS_FAILED && later.finding.kind
                   ? judge_commit(arguments->bisect, &later.finding, error)
                   : status;
    }
    if (entry.checker == CHECKER_HEAP && !kind_is_of_variable(finding_kind(&entry.finding)) &&
        !retest_with_memcheck(&rig.runners, &input, &entry.memcheck, &entry.finding.report, error))
        return STATUS_FAILED;
    print_ticket(&rig, &entry, &input, options->stop);
    if (later.finding.kind) {
        printf("\nAfter that read, the run goes on to a worse error.\n\n");
        print_ticket(&rig, &later, &input, options->stop);
    }
    return entry.finding.identity.class == FINDING_CRASH ? STATUS_BUGS : STATUS_CLEAN;
}

static enum status run(struct arguments *arguments, struct error *error)
{
    enum status status = check(arguments, error);
    const atomic_bool *stop = arguments->campaign.stop;
    if (status != STATUS_FAILED || !arguments->bisect)
        return status;
    notice("%s", error->text);
    /* From 128 on, a status ends the whole search. */
    return *stop ? (enum status)(128 + SIGINT) : STATUS_CANNOT_TELL;
}

const struct command command_check = {
    .name = "check",
    .bit = CHECK,
    .usage = "-i FILE [options] -- PROGRAM ARGS...",
    .summary = "Run the program on one file under the checkers, and explain the first error.\n"
               "It shows the errors that do not crash a plain run. Nothing is saved.",
    .example = "symfuzz check -i minimized.pcf -- pcf2bdf -o out.bdf @@",
    .needs_inputs = true,
    .needs_program = true,
    .takes_program = true,
    .run = run,
};
