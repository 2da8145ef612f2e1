#include "heap/copy.h"

#include <stdlib.h>
#include <string.h>

#include "heap/entries.h"
#include "heap/x86_64.h"

/* A function with a frame pointer starts by setting it up, perhaps after a mark for its entry. */
#define PROLOGUE_LENGTH 3

struct line {
    const struct instruction *instruction;
    const uint8_t *bytes;
    struct anatomy anatomy;
    uint32_t offset;    /* in the copy */
    uint32_t target_at; /* of its distance to another line, or 0 */
    bool gets_jump, is_overwritten;
};

struct copier {
    struct checked_copy *copy;
    const struct binary *binary;
    struct entries entries;
    struct listing listing;
    LIST(struct line) lines;
};

static void drop_frame_accesses(struct anatomy *anatomy)
{
    if (anatomy->access_count == 1 && anatomy->accesses->base == REGISTER_FRAME)
        anatomy->access_count = 0;
}

/* Returns whether the function can be copied, and has anything to check. */
static bool read_function(struct copier *copier, struct extent function)
{
    if (!listing_read(&copier->listing, copier->binary, function))
        return false;
    const uint8_t *bytes = binary_at(copier->binary, function.start).bytes;
    size_t accesses = 0;
    bool saved_frame = false, has_frame = false;
    copier->lines.count = 0;
    LIST_EACH (instruction, &copier->listing) {
        struct line *line = LIST_APPEND(&copier->lines);
        *line = (struct line){.instruction = instruction,
                              .bytes = bytes + (instruction->address - function.start)};
        line->anatomy = anatomy_of(line->bytes, instruction->next - instruction->address);
        if (line->anatomy.is_pinned || (instruction->target - function.start < function.size &&
                                        !listing_find(&copier->listing, instruction->target)))
            return false;
        if (has_frame)
            drop_frame_accesses(&line->anatomy);
        has_frame |=
            saved_frame && line->anatomy.sets_frame && copier->lines.count <= PROLOGUE_LENGTH;
        saved_frame = line->anatomy.saves_frame;
        accesses += line->anatomy.access_count;
    }
    return accesses;
}

static bool is_entry(const struct copier *copier, const struct line *line)
{
    return line->anatomy.is_entry_mark ||
           entries_contain(&copier->entries, line->instruction->address);
}

/* Plans a jump at an entry, if there is room for one and it leads to more than a call. */
static void plan_jump(struct copier *copier, struct line *entry)
{
    const struct line *end = copier->lines.items + copier->lines.count;
    uint64_t address = entry->instruction->address;
    for (uint64_t i = 1; i < COPY_JUMP_SIZE; i++)
        if (entries_contain(&copier->entries, address + i))
            return;
    bool has_check = false;
    for (const struct line *line = entry; line < end; line++) {
        bool is_covered = line->instruction->address < address + COPY_JUMP_SIZE;
        if (line > entry && is_entry(copier, line)) {
            if (is_covered)
                return;
            break;
        }
        has_check |= line->anatomy.access_count > 0;
        bool is_movable = line->instruction->target || line->anatomy.modrm_at;
        if (line->instruction->kind == INSTRUCTION_CALL &&
            (!has_check || (is_covered && !is_movable)))
            return;
    }
    entry->gets_jump = true;
    for (; entry < end && entry->instruction->address < address + COPY_JUMP_SIZE; entry++)
        entry->is_overwritten = true;
}

/* Makes the distance at `at`, of the instruction that the copy ends with, lead to the original. */
static void link_to(struct checked_copy *copy, size_t at, uint64_t address)
{
    x86_set_distance(&copy->code, at, address - copy->code.size);
    *LIST_APPEND(&copy->links) = (uint32_t)at;
}

static void copy_bytes(struct checked_copy *copy, const struct line *line)
{
    size_t start = copy->code.size;
    buffer_append(&copy->code, line->bytes, line->instruction->next - line->instruction->address);
    if (line->anatomy.distance_at)
        link_to(copy, start + line->anatomy.distance_at, line->instruction->slot);
}

static void copy_call(struct checked_copy *copy, const struct line *line)
{
    const struct instruction *call = line->instruction;
    if (!line->is_overwritten) {
        link_to(copy, x86_add_jump(&copy->code), call->address);
        return;
    }
    link_to(copy, x86_begin_false_call(&copy->code), call->next);
    x86_end_false_call(&copy->code);
    if (call->target) {
        link_to(copy, x86_add_jump(&copy->code), call->target);
    } else {
        size_t start = copy->code.size;
        copy_bytes(copy, line);
        x86_make_call_a_jump(&copy->code, start + line->anatomy.modrm_at);
    }
}

static void copy_line(struct copier *copier, struct line *line)
{
    struct checked_copy *copy = copier->copy;
    const struct instruction *instruction = line->instruction;
    line->offset = (uint32_t)copy->code.size;
    if (line->gets_jump)
        *LIST_APPEND(&copy->jumps) =
            (struct copy_point){(uint32_t)instruction->address, line->offset};
    for (size_t i = 0; i < line->anatomy.access_count; i++) {
        x86_add_check(&copy->code, &line->anatomy.accesses[i]);
        *LIST_APPEND(&copy->sites) = (struct copy_site){
            {(uint32_t)instruction->address, (uint32_t)copy->code.size}, line->anatomy.accesses[i]};
    }
    if (instruction->kind == INSTRUCTION_CALL) {
        copy_call(copy, line);
    } else if (instruction->target) {
        size_t at = instruction->kind == INSTRUCTION_JUMP
                        ? x86_add_jump(&copy->code)
                        : x86_add_branch(&copy->code, line->anatomy.condition);
        if (listing_find(&copier->listing, instruction->target))
            line->target_at = (uint32_t)at;
        else
            link_to(copy, at, instruction->target);
    } else if (instruction->kind != INSTRUCTION_PADDING) {
        copy_bytes(copy, line);
    }
}

static void copy_function(struct copier *copier, struct extent function)
{
    struct checked_copy *copy = copier->copy;
    LIST_EACH (line, &copier->lines)
        if (is_entry(copier, line))
            plan_jump(copier, line);
    LIST_EACH (line, &copier->lines)
        copy_line(copier, line);
    link_to(copy, x86_add_jump(&copy->code), function.start + function.size);
    LIST_EACH (line, &copier->lines) {
        if (!line->target_at)
            continue;
        const struct instruction *target =
            listing_find(&copier->listing, line->instruction->target);
        uint64_t offset = copier->lines.items[target - copier->listing.items].offset;
        x86_set_distance(&copy->code, line->target_at,
                         offset - (line->target_at + sizeof(int32_t)));
    }
}

void copy_make(struct checked_copy *copy, const struct binary *binary, uint64_t end)
{
    struct copier copier = {.copy = copy, .binary = binary};
    entries_find(&copier.entries, binary);
    x86_add_stubs(&copy->code);
    uint64_t done = 0;
    LIST_EACH (function, &binary->functions.extents) {
        if (function->start >= done && function->start < end &&
            !copier.entries.holds_data[function - binary->functions.extents.items] &&
            read_function(&copier, *function))
            copy_function(&copier, *function);
        done = GREATER(done, function->start + function->size);
    }
    entries_free(&copier.entries);
    listing_free(&copier.listing);
    free(copier.lines.items);
}

static int against_site(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key, own = ((const struct copy_site *)item)->point.offset;
    return (offset > own) - (offset < own);
}

const struct copy_site *copy_find_site(const struct checked_copy *copy, uint64_t offset)
{
    if (!copy->sites.count)
        return NULL;
    return bsearch(&offset, copy->sites.items, copy->sites.count, sizeof *copy->sites.items,
                   against_site);
}

void copy_free(struct checked_copy *copy)
{
    buffer_free(&copy->code);
    free(copy->links.items);
    free(copy->jumps.items);
    free(copy->sites.items);
}
