#include "search/findings/retest.h"

#include <stdlib.h>
#include <string.h>

#include "binary/runtime.h"
#include "store/conditions.h"
#include "triage/stacks/source.h"

/* A bug that did not always reproduce is tried this many times more before it counts as gone. */
#define EXTRA_ROUNDS 10

void retest_free(struct retest *retest)
{
    finding_free(&retest->now);
    free(retest->doubt);
}

static enum retest_result compare(struct crash_table *table, struct crash_record *record,
                                  const struct finding *before, const struct finding *now)
{
    struct crash_record *alike = crash_table_find_alike(table, now, "-", record);
    if (alike)
        return crash_table_share_defect(table, record, alike) ? RETEST_SAME : RETEST_OTHER;
    return before->signature && now->signature && !strcmp(before->signature, now->signature)
               ? RETEST_SAME
               : RETEST_DIFFERENT;
}

struct trial {
    struct crash_table *table;
    struct crash_record *record;
    const struct finding *before;
    const struct input *input;
    struct retest *retest;
    bool met_limit;      /* under a checker, which so did not see the whole run */
    const char *refused; /* what confinement denied a run that then crashed, or NULL */
};

static bool try_with(struct trial *trial, struct runner *runner, unsigned rounds,
                     struct error *error)
{
    CLEANUP(finding_free) struct finding now = {0};
    while (!now.kind && rounds--)
        if (!triage_confirm(runner->triage, trial->input, NULL, &now, error))
            return false;
    trial->refused = now.refused ? now.refused : trial->refused;
    trial->met_limit =
        now.kind && runner->profile->program->checker && now.identity.class != FINDING_CRASH;
    if (!now.kind || trial->met_limit)
        return true;
    struct retest *retest = trial->retest;
    enum retest_result result = compare(trial->table, trial->record, trial->before, &now);
    if (result > retest->result) {
        struct finding earlier = retest->now;
        *retest = (struct retest){result, now, .shown_by = runner->profile};
        now = earlier;
    }
    return true;
}

/* A build with a sanitizer sees all that the heap checker does. */
static struct runner *find_witness(struct runners *runners, const struct entry *entry)
{
    struct runner *own = runners_for(runners, entry);
    if (own || (entry->checker != CHECKER_SANITIZER && entry->checker != CHECKER_HEAP))
        return own;
    return runners->plain.profile->program->sanitized ? &runners->plain
                                                      : runners_find(runners, CHECKER_SANITIZER);
}

/* Whether an overflow of the stack or of a global variable crashes depends on where the compiler
 * has put things, and only a sanitizer sees it for sure. */
static bool may_be_hidden(struct runners *runners, const struct entry *entry)
{
    enum kind kind = finding_kind(&entry->finding);
    bool is_damage = kind == KIND_SMASHED_STACK || kind == KIND_BAD_JUMP ||
                     kind == KIND_WILD_WRITE || kind == KIND_WILD_READ;
    const char *old = runners->checkers->stored->producer, *new = runners->checkers->now->producer;
    return old && new &&strcmp(old, new) != 0 && is_damage && !*entry->cause &&
           !runners->plain.profile->program->sanitized && !runners_find(runners, CHECKER_SANITIZER);
}

/* The settings know only the code that a seed runs. This input may load a plugin, start a helper or
 * need a sanitizer build. */
static bool is_rebuilt(const struct entry *entry, const struct runner *witness)
{
    const char *build = witness->profile->build;
    bool has_changed = build && entry->checked_with && strcmp(build, entry->checked_with) != 0;
    const char *last = "";
    LIST_EACH (frame, &entry->finding.frames) {
        if (!frame->path || !frame->build_id || runtime_is_module(frame->module) ||
            !strcmp(frame->path, last))
            continue;
        CLEANUP(binary_close) struct binary binary;
        binary_open(&binary, last = frame->path);
        AUTO_FREE char *build_id = source_build_id(&binary);
        has_changed |= build_id && strcmp(build_id, frame->build_id) != 0;
    }
    return has_changed;
}

/* Whether the bounds that showed an error in a variable are no longer known. */
static bool lacks_bounds(const struct runners *runners, const struct finding *finding,
                         const struct runner *witness)
{
    const struct program *program = witness->profile->program;
    if (!kind_is_of_variable(finding_kind(finding)) || !program->heap)
        return false;
    const struct frame *site = finding->frames.items;
    bool is_in_library = site && site->path && strstr(site->module, ".so");
    const char *path = is_in_library ? site->path : program->reader;
    const struct code_module *code = path ? modules_find(path) : NULL;
    bool had_information = (finding->detail && strstr(finding->detail, ", a local")) ||
                           (!is_in_library && runners->checkers->stored->producer);
    return !program->heap->bounds.atlas ||
           (had_information && code && !bounds_has_debug_information(&program->heap->bounds, code));
}

/* Why a clean run does not prove a fix, or NULL. */
static char *find_doubt(struct runners *runners, const struct entry *entry,
                        const struct runner *witness, bool met_limit, const char *refused)
{
    if (refused)
        return text_format("it crashes after being denied %s", refused);
    if (!witness && (entry->checker == CHECKER_HEAP || entry->checker == CHECKER_MEMCHECK))
        return text_copy("to see whether that is gone, its checker has to be on");
    if (!witness || may_be_hidden(runners, entry))
        return text_copy("to see whether that is gone, name a sanitizer build with --check-with");
    if (lacks_bounds(runners, &entry->finding, witness))
        return text_copy("to see whether that is gone, bounds-check has to be on, and the build "
                         "must have debug information (-g)");
    if (met_limit)
        return text_copy("its checker ran out of time or memory, so raise -t or -m");
    return conditions_doubt(runners->checkers->stored, entry, runners->checkers->now,
                            is_rebuilt(entry, witness));
}

bool retest_entry(struct runners *runners, struct crash_table *table, struct crash_record *record,
                  const struct entry *entry, const struct input *input, struct retest *retest,
                  struct error *error)
{
    const struct finding *before = &entry->finding;
    struct trial trial = {table, record, before, input, .retest = retest};
    struct runner *witness = find_witness(runners, entry);
    *retest = (struct retest){0};
    if (witness &&
        !try_with(&trial, witness, before->crashes < before->tries ? 1 + EXTRA_ROUNDS : 1, error))
        return false;
    bool met_limit = trial.met_limit;
    size_t count = before->identity.class == FINDING_CRASH ? runners->checkers->list.count : 0;
    for (size_t i = 0; i <= count && retest->result != RETEST_SAME; i++) {
        if (i < count && runners->checkers->list.items[i]->program.checker >= CHECKER_LEAKS)
            continue;
        struct runner *runner = i < count ? runners_at(runners, i) : &runners->plain;
        if (runner != witness && !try_with(&trial, runner, 1, error))
            return false;
    }
    if (retest->result < RETEST_UNCHECKED &&
        (retest->doubt = find_doubt(runners, entry, witness, met_limit, trial.refused)))
        retest->result = RETEST_UNCHECKED;
    return true;
}

bool retest_input(struct runners *runners, const struct input *input, struct retest *retest,
                  struct error *error)
{
    const struct checkers *checkers = runners->checkers;
    *retest = (struct retest){0};
    for (size_t i = 0; i <= checkers->list.count && !retest->now.kind; i++) {
        bool is_plain = i == checkers->list.count;
        if (!is_plain && checkers->list.items[i]->program.checker == CHECKER_MEMCHECK &&
            !checkers->wants_memcheck)
            continue;
        struct runner *runner = is_plain ? &runners->plain : runners_at(runners, i);
        struct outcome outcome;
        if (!runner_try(runner, input, runner->options.executor, runner->options.seconds, &outcome,
                        error))
            return false;
        if (outcome.found && (is_plain || outcome.identity.class == FINDING_CRASH) &&
            !triage_confirm(runner->triage, input, &outcome.identity, &retest->now, error))
            return false;
        retest->shown_by = runner->profile;
    }
    retest->result = retest->now.kind ? RETEST_DIFFERENT : RETEST_CLEAN;
    return true;
}

bool retest_past_read(struct runners *runners, const struct input *input, const struct entry *first,
                      struct retest *retest, struct error *error)
{
    *retest = (struct retest){0};
    if (first->checker != CHECKER_HEAP || !text_starts_with(first->finding.detail, "read"))
        return true;
    struct runner *runner = runners_past_reads(runners);
    struct outcome outcome;
    retest->shown_by = runner->profile;
    return runner_try(runner, input, runner->options.executor, runner->options.seconds, &outcome,
                      error) &&
           (!outcome.identity.objected || outcome.is_bad_read ||
            triage_confirm(runner->triage, input, &outcome.identity, &retest->now, error));
}

bool retest_with_memcheck(struct runners *runners, const struct input *input,
                          enum memcheck_result *result, char **report, struct error *error)
{
    struct runner *runner = runners_find(runners, CHECKER_MEMCHECK);
    CLEANUP(finding_free) struct finding now = {0};
    if (runner && !triage_confirm(runner->triage, input, NULL, &now, error))
        return false;
    bool objects = now.identity.objected && finding_kind(&now) <= KIND_MEMCHECK;
    *result = !runner ? MEMCHECK_UNAVAILABLE : objects ? MEMCHECK_CONFIRMED : MEMCHECK_SILENT;
    if (objects && report) {
        free(*report);
        *report = now.report;
        now.report = NULL;
    }
    return true;
}
