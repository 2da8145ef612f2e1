#include "report/retrial.h"

#include <string.h>

#include "report/describe.h"
#include "report/json.h"

void retrial_open(struct retrial *retrial, const struct replay *replay, const struct known *known)
{
    *retrial = (struct retrial){.replay = replay, .known = known};
    defects_collect(&retrial->defects, &replay->record, known);
}

void retrial_close(struct retrial *retrial)
{
    defects_free(&retrial->defects);
}

/* The saved finding that what happened is of, or NULL. */
static const struct entry *shown_entry(const struct retrial *retrial,
                                       const struct replayed *replayed)
{
    if (replayed->result == RETEST_SAME || replayed->result == RETEST_UNCHECKED)
        return replayed->saved;
    return record_find(&retrial->replay->record, replayed->now.cause);
}

static bool is_accepted(const struct retrial *retrial, const struct replayed *replayed)
{
    const struct entry *shown = shown_entry(retrial, replayed);
    return (replayed->now.finding.kind && known_has(retrial->known, &replayed->now.finding)) ||
           (shown && defects_know(&retrial->defects, retrial->known, shown));
}

/* A saved bug that now hangs has not got worse, but a corpus entry that does has. */
static bool fails(const struct retrial *retrial, const struct replayed *replayed)
{
    bool is_wrong = replayed->now.finding.kind
                        ? replayed->now.finding.identity.class == FINDING_CRASH || !replayed->saved
                        : replayed->result == RETEST_UNCHECKED;
    return is_wrong && !is_accepted(retrial, replayed);
}

bool retrial_fails(const struct retrial *retrial)
{
    LIST_EACH (replayed, &retrial->replay->inputs)
        if (fails(retrial, replayed))
            return true;
    return false;
}

static void describe_outcome(struct buffer *out, const struct replayed *replayed)
{
    static const char *const verbs[] = {[FINDING_CRASH] = "crashes",
                                        [FINDING_HANG] = "hangs",
                                        [FINDING_OUT_OF_MEMORY] = "runs out of memory"};
    const struct finding *now = &replayed->now.finding;
    const struct finding *before = replayed->saved ? &replayed->saved->finding : NULL;
    if (before && replayed->result <= RETEST_UNCHECKED) {
        buffer_printf(out, replayed->result == RETEST_UNCHECKED ? "not sure: was " : "fixed: was ");
        describe_headline(out, before);
        if (replayed->result == RETEST_UNCHECKED)
            buffer_printf(out, "; to see whether that is gone, %s",
                          replayed->saved->checker == CHECKER_HEAP ||
                                  replayed->saved->checker == CHECKER_MEMCHECK
                              ? "its checker has to be on"
                              : "name a sanitizer build with --check-with");
        else if (now->kind)
            buffer_printf(out, "; its input goes on to bug %s", replayed->now.cause);
        return;
    }
    bool is_moved = before && replayed->result == RETEST_DIFFERENT;
    buffer_printf(out, "%s %s",
                  before && now->identity.class == before->identity.class ? "still" : "now",
                  verbs[now->identity.class]);
    if (replayed->now.checker)
        buffer_printf(out, " under %s", checker_names[replayed->now.checker]);
    buffer_printf(
        out, "%s: ",
        is_moved && now->identity.class == before->identity.class ? ", but differently or at "
                                                                    "another address"
                                                                  : "");
    describe_headline(out, now);
    if (is_moved)
        buffer_printf(out, ", as %s", now->identity.id);
}

void retrial_print(const struct retrial *retrial, const struct replayed *replayed, FILE *out)
{
    AUTO_BUFFER line = {0};
    describe_outcome(&line, replayed);
    fprintf(out, "%s  %s%s\n",
            replayed->saved ? replayed->saved->finding.identity.id : replayed->now.source,
            buffer_text(&line),
            replayed->result && is_accepted(retrial, replayed) ? "  [known]" : "");
    fflush(out);
}

/* Gives the defects as they now are, and marks those that were tried. */
static bool *collect_tried(const struct retrial *retrial, struct defects *now)
{
    defects_collect(now, &retrial->replay->record, retrial->known);
    bool *tried = memory_zeroed(now->count + 1, sizeof *tried);
    LIST_EACH (replayed, &retrial->replay->inputs) {
        const struct defect *defect = replayed->saved ? defects_find(now, replayed->saved) : NULL;
        if (defect)
            tried[defect - now->items] = true;
    }
    return tried;
}

void retrial_print_totals(const struct retrial *retrial, FILE *out)
{
    AUTO_DEFECTS now;
    AUTO_FREE bool *tried = collect_tried(retrial, &now);
    size_t counts[STATE_REOPENED + 1] = {0}, total = 0, wrong = 0;
    for (size_t i = 0; i < now.count; i++) {
        counts[now.items[i].state] += tried[i];
        total += tried[i];
    }
    if (total)
        fprintf(out, "%zu defect%s", total, text_plural(total));
    const char *separator = ":";
    for (enum entry_state state = 0; state < COUNT_OF(counts); state++) {
        if (counts[state])
            fprintf(out, "%s %zu %s", separator, counts[state], entry_state_names[state]);
        separator = counts[state] ? "," : separator;
    }
    fputs(total ? ".\n" : "", out);
    LIST_EACH (replayed, &retrial->replay->inputs)
        wrong += !replayed->saved;
    size_t size = retrial->replay->corpus_size;
    if (size)
        fprintf(out, "%zu seed%s and corpus file%s: %zu more way%s to go wrong.\n", size,
                text_plural(size), text_plural(size), wrong, text_plural(wrong));
}

static json_t *replayed_json(const struct retrial *retrial, const struct replayed *replayed)
{
    static const char *const results[] = {"fixed", "fixed", "unsure", "different", "same"};
    const struct finding *now = &replayed->now.finding;
    AUTO_BUFFER title = {0};
    if (now->kind)
        describe_headline(&title, now);
    json_t *shown =
        now->kind ? json_pack("{ss ss ss ss?}", "id", now->identity.id, "kind", now->kind, "title",
                              buffer_text(&title), "checker", checker_names[replayed->now.checker])
                  : json_null();
    json_t *object = json_pack("{so sb}", "now", shown, "known", is_accepted(retrial, replayed));
    if (replayed->saved)
        json_object_update_new(object,
                               json_pack("{ss ss}", "id", replayed->saved->finding.identity.id,
                                         "result", results[replayed->result]));
    else
        json_object_set_new(object, "input", json_string(replayed->now.source));
    return object;
}

void retrial_json(const struct retrial *retrial, FILE *out)
{
    AUTO_DEFECTS now;
    AUTO_FREE bool *tried = collect_tried(retrial, &now);
    json_t *defects = json_array(), *findings = json_array(), *corpus = json_array();
    int counts[STATE_REOPENED + 1] = {0};
    for (size_t i = 0; i < now.count; i++) {
        if (tried[i])
            json_array_append_new(defects, report_defect_json(&now.items[i]));
        counts[now.items[i].state] += tried[i];
    }
    LIST_EACH (replayed, &retrial->replay->inputs)
        json_array_append_new(replayed->saved ? findings : corpus,
                              replayed_json(retrial, replayed));
    report_print_json(json_pack("{s{si si si} so so sI so so}", "totals", "open",
                                counts[STATE_OPEN], "fixed", counts[STATE_FIXED], "reopened",
                                counts[STATE_REOPENED], "defects", defects, "bugs", findings,
                                "corpus_size", (json_int_t)retrial->replay->corpus_size, "corpus",
                                corpus, "environment",
                                report_words_json(&retrial->replay->differences)),
                      out);
}

const struct entry *retrial_lead(const struct retrial *retrial)
{
    const struct entry *first = retrial->replay->inputs.items->saved;
    const struct defect *defect = defects_find(&retrial->defects, first);
    if (retrial->replay->inputs.count == 1 || !defect)
        return first;
    /* gdb can stop only at a crash. */
    LIST_EACH (entry, &defect->findings)
        if ((*entry)->checker < CHECKER_HEAP)
            return *entry;
    return defect->lead;
}
