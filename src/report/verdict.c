#include "report/verdict.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/repair.h"
#include "report/describe.h"
#include "report/report.h"

/* Fewer runs than this test little, however good the mutants. */
#define FEW_RUNS 500
/* Runs a second, below which a harness is far from its usual speed. */
#define SLOW_HARNESS 1000
/* Mutants have got past the first checks with this many new blocks; or with a few, if those are
 * this share of what the seeds reach. Fewer may be only the other ways to say no. */
#define FURTHER_BLOCKS 100
#define FURTHER_LEAST_BLOCKS 4
#define FURTHER_SHARE 0.2
/* New code is still turning up if some came after this share of the time. */
#define LATE_SHARE 0.5

const char *const level_names[LEVELS] = {"good", "weak", "none"};
const char *const level_headlines[LEVELS] = {"The program was tested effectively.",
                                             "The test was weak.", "Nothing was tested."};

PRINTF_LIKE(5)
static void add(struct verdict *verdict, const char *name, enum level level, const char *advice,
                const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    struct reason *place = LIST_APPEND(&verdict->reasons);
    for (; place > verdict->reasons.items && place[-1].level < level; place--)
        *place = place[-1];
    *place = (struct reason){name, level, buffer_take(&text), text_copy(advice)};
    verdict->level = GREATER(verdict->level, level);
}

static const char *fallback_reason(const struct report *report, const char *name)
{
    LIST_EACH (fallback, &report->fallbacks)
        if (!strcmp(fallback->name, name))
            return fallback->reason;
    return NULL;
}

bool verdict_rejects_seed(const struct verdict *verdict, const struct seed_record *seed)
{
    const struct evidence *evidence = &verdict->evidence;
    return evidence->is_probed && evidence->junk_status &&
           seed->ending == evidence->junk_status + 1 &&
           (evidence->seed_status != evidence->junk_status || evidence_seed_is_like_junk(evidence));
}

static bool got_further(const struct evidence *evidence)
{
    return evidence->new_blocks >= FURTHER_BLOCKS ||
           (evidence->new_blocks >= FURTHER_LEAST_BLOCKS &&
            (double)evidence->new_blocks >= FURTHER_SHARE * (double)evidence->seed_blocks);
}

static bool is_mute(const struct evidence *evidence)
{
    return evidence->seed_status && evidence->seed_status == evidence->junk_status &&
           !evidence->seed_blocks && !evidence->output && !evidence->zero_exits;
}

/* Returns whether that leaves nothing else worth saying. */
static bool judge_seeds(struct verdict *verdict, const struct report *report)
{
    static const char advice[] =
        "Run the command by hand on a sample. Mend the command, or give a sample that the program "
        "accepts.";
    const struct evidence *evidence = &verdict->evidence;
    const char *example = NULL;
    size_t tried = 0, rejected = 0;
    LIST_EACH (seed, &report->record.seeds) {
        tried += seed->ending > 0;
        if (verdict_rejects_seed(verdict, seed) && !rejected++)
            example = seed->name;
    }
    bool found = report->record.entries.count;
    if (rejected && rejected < tried) {
        add(verdict, "some-seeds-rejected", LEVEL_GOOD, "Replace them with files that it accepts.",
            "The program rejects %zu of %zu seeds, such as %s, as it does random bytes.", rejected,
            tried, example);
    } else if (rejected && (found || evidence->zero_exits || got_further(evidence))) {
        add(verdict, "seeds-rejected", LEVEL_WEAK, advice,
            "The program rejects every seed as it does random bytes, with status %" PRIu64
            ". Some mutants got further by themselves.",
            evidence->junk_status);
    } else if (rejected) {
        add(verdict, "all-rejected", LEVEL_NONE, advice,
            "The program fails on every seed as it does on random bytes, with status %" PRIu64
            ", and no mutant got further.",
            evidence->junk_status);
        return true;
    } else if (tried == 1 && is_mute(evidence) && !found) {
        add(verdict, "same-status", LEVEL_WEAK, advice,
            "The program prints nothing and exits with status %" PRIu64
            " on the seed, as on random bytes. Without coverage, that may or may not be a "
            "rejection.",
            evidence->seed_status);
    } else if (tried == 1 && evidence_seed_is_like_junk(evidence) && !got_further(evidence) &&
               !found) {
        add(verdict, "input-ignored", LEVEL_WEAK, advice,
            "The program does no more with the seed than with random bytes, and mutants changed "
            "little.");
    } else if (tried) {
        add(verdict, "seeds-accepted", LEVEL_GOOD,
            "More samples, which use other features of the format, reach more code.",
            tried == 1 ? "The program accepts the seed."
                       : "The program accepts all %zu seeds tried.",
            tried);
    }
    return false;
}

/* Returns whether the repairs get behind all that the seed's format is known to have. */
static bool judge_repairs(struct verdict *verdict)
{
    const struct evidence *evidence = &verdict->evidence;
    if (!evidence->repairs)
        return false;
    AUTO_BUFFER names = {0};
    repairs_describe(evidence->repairs, &names);
    if (evidence->repairs & REPAIRED_BY_PROGRAM)
        buffer_printf(&names, "%sa sum of the program's own", names.size ? ", " : "");
    add(verdict, "repaired", LEVEL_GOOD,
        "Some mutants were left unrepaired, to test the checks too. --without repair leaves all "
        "so.",
        "Mutants were repaired to get past: %s.", buffer_text(&names));
    return !evidence->packing || !strcmp(evidence->packing, "Ogg") ||
           evidence->repairs & ((1U << CODECS) - 1) ||
           ((!strcmp(evidence->packing, "zip") || !strcmp(evidence->packing, "7z")) &&
            evidence->accepted_finds);
}

static void judge_checksum(struct verdict *verdict, const struct report *report)
{
    const struct evidence *evidence = &verdict->evidence;
    if (judge_repairs(verdict) || !evidence_suggests_checksum(evidence))
        return;
    if (evidence->packing)
        add(verdict, "checksum", LEVEL_WEAK,
            "Give an uncompressed sample, or repair each mutant with --fixup COMMAND.",
            "The seed is %s data, whose %s most mutants. What the program does with the contents "
            "was hardly tested.",
            evidence->packing,
            evidence->repairs ? "compression stops" : "checksums or compression stop");
    else if (!evidence->accepted_finds && !report->defects.count)
        add(verdict, "checksum", LEVEL_WEAK,
            "If it verifies a checksum, switch that off, or repair each mutant with --fixup "
            "COMMAND.",
            "The program rejected %" PRIu64 " of %" PRIu64
            " inputs that differ from the seed in one bit, and accepted no mutant that reached new "
            "code.",
            evidence->rejected_flips, evidence->flips);
}

static void judge_runs(struct verdict *verdict, const struct report *report)
{
    double rate = report->seconds > 0 ? (double)report->runs / report->seconds : 0;
    if (verdict->evidence.is_harness && rate < SLOW_HARNESS)
        add(verdict, "harness", LEVEL_WEAK,
            "Name the harness itself, in a build that is not static, or link the harness with "
            "its driver library.",
            "The program is a libFuzzer harness, which makes only %.0f runs a second in this way.",
            rate);
    if (report->runs < FEW_RUNS)
        add(verdict, "few-runs", LEVEL_WEAK,
            "Give it a larger budget, more workers, a smaller sample, or arguments that make the "
            "program do less.",
            "Only %" PRIu64 " mutant%s ran.", report->runs, text_plural(report->runs));
}

static void judge_progress(struct verdict *verdict, const struct report *report)
{
    const struct part *part = report->longest;
    double last = part->timeline.count ? part->timeline.items[part->timeline.count - 1].seconds : 0;
    if (last > LATE_SHARE * part->seconds)
        add(verdict, "still-finding", LEVEL_GOOD,
            "Run the same command with a larger --time, or with --until-stale.",
            "New code was still turning up after %.1f of %.1f seconds.", last, part->seconds);
    else
        add(verdict, "stale", LEVEL_GOOD,
            "Try other samples, or other options of the program, as well as more time.",
            "No new code turned up in the last %.1f of %.1f seconds.", part->seconds - last,
            part->seconds);
}

static void judge_coverage(struct verdict *verdict, const struct report *report)
{
    static const char advice[] = "\"symfuzz coverage\" lists the largest parts that were never "
                                 "reached. Add samples that lead there.";
    const struct evidence *evidence = &verdict->evidence;
    const char *blindness = fallback_reason(report, "no-coverage");
    if (blindness) {
        add(verdict, "no-coverage", LEVEL_WEAK,
            "If this is a script or a wrapper, fuzz the program that it calls. Otherwise give many "
            "varied samples, and much time.",
            "There was no coverage to guide the mutants or to check the result%s",
            strchr(blindness, ':') ? strchr(blindness, ':') : ".");
    } else if (!report->covered) {
        add(verdict, "unmeasured", LEVEL_GOOD, "The default strategy, auto, measures and uses it.",
            "Coverage was not measured.");
    } else if (evidence->is_probed && !evidence->new_blocks && !report->defects.count) {
        add(verdict, "no-new-code", LEVEL_WEAK, advice,
            "No mutant reached any code that the seeds had not.");
    } else {
        if (evidence->new_blocks)
            add(verdict, "new-code", LEVEL_GOOD, advice,
                "%" PRIu64 " blocks and edges were reached, %" PRIu64 " of them only by mutants.",
                report->covered, LESSER(evidence->new_blocks, report->covered));
        judge_progress(verdict, report);
    }
}

static void judge_checkers(struct verdict *verdict, const struct report *report)
{
    static const char advice[] = "To see overflows on the stack and in globals too, name a build "
                                 "with ASan in --check-with.";
    const char *checkers = verdict->evidence.checkers;
    const char *hidden = fallback_reason(report, "unmended-options");
    if (hidden)
        add(verdict, "hidden-reports", LEVEL_WEAK,
            "Set the sanitizer's options in your own environment instead.",
            "A sanitizer's reports may have been hidden: %s", hidden);
    if (checkers)
        add(verdict, "checked", LEVEL_GOOD,
            report->record.settings.check_with.count || strstr(checkers, "own sanitizer")
                ? "Builds with other sanitizers, named in --check-with, see other errors."
                : advice,
            "Inputs were checked for silent errors by: %s.", checkers);
    else if (verdict->evidence.is_probed)
        add(verdict, "unchecked", LEVEL_GOOD,
            "Name a build with ASan in --check-with, or add --with heap-check if it was left off.",
            "No checker was on, so only errors that crash could be found.");
}

void verdict_reach(struct verdict *verdict, const struct report *report)
{
    *verdict = (struct verdict){0};
    if (!strcmp(report->strategy, STRATEGY_TRIAGE))
        return;
    LIST_EACH (part, &report->record.parts)
        evidence_add(&verdict->evidence, &part->evidence);
    if (judge_seeds(verdict, report))
        return;
    judge_checksum(verdict, report);
    judge_runs(verdict, report);
    if (report->runs)
        judge_coverage(verdict, report);
    judge_checkers(verdict, report);
}

void verdict_free(struct verdict *verdict)
{
    LIST_EACH (reason, &verdict->reasons) {
        free(reason->text);
        free(reason->advice);
    }
    free(verdict->reasons.items);
    evidence_free(&verdict->evidence);
}

void verdict_describe(const struct verdict *verdict, struct buffer *out)
{
    if (!verdict->reasons.count)
        return;
    buffer_printf(out, "Verdict: %s\n", level_headlines[verdict->level]);
    LIST_EACH (reason, &verdict->reasons)
        buffer_printf(out, "  %s %s\n    Next: %s\n", reason->level ? "!" : "-", reason->text,
                      reason->advice);
    if (verdict->level && verdict->evidence.output) {
        buffer_printf(out, "  The program's last output on the seed:\n");
        describe_lines(out, verdict->evidence.output);
    }
    buffer_printf(out, "\n");
}
