#include "triage/grouping.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/table.h"
#include "triage/stacks/identity.h"
#include "triage/stacks/label.h"
#include "triage/stacks/shape.h"

/* A chain of helpers is followed no further. */
#define MOST_HELPERS 3
/* A destructor frees for many callers, so two frees are the same only if this many calls agree. */
#define FREE_FRAMES 3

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

const struct frame *grouping_blamed(const struct finding *finding)
{
    const struct frames *frames = &finding->frames;
    const struct frame *site = grouping_site(frames);
    enum kind kind = finding_kind(finding);
    if (finding->identity.class != FINDING_CRASH || kind == KIND_SMASHED_STACK ||
        kind == KIND_STACK_EXHAUSTION)
        return site;
    if (kind == KIND_PANIC)
        return site && site->is_helper && next_own(frames, site + 1) ? next_own(frames, site + 1)
                                                                     : site;
    return grouping_culprit(frames, kind == KIND_LEAK);
}

/* A compiler may inline the start of a function and call the rest, which puts it on the stack
 * twice. */
static bool is_same_function(const struct frame *a, const struct frame *b)
{
    return a && a->function && b->function && !strcmp(a->function, b->function);
}

const struct frame *grouping_client(const struct finding *finding)
{
    const struct frame *frame = grouping_blamed(finding), *caller;
    for (bool in_check = frame && frame->is_check;
         in_check && (caller = next_own(&finding->frames, frame + 1)); frame = caller)
        in_check = is_same_function(frame, caller);
    return frame;
}

static bool detail_has(const struct finding *finding, const char *words)
{
    return finding->detail && strstr(finding->detail, words);
}

/* Equal for kinds that one mistake can turn into each other, with the input or the build. */
static const char *family_of(const struct finding *finding)
{
    if (kind_is_bad_access(finding_kind(finding)))
        return "access";
    switch (finding_kind(finding)) {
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
    if (!frame)
        return hash;
    return frame->file ? identity_mix(hash, table_key(file_base_name(frame->file)),
                                      (uint64_t)frame->line << 32 | frame->column)
                       : identity_mix(hash, table_key(frame->module), frame->offset);
}

static bool is_use_after_free(const struct finding *finding)
{
    return !strcmp(family_of(finding), kind_names[KIND_USE_AFTER_FREE]);
}

/* Lines and addresses mean something only within one build, so `build` goes into the hash. */
static uint64_t find_place(const struct finding *finding, uint64_t build)
{
    enum kind kind = finding_kind(finding);
    const struct frame *blamed = grouping_blamed(finding);
    /* Their ids are of a function, or of a set of them, already. */
    if (!blamed || kind == KIND_STACK_EXHAUSTION || kind == KIND_SMASHED_STACK)
        return table_key(finding->signature ? finding->signature : finding->identity.id);
    uint64_t hash = identity_mix(build, table_key(family_of(finding)), 0);
    /* A compiler may join the calls of several assertions. */
    if (kind == KIND_ASSERTION && finding->detail)
        hash = identity_mix(hash, table_key(finding->detail), 0);
    /* For a panic in the standard library of a stripped program, only the label tells who asked. */
    if (kind == KIND_PANIC && !blamed->function && blamed->label && finding->frames.count > 1)
        hash = identity_mix(hash, table_key(blamed->label), 0);
    if (is_use_after_free(finding))
        hash = hash_frame(hash, grouping_culprit(&finding->freed, true));
    return hash_frame(hash_frame(hash, blamed), grouping_client(finding));
}

static uint64_t find_origin(const struct finding *finding, uint64_t build)
{
    const struct frame *allocation = grouping_culprit(&finding->allocated, true);
    const struct frame *frame = grouping_culprit(&finding->freed, true);
    if (!is_use_after_free(finding) || !allocation || !frame)
        return 0;
    uint64_t hash = hash_frame(build, allocation);
    for (int i = 0; frame && i < FREE_FRAMES; i++, frame = next_own(&finding->freed, frame + 1))
        hash = hash_frame(hash, frame);
    return hash | 1;
}

/* "#" would start a comment in a list of known bugs. */
static char *label_of(const struct frame *frame)
{
    const char *name = frame->label ? frame->label : frame->function;
    return name ? text_replace(name, "#", "_")
                : text_format("%s+0x%" PRIx64, frame->module, frame->offset);
}

uint64_t grouping_cure(enum entry_state state, const char *cured_by)
{
    return state == STATE_OPEN ? 0 : identity_mix(state, table_key(cured_by), 0) | 1;
}

struct member grouping_member(const struct entry *entry)
{
    const struct finding *finding = &entry->finding;
    uint64_t build = table_key(entry->build);
    struct member member = {.place = find_place(finding, build),
                            .origin = find_origin(finding, build),
                            .input = entry->minimized ? table_key(entry->digest) | 1 : 0,
                            .cure = grouping_cure(entry->state, entry->cured_by),
                            .is_checked = entry->checker || finding->report};
    member.follows_read = entry->follows_read;
    member.only_reads =
        strstr(finding->kind, "-overflow-read") || detail_has(finding, "flow, READ of");
    const struct frame *frame = grouping_blamed(finding);
    for (size_t i = 0; frame && i < MEMBER_FUNCTIONS;
         i++, frame = next_own(&finding->frames, frame + 1)) {
        AUTO_FREE char *label = label_of(frame);
        AUTO_BUFFER name = {0};
        label_print(&name, label, 0);
        member.functions[i] = table_key(buffer_text(&name));
    }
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

/* Findings that different builds cured have different causes, whatever else they share. */
static void join_by_key(struct member *members, struct table *seen, uint64_t key, size_t index)
{
    uint64_t earlier;
    key = identity_mix(key, members[index].cure, 0);
    if (table_get(seen, key, &earlier))
        join(members, earlier, index);
    else
        table_put(seen, key, index);
}

/* A site joins others by its origin only if all that checkers found there agrees on that. Else one
 * function that uses many blocks would tie them all together. */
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

/* A crash that outlived the fix of its supposed cause has another. And a bad read explains a crash
 * only where the value can plainly have gone: in the same function, a caller or a callee. A bad
 * write goes with it only in the same function. */
static bool explains(const struct member *cause, const struct member *crash)
{
    bool is_near = !cause->only_reads;
    for (size_t i = 0; i < (crash->follows_read ? 1 : MEMBER_FUNCTIONS); i++)
        is_near |=
            cause->functions[i] == *crash->functions || crash->functions[i] == *cause->functions;
    return is_near && cause != crash && (!cause->cure || cause->cure == crash->cure);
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
        uint64_t cause;
        bool is_explained = table_get(&ids, table_key(members[i].cause), &cause) &&
                            explains(&members[cause], &members[i]);
        members[i].is_effect = is_explained && !members[i].follows_read;
        if (is_explained && members[i].follows_read)
            join(members, cause, i);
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

char *grouping_long_signature(const struct finding *finding, unsigned marks, unsigned callers)
{
    const struct frames *frames = &finding->frames;
    enum kind kind = finding_kind(finding);
    const struct frame *frame = grouping_site(frames), *last = grouping_client(finding);
    if (!frame)
        return NULL;
    if ((kind == KIND_STACK_EXHAUSTION || kind == KIND_SMASHED_STACK) && finding->signature)
        return text_copy(finding->signature);
    struct buffer signature = {0};
    buffer_printf(&signature, "%s", family_of(finding));
    for (const struct frame *callee = NULL; frame && (frame <= last || callers--);
         callee = frame, frame = next_own(frames, frame + 1)) {
        if (is_same_function(callee, frame))
            continue;
        AUTO_FREE char *label = label_of(frame);
        buffer_printf(&signature, "%c", callee ? '<' : '@');
        label_print(&signature, label, marks);
    }
    return buffer_take(&signature);
}

char *grouping_signature(const struct finding *finding)
{
    return grouping_long_signature(finding, 1, 0);
}

bool grouping_signature_fits(const char *signature, const struct finding *finding)
{
    const char *family = family_of(finding);
    if (!text_starts_with(signature, family) || signature[strlen(family)] != '@')
        return finding->signature && !strcmp(signature, finding->signature);
    const char *rest = signature + strlen(family);
    const struct frame *frame = grouping_site(&finding->frames);
    for (const struct frame *callee = NULL; rest && *rest == (callee ? '<' : '@') && frame;
         callee = frame, frame = next_own(&finding->frames, frame + 1)) {
        AUTO_FREE char *label = label_of(frame);
        const char *after = label_match(rest + 1, label);
        rest = after || !is_same_function(callee, frame) ? after : rest;
    }
    return rest && !*rest;
}
