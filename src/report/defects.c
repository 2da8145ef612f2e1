#include "report/defects.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "report/views/describe.h"
#include "triage/grouping.h"

static const char *const reasons[KIND_COUNT + 1] = {
    [KIND_SMASHED_STACK] = "it overwrites the stack",
    [KIND_BAD_JUMP] = "it jumps to an address that holds no code",
    [KIND_USE_AFTER_FREE] = "it uses memory that may by then hold something else",
    [KIND_HEAP_OVERFLOW_WRITE] = "it writes outside a buffer",
    [KIND_STACK_OVERFLOW_WRITE] = "it writes outside a buffer",
    [KIND_GLOBAL_OVERFLOW_WRITE] = "it writes outside a buffer",
    [KIND_DOUBLE_FREE] = "it frees a block twice, which corrupts the heap",
    [KIND_INVALID_FREE] = "it frees what is no block, which corrupts the heap",
    [KIND_HEAP_CORRUPTION] = "it corrupts the heap",
    [KIND_WILD_WRITE] = "it writes where it has no right to",
    [KIND_SANITIZER] = "a sanitizer objects to it",
    [KIND_HEAP_OVERFLOW_READ] = "it reads outside a buffer, and was not seen to write there",
    [KIND_STACK_OVERFLOW_READ] = "it reads outside a buffer, and was not seen to write there",
    [KIND_GLOBAL_OVERFLOW_READ] = "it reads outside a buffer, and was not seen to write there",
    [KIND_WILD_READ] = "it reads where it has no right to, and was not seen to write there",
    [KIND_MEMCHECK] = "Memcheck objects to it",
    [KIND_UNINITIALIZED] = "it depends on a value that was never set",
    [KIND_ILLEGAL_INSTRUCTION] = "it runs into a trap, or into what is no instruction",
    [KIND_NULL_WRITE] = "it only crashes, on a null pointer",
    [KIND_NULL_READ] = "it only crashes, on a null pointer",
    [KIND_STACK_EXHAUSTION] = "it only crashes, by using up the stack",
    [KIND_ARITHMETIC] = "it only crashes, on a division",
    [KIND_ASSERTION] = "the program notices, and stops itself",
    [KIND_PANIC] = "the runtime notices, and stops the program",
    [KIND_ABORT] = "the program stops itself",
    [KIND_EXIT] = "the program exits with a status that counts as a crash",
    [KIND_LEAK] = "it only wastes memory",
    [KIND_UNKNOWN] = "it was seen once, and never again",
    [KIND_OUT_OF_MEMORY] = "it uses up memory",
    [KIND_HANG] = "it does not end",
    [KIND_COUNT] = "its kind is not known to this version",
};

/* A sanitizer's report ranks as the heap checker's of the same error would. */
static enum kind rank_of(const struct finding *finding)
{
    static const struct {
        const char *words;
        enum kind kind;
    } reports[] = {
        {"use-after-free", KIND_USE_AFTER_FREE}, {"double-free", KIND_DOUBLE_FREE},
        {"attempting free", KIND_INVALID_FREE},  {", WRITE of", KIND_HEAP_OVERFLOW_WRITE},
        {", READ of", KIND_HEAP_OVERFLOW_READ},  {"uninitialized", KIND_UNINITIALIZED}};
    enum kind kind = finding_kind(finding);
    for (size_t i = 0; kind == KIND_SANITIZER && finding->detail && i < COUNT_OF(reports); i++)
        if (strstr(finding->detail, reports[i].words))
            return reports[i].kind;
    return kind;
}

struct candidate_lead {
    const struct entry *entry;
    const struct member *member;
};

/* By defect; within one, the best to show it by comes first. */
static int compare_leads(const void *left, const void *right)
{
    const struct candidate_lead *both[] = {left, right};
    uint64_t keys[2][8];
    for (size_t i = 0; i < 2; i++) {
        const struct entry *entry = both[i]->entry;
        const struct member *member = both[i]->member;
        memcpy(keys[i],
               (uint64_t[]){member->group, member->is_effect, entry->state == STATE_FIXED,
                            !member->follows_read, !member->is_checked,
                            SHORTEST_FINAL - entry->shortening, !entry->minimized,
                            entry->shortening ? entry->shortest_size : entry->size},
               sizeof keys[i]);
    }
    for (size_t i = 0; i < COUNT_OF(*keys); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return strcmp(both[0]->member->id, both[1]->member->id);
}

static int compare_defects(const void *left, const void *right)
{
    const struct defect *a = left, *b = right;
    int order = (a->state == STATE_FIXED) - (b->state == STATE_FIXED);
    order = order ? order : (int)a->severity - (int)b->severity;
    return order ? order : strcmp(a->id, b->id);
}

/* A list of single bugs covers the defect if it has every crash, whatever checkers have added. */
static bool is_known(const struct defect *defect, const struct known *known)
{
    bool any = false, all_crashes = true;
    /* A list that was written before a fix must not excuse the bug's return. */
    if (defect->state == STATE_REOPENED)
        return false;
    LIST_EACH (entry, &defect->findings) {
        if (known_has_defect(known, &(*entry)->finding))
            return true;
        bool is_listed = known_has(known, &(*entry)->finding);
        any |= is_listed;
        all_crashes &= is_listed || (*entry)->checker || (*entry)->state == STATE_FIXED;
    }
    return any && all_crashes;
}

static bool is_same_line(const struct frame *a, const struct frame *b)
{
    if (!a || !b)
        return a == b;
    return a->file && b->file
               ? a->line == b->line && !strcmp(file_base_name(a->file), file_base_name(b->file))
               : a->offset == b->offset && !strcmp(a->module, b->module);
}

static bool is_same_place(const struct finding *a, const struct finding *b)
{
    return is_same_line(grouping_site(&a->frames), grouping_site(&b->frames)) &&
           is_same_line(grouping_blamed(a), grouping_blamed(b));
}

static void add_place(struct defect *defect, const struct entry *entry)
{
    LIST_EACH (place, &defect->places)
        if (is_same_place(&(*place)->finding, &entry->finding))
            return;
    *LIST_APPEND(&defect->places) = entry;
}

static void fill(struct defect *defect, const struct candidate_lead *first, size_t count)
{
    const struct entry *founder = defect->lead = first->entry;
    defect->state = STATE_FIXED;
    defect->severity = KIND_COUNT;
    for (const struct candidate_lead *each = first; each < first + count; each++) {
        const struct entry *entry = *LIST_APPEND(&defect->findings) = each->entry;
        if (entry->found_after < founder->found_after ||
            (entry->found_after == founder->found_after &&
             strcmp(each->member->id, founder->finding.identity.id) < 0))
            founder = entry;
        if (entry->state != STATE_FIXED && defect->state != STATE_REOPENED)
            defect->state = entry->state;
        defect->hits += entry->hits;
        add_place(defect, entry);
        if (each->member->is_effect)
            continue;
        defect->causes++;
        defect->severity = LESSER(defect->severity, rank_of(&entry->finding));
        AUTO_FREE char *signature = grouping_signature(&entry->finding);
        if (signature && !words_contain(&defect->signatures, signature))
            words_add(&defect->signatures, signature);
    }
    defect->reason = reasons[defect->severity];
    grouping_defect_id(defect->id, founder->finding.identity.id);
}

void defects_collect(struct defects *defects, const struct record *record,
                     const struct known *known)
{
    size_t most = record->entries.count + 1, count = 0;
    *defects = (struct defects){.record = record, .by_entry = memory_zeroed(most, sizeof(void *))};
    AUTO_FREE struct member *members = memory_zeroed(most, sizeof *members);
    AUTO_FREE struct candidate_lead *bugs = memory_zeroed(most, sizeof *bugs);
    LIST_EACH (entry, &record->entries) {
        if (entry->finding.identity.class != FINDING_CRASH)
            continue;
        members[count] = grouping_member(entry);
        bugs[count] = (struct candidate_lead){entry, &members[count]};
        count++;
    }
    grouping_run(members, count);
    qsort(bugs, count, sizeof *bugs, compare_leads);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && bugs[end].member->group == bugs[first].member->group)
            end++;
        struct defect *defect = LIST_APPEND(defects);
        fill(defect, bugs + first, end - first);
        defect->is_known = is_known(defect, known);
        defects->to_fix += !defect->is_known && defect->state != STATE_FIXED;
    }
    if (defects->count)
        qsort(defects->items, defects->count, sizeof *defects->items, compare_defects);
    LIST_EACH (defect, defects) {
        LIST_EACH (entry, &defect->findings)
            defects->by_entry[*entry - record->entries.items] = defect;
        LIST_EACH (other, defects)
            defect->has_twin |= other != defect &&
                                !strcmp(other->lead->finding.kind, defect->lead->finding.kind) &&
                                is_same_place(&other->lead->finding, &defect->lead->finding);
    }
}

void defects_free(struct defects *defects)
{
    LIST_EACH (defect, defects) {
        free(defect->findings.items);
        free(defect->places.items);
        words_free(&defect->signatures);
    }
    free(defects->items);
    free(defects->by_entry);
}

const struct defect *defects_find(const struct defects *defects, const struct entry *entry)
{
    return defects->by_entry[entry - defects->record->entries.items];
}

bool defects_know(const struct defects *defects, const struct known *known,
                  const struct entry *entry)
{
    const struct defect *defect = defects_find(defects, entry);
    return (defect && defect->is_known) ||
           (entry->state != STATE_REOPENED && known_has(known, &entry->finding));
}

void defect_title(struct buffer *out, const struct defect *defect)
{
    const struct finding *finding = &defect->lead->finding;
    const struct frames *frames = &finding->frames;
    const struct frame *blamed = grouping_blamed(finding), *caller = grouping_client(finding);
    describe_headline(out, finding);
    if (defect->has_twin && finding_kind(finding) != KIND_PANIC && blamed &&
        blamed + 1 < frames->items + frames->count) {
        buffer_printf(out, ", called from ");
        describe_frame(out, GREATER(caller, blamed + 1));
    }
}

char *defect_input(const struct defect *defect)
{
    return entry_path(defect->lead, defect->lead->shortening ? ENTRY_SHORTEST : ENTRY_MINIMIZED);
}

static bool fits_fixed(const struct defects *defects, const char *signature)
{
    LIST_EACH (defect, defects)
        LIST_EACH (entry, &defect->findings)
            if (defect->state != STATE_OPEN &&
                grouping_signature_fits(signature, &(*entry)->finding))
                return true;
    return false;
}

/* Callers are added until the line no longer names a bug that was fixed. If none helps, nothing in
 * a stack tells the two apart. Two marks let the line match with or without the source at hand. */
static char *known_line(const struct defects *defects, const struct finding *finding)
{
    for (unsigned callers = 0; callers < finding->frames.count; callers++) {
        char *signature = grouping_long_signature(finding, 2, callers);
        if (!fits_fixed(defects, signature))
            return signature;
        free(signature);
    }
    return grouping_long_signature(finding, 2, 0);
}

void defects_write_known(const struct defects *defects, struct buffer *out)
{
    LIST_EACH (defect, defects) {
        if (defect->state == STATE_FIXED)
            continue;
        buffer_printf(out, "# %s",
                      defect->state == STATE_REOPENED ? "Reopened, so it cannot be known: " : "");
        defect_title(out, defect);
        buffer_printf(out, "\n");
        AUTO_WORDS lines = {0};
        for (size_t i = 0; defect->state == STATE_OPEN && i < GREATER(defect->causes, 1); i++) {
            AUTO_FREE char *signature = known_line(defects, &defect->findings.items[i]->finding);
            const char *line = signature ? signature : defect->id;
            if (!words_contain(&lines, line))
                buffer_printf(out, "%s\n", line);
            words_add(&lines, line);
        }
    }
}
