#include "results/grouping.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/table.h"
#include "triage/identity.h"
#include "triage/shape.h"

/* A chain of helpers is followed no further. */
#define MOST_HELPERS 3

static const struct frame *next_own(const struct frames *frames, const struct frame *from)
{
    for (; from && from < frames->items + frames->count; from++)
        if (!frame_is_from_system_header(from))
            return from;
    return NULL;
}

const struct frame *grouping_site(const struct frames *frames)
{
    const struct frame *own = next_own(frames, frames->items);
    return own || !frames->count ? own : frames->items;
}

const struct frame *grouping_culprit(const struct frames *frames, bool of_block)
{
    const struct frame *frame = grouping_site(frames);
    for (int i = 0; frame && i < MOST_HELPERS; i++) {
        const struct frame *caller = next_own(frames, frame + 1);
        bool is_named = frame->function && (of_block ? shape_is_named_wrapper(frame->function)
                                                     : shape_is_named_helper(frame->function));
        if (!caller || !(frame->is_helper || is_named) ||
            (frame->function && !strcmp(frame->function, "main")))
            break;
        frame = caller;
    }
    return frame;
}

static bool detail_has(const struct finding *finding, const char *words)
{
    return finding->detail && strstr(finding->detail, words);
}

const char *grouping_family(const struct finding *finding)
{
    switch (finding_kind(finding)) {
    case KIND_BAD_JUMP:
    case KIND_HEAP_OVERFLOW_WRITE:
    case KIND_HEAP_OVERFLOW_READ:
    case KIND_WILD_WRITE:
    case KIND_WILD_READ:
    case KIND_NULL_WRITE:
    case KIND_NULL_READ:
        return "access";
    case KIND_DOUBLE_FREE:
    case KIND_INVALID_FREE:
    case KIND_HEAP_CORRUPTION:
        return "allocator";
    case KIND_SANITIZER:
        if (!detail_has(finding, "AddressSanitizer"))
            return finding->kind;
        return detail_has(finding, "use-after-free") ? kind_names[KIND_USE_AFTER_FREE]
               : detail_has(finding, "attempting")   ? "allocator"
                                                     : "access";
    default:
        return finding->kind;
    }
}

static uint64_t hash_frame(uint64_t hash, const struct frame *frame)
{
    if (!frame->file)
        return identity_mix(hash, table_key(frame->module), frame->offset);
    hash = identity_mix(hash, table_key(file_base_name(frame->file)), frame->column);
    return frame->label && strchr(frame->label, '+')
               ? identity_mix(hash, table_key(frame->label), 0)
               : identity_mix(hash, frame->line, 0);
}

/* The frame that is to blame, as hash. A helper may have several places that fail for one caller.
 */
static uint64_t hash_culprit(uint64_t hash, const struct frames *frames, bool of_block)
{
    const struct frame *culprit = grouping_culprit(frames, of_block);
    return culprit ? hash_frame(hash, culprit) | 1 : 0;
}

static uint64_t find_place(const struct finding *finding)
{
    enum kind kind = finding_kind(finding);
    const struct frame *site = grouping_site(&finding->frames);
    uint64_t family = table_key(grouping_family(finding));
    /* Their ids are of a function, or of a set of them, already. */
    if (!site || kind == KIND_STACK_EXHAUSTION || kind == KIND_SMASHED_STACK)
        return table_key(finding->signature ? finding->signature : finding->identity.id);
    /* A compiler may join the calls of several assertions. */
    if (kind == KIND_ASSERTION && finding->detail)
        family = identity_mix(family, table_key(finding->detail), 0);
    if (!strcmp(grouping_family(finding), kind_names[KIND_USE_AFTER_FREE]))
        family = identity_mix(family, hash_culprit(0, &finding->freed, true), 0);
    return kind == KIND_PANIC ? hash_frame(family, site)
                              : hash_culprit(family, &finding->frames, kind == KIND_LEAK);
}

static uint64_t find_origin(const struct finding *finding)
{
    uint64_t allocation = hash_culprit(0, &finding->allocated, true);
    if (!strcmp(grouping_family(finding), kind_names[KIND_USE_AFTER_FREE]))
        return allocation ? hash_culprit(allocation, &finding->freed, true) : 0;
    if (!finding->reads_off_end)
        return 0;
    return finding->variable ? table_key(finding->variable) | 1 : allocation;
}

struct member grouping_member(const struct entry *entry)
{
    const struct finding *finding = &entry->finding;
    struct member member = {.place = find_place(finding),
                            .origin = find_origin(finding),
                            .input = entry->minimized ? table_key(entry->digest) | 1 : 0,
                            .is_checked = entry->checker || finding->report};
    memcpy(member.id, finding->identity.id, ID_SIZE);
    memcpy(member.cause, entry->cause, ID_SIZE);
    return member;
}

static size_t root_of(struct member *members, size_t index)
{
    while (members[index].group != index)
        index = members[index].group = members[members[index].group].group;
    return index;
}

static void join(struct member *members, size_t a, size_t b)
{
    a = root_of(members, a);
    b = root_of(members, b);
    members[GREATER(a, b)].group = LESSER(a, b);
}

static void join_by_key(struct member *members, struct table *seen, uint64_t key, size_t index)
{
    uint64_t earlier;
    if (table_get(seen, key, &earlier))
        join(members, earlier, index);
    else
        table_put(seen, key, index);
}

/* A site joins others by its origin only if all that checkers found there agrees on that. Else one
 * function that reads many buffers would tie them all together. */
static void join_by_origin(struct member *members, size_t count)
{
    AUTO_FREE uint64_t *origins = memory_zeroed(count + 1, sizeof *origins);
    AUTO_FREE bool *is_mixed = memory_zeroed(count + 1, sizeof *is_mixed);
    for (size_t i = 0; i < count; i++) {
        size_t root = root_of(members, i);
        if (members[i].is_effect || !members[i].origin)
            continue;
        is_mixed[root] |= origins[root] && origins[root] != members[i].origin;
        origins[root] = members[i].origin;
    }
    AUTO_TABLE seen = {0};
    for (size_t i = 0; i < count; i++)
        if (origins[i] && !is_mixed[i])
            join_by_key(members, &seen, origins[i], i);
}

size_t grouping_run(struct member *members, size_t count)
{
    AUTO_TABLE ids = {0};
    AUTO_TABLE places = {0};
    for (size_t i = 0; i < count; i++) {
        members[i].group = i;
        table_put(&ids, table_key(members[i].id), i);
    }
    for (size_t i = 0; i < count; i++) {
        members[i].is_effect = strcmp(members[i].cause, members[i].id) != 0 &&
                               table_get(&ids, table_key(members[i].cause), NULL);
        if (!members[i].is_effect)
            join_by_key(members, &places, members[i].place, i);
    }
    join_by_origin(members, count);
    AUTO_TABLE inputs = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t cause;
        if (members[i].is_effect && table_get(&ids, table_key(members[i].cause), &cause))
            join(members, cause, i);
        /* One smallest input that ends now here and now there has one fault. */
        else if (members[i].input && !members[i].is_checked)
            join_by_key(members, &inputs, members[i].input, i);
    }
    size_t defects = 0;
    for (size_t i = 0; i < count; i++)
        defects += (members[i].group = root_of(members, i)) == i;
    return defects;
}

void grouping_defect_id(char out[ID_SIZE], const char *finding_id)
{
    char digest[DIGEST_SIZE];
    names_digest(digest, finding_id, strlen(finding_id), "defect");
    snprintf(out, ID_SIZE, "%.*s", ID_SIZE - 1, digest);
}

/* "#" would start a comment in a list of known bugs. */
static char *label_of(const struct frame *frame)
{
    const char *name = frame->label ? frame->label : frame->function;
    return name ? text_replace(name, "#", "_")
                : text_format("%s+0x%" PRIx64, frame->module, frame->offset);
}

char *grouping_signature(const struct finding *finding)
{
    const struct frames *frames = &finding->frames;
    enum kind kind = finding_kind(finding);
    const struct frame *frame = grouping_site(frames);
    if (!frame)
        return NULL;
    if ((kind == KIND_STACK_EXHAUSTION || kind == KIND_SMASHED_STACK) && finding->signature)
        return text_copy(finding->signature);
    struct buffer signature = {0};
    buffer_printf(&signature, "%s", grouping_family(finding));
    const struct frame *last =
        kind == KIND_PANIC ? frame : grouping_culprit(frames, kind == KIND_LEAK);
    for (char mark = '@'; frame && frame <= last; frame = next_own(frames, frame + 1), mark = '<') {
        AUTO_FREE char *label = label_of(frame);
        buffer_printf(&signature, "%c%s", mark, label);
    }
    return buffer_take(&signature);
}

/* What follows the label in the text, or NULL. Either may lack the "+N". */
static const char *after_label(const char *text, const struct frame *frame)
{
    AUTO_FREE char *label = label_of(frame);
    char *plus = strrchr(label, '+');
    bool has_line = plus && plus[1] && !plus[1 + strspn(plus + 1, "0123456789abcdefx")];
    size_t length = strlen(label), bare = has_line ? (size_t)(plus - label) : length;
    if (strncmp(text, label, bare) != 0)
        return NULL;
    text += bare;
    if (*text == '+' && !has_line)
        text += 1 + strspn(text + 1, "0123456789");
    else if (*text == '+')
        text += strncmp(text, label + bare, length - bare) ? 0 : length - bare;
    return !*text || *text == '<' ? text : NULL;
}

bool grouping_signature_fits(const char *signature, const struct finding *finding)
{
    const char *family = grouping_family(finding);
    if (!text_starts_with(signature, family) || signature[strlen(family)] != '@')
        return finding->signature && !strcmp(signature, finding->signature);
    const char *rest = signature + strlen(family);
    const struct frame *frame = grouping_site(&finding->frames);
    for (; rest && *rest && frame; frame = next_own(&finding->frames, frame + 1))
        rest = after_label(rest + 1, frame);
    return rest && !*rest;
}
