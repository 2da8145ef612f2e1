#include "rewrite/copy.h"

#include <stdlib.h>
#include <string.h>

#include "rewrite/entries.h"
#include "rewrite/x86_64.h"

struct copier {
    struct copy *copy;
    const struct binary *binary;
    const struct prober *prober;
    struct entries entries;
    struct listing listing;
    struct lines lines;
};

/* Returns whether the function can be copied, and has a probe. */
static bool read_function(struct copier *copier, struct extent function)
{
    const struct listing *listing = &copier->listing;
    if (copier->binary->is_32_bit || !listing_read(&copier->listing, copier->binary, function))
        return false;
    const uint8_t *bytes = binary_at(copier->binary, function.start).bytes;
    copier->lines.count = 0;
    LIST_EACH (instruction, listing)
        *LIST_APPEND(&copier->lines) =
            (struct line){instruction, .bytes = bytes + (instruction->address - function.start)};
    LIST_EACH (line, &copier->lines) {
        const struct instruction *own = line->instruction;
        const struct instruction *target = own->target ? listing_find(listing, own->target) : NULL;
        line->anatomy = anatomy_of(line->bytes, own->next - own->address);
        line->target = target ? &copier->lines.items[target - listing->items] : NULL;
        if (line->anatomy.is_pinned || (own->target - function.start < function.size && !target))
            return false;
    }
    copier->prober->choose(copier->prober->context, &copier->lines);
    LIST_EACH (line, &copier->lines)
        if (line->has_probe)
            return true;
    return false;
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
    bool has_probe = false;
    for (const struct line *line = entry; line < end; line++) {
        bool is_covered = line->instruction->address < address + COPY_JUMP_SIZE;
        if (line > entry && is_entry(copier, line)) {
            if (is_covered)
                return;
            break;
        }
        has_probe |= line->has_probe;
        bool is_movable = line->instruction->target || line->anatomy.modrm_at;
        if (line->instruction->kind == INSTRUCTION_CALL &&
            (!has_probe || (is_covered && !is_movable)))
            return;
    }
    entry->gets_jump = true;
    for (; entry < end && entry->instruction->address < address + COPY_JUMP_SIZE; entry++)
        entry->is_overwritten = true;
}

void copy_link(struct copy *copy, size_t at, uint64_t address)
{
    x86_set_distance(&copy->code, at, address - copy->code.size);
    *LIST_APPEND(&copy->links) = (uint32_t)at;
}

static void copy_bytes(struct copy *copy, const struct line *line)
{
    size_t start = copy->code.size;
    buffer_append(&copy->code, line->bytes, line->instruction->next - line->instruction->address);
    if (line->anatomy.distance_at)
        copy_link(copy, start + line->anatomy.distance_at, line->instruction->slot);
}

static void copy_call(struct copy *copy, const struct line *line)
{
    const struct instruction *call = line->instruction;
    if (!line->is_overwritten) {
        copy_link(copy, x86_add_jump(&copy->code), call->address);
        return;
    }
    copy_link(copy, x86_begin_false_call(&copy->code), call->next);
    x86_end_false_call(&copy->code);
    if (call->target) {
        copy_link(copy, x86_add_jump(&copy->code), call->target);
    } else {
        size_t start = copy->code.size;
        copy_bytes(copy, line);
        x86_make_call_a_jump(&copy->code, start + line->anatomy.modrm_at);
    }
}

static void copy_branch(struct copier *copier, struct line *line)
{
    struct copy *copy = copier->copy;
    const struct prober *prober = copier->prober;
    bool is_jump = line->instruction->kind == INSTRUCTION_JUMP;
    bool has_edges = !is_jump && line->has_probe && prober->add_edge;
    size_t not_taken = has_edges ? x86_add_branch(&copy->code, line->anatomy.condition ^ 1) : 0;
    if (has_edges)
        prober->add_edge(prober->context, &copier->lines, line, true);
    size_t at = is_jump || has_edges ? x86_add_jump(&copy->code)
                                     : x86_add_branch(&copy->code, line->anatomy.condition);
    if (line->target)
        line->target_at = (uint32_t)at;
    else
        copy_link(copy, at, line->instruction->target);
    if (has_edges) {
        x86_aim(&copy->code, not_taken, copy->code.size);
        prober->add_edge(prober->context, &copier->lines, line, false);
    }
}

static void copy_line(struct copier *copier, struct line *line)
{
    struct copy *copy = copier->copy;
    const struct instruction *instruction = line->instruction;
    line->offset = (uint32_t)copy->code.size;
    if (line->gets_jump)
        *LIST_APPEND(&copy->jumps) =
            (struct copy_point){(uint32_t)instruction->address, line->offset};
    if (line->has_probe)
        copier->prober->add_before(copier->prober->context, &copier->lines, line);
    if (instruction->kind == INSTRUCTION_CALL)
        copy_call(copy, line);
    else if (instruction->target)
        copy_branch(copier, line);
    else if (instruction->kind != INSTRUCTION_PADDING)
        copy_bytes(copy, line);
}

static void copy_function(struct copier *copier, struct extent function)
{
    struct copy *copy = copier->copy;
    LIST_EACH (line, &copier->lines)
        if (is_entry(copier, line))
            plan_jump(copier, line);
    LIST_EACH (line, &copier->lines)
        copy_line(copier, line);
    copy_link(copy, x86_add_jump(&copy->code), function.start + function.size);
    LIST_EACH (line, &copier->lines)
        if (line->target_at)
            x86_aim(&copy->code, line->target_at, line->target->offset);
}

void copy_make(struct copy *copy, const struct binary *binary, uint64_t end,
               const struct prober *prober)
{
    struct copier copier = {copy, binary, .prober = prober};
    entries_find(&copier.entries, binary);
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

void copy_place(const struct copy *copy, uint64_t start, uint64_t bias, struct buffer *code)
{
    buffer_assign(code, copy->code.data, copy->code.size);
    LIST_EACH (link, &copy->links) {
        uint32_t distance;
        memcpy(&distance, code->data + *link, sizeof distance);
        x86_set_distance(code, *link, distance + bias - start);
    }
}

struct segment copy_planted_code(const struct copy *copy, const struct binary *binary)
{
    if (!copy->jumps.count)
        return (struct segment){0};
    struct segment code = binary_at(binary, copy->jumps.items->address);
    uint64_t size =
        copy->jumps.items[copy->jumps.count - 1].address + COPY_JUMP_SIZE - code.address;
    code.size = size <= code.size ? size : 0;
    return code;
}

void copy_plant(const struct copy *copy, struct segment planted, uint64_t start, uint64_t bias,
                uint8_t *now)
{
    LIST_EACH (jump, &copy->jumps) {
        size_t at = jump->address - planted.address;
        if (!memcmp(now + at, planted.bytes + at, COPY_JUMP_SIZE))
            x86_plant(now + at, bias + jump->address, start + jump->offset);
    }
}

void copy_free(struct copy *copy)
{
    buffer_free(&copy->code);
    free(copy->links.items);
    free(copy->jumps.items);
}
