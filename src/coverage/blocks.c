#include "coverage/blocks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86_64/instruction.h"

enum {
    LONGEST_WORD = 32,
    LONGEST_BLOCK = 64
};

struct node {
    uint32_t address;
    struct instruction instruction;
    bool reached, starts_block;
    unsigned ways_in;
};

struct finder {
    const struct binary *binary;
    bool *holds_data;        /* for each function */
    LIST(struct node) nodes; /* of the function at hand */
    LIST(struct node *) pending;
};

static bool runs_on(const struct instruction *instruction)
{
    return instruction->kind <= INSTRUCTION_BRANCH || instruction->kind == INSTRUCTION_CALL;
}

struct mention {
    uint64_t address; /* or 0 */
    bool only_taken;  /* it is neither read nor written */
};

static struct mention mention_of(const struct binary *binary, const struct instruction *instruction)
{
    if (instruction->slot || !binary->is_fixed)
        return (struct mention){instruction->slot, instruction->only_takes};
    if (instruction->displacement)
        return (struct mention){instruction->displacement, instruction->only_takes};
    return (struct mention){instruction->immediate, true};
}

static void note_mention(struct finder *finder, struct mention mention)
{
    const struct functions *functions = &finder->binary->functions;
    const struct extent *inside =
        mention.address ? functions_find(functions, mention.address) : NULL;
    if (inside && !(mention.only_taken && mention.address == inside->start))
        finder->holds_data[inside - functions->extents.items] = true;
}

static bool decode(struct finder *finder, struct extent function)
{
    struct segment code = binary_at(finder->binary, function.start);
    finder->nodes.count = 0;
    if (!code.is_code || code.size < function.size)
        return false;
    for (uint64_t at = 0; at < function.size;) {
        struct node *node = LIST_APPEND(&finder->nodes);
        node->address = (uint32_t)(function.start + at);
        node->instruction = instruction_decode(code.bytes + at, function.size - at, node->address);
        if (node->instruction.kind == INSTRUCTION_UNKNOWN)
            return false;
        note_mention(finder, mention_of(finder->binary, &node->instruction));
        at = node->instruction.next - function.start;
    }
    return finder->nodes.count;
}

static int against_node(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key, start = ((const struct node *)item)->address;
    return (address > start) - (address < start);
}

static struct node *node_at(const struct finder *finder, uint64_t address)
{
    return bsearch(&address, finder->nodes.items, finder->nodes.count, sizeof(struct node),
                   against_node);
}

static void reach(struct finder *finder, struct node *node, bool starts_block)
{
    if (node == finder->nodes.items + finder->nodes.count)
        return;
    node->ways_in++;
    node->starts_block |= starts_block;
    if (!node->reached)
        *LIST_APPEND(&finder->pending) = node;
    node->reached = true;
}

/* A jump through a table may lead to any code that nothing runs into. */
static void reach_cases(struct finder *finder)
{
    bool cut_off = false;
    LIST_EACH (node, &finder->nodes) {
        if (cut_off && node->instruction.is_filler)
            continue;
        if (cut_off)
            reach(finder, node, true);
        cut_off = !runs_on(&node->instruction);
    }
}

static bool trace(struct finder *finder, struct extent function)
{
    bool has_table = false;
    finder->pending.count = 0;
    reach(finder, finder->nodes.items, true);
    while (finder->pending.count) {
        struct node *node = finder->pending.items[--finder->pending.count];
        const struct instruction *step = &node->instruction;
        if (step->target && step->target - function.start < function.size) {
            struct node *target = node_at(finder, step->target);
            if (!target)
                return false;
            reach(finder, target, true);
        }
        if (runs_on(step))
            reach(finder, node + 1, step->kind == INSTRUCTION_BRANCH);
        /* A jump through one fixed slot is a call of another function. */
        if (step->kind == INSTRUCTION_JUMP && !step->target && !has_table &&
            (!step->slot || finder->binary->is_fixed)) {
            has_table = true;
            reach_cases(finder);
        }
    }
    return true;
}

static void add_blocks(struct blocks *blocks, const struct finder *finder, bool with_edges)
{
    LIST_EACH (node, &finder->nodes) {
        const struct instruction *step = &node->instruction;
        if (node->starts_block && !(step->is_filler && step->kind == INSTRUCTION_TRAP))
            *LIST_APPEND(blocks) = (struct block){node->address, 0};
        if (!with_edges || !node->reached || step->kind != INSTRUCTION_BRANCH ||
            !step->has_far_reach)
            continue;
        const struct node *target = node_at(finder, step->target);
        if (!target || target->ways_in > 1)
            *LIST_APPEND(blocks) = (struct block){(uint32_t)step->next - 4, (uint32_t)step->target};
    }
}

void blocks_find(struct blocks *blocks, const struct binary *binary, bool with_edges)
{
    const struct functions *functions = &binary->functions;
    AUTO_FREE bool *holds_data = memory_zeroed(functions->extents.count + 1, sizeof *holds_data);
    struct finder finder = {binary, .holds_data = holds_data};
    uint64_t end = 0;
    LIST_EACH (function, &functions->extents) {
        if (function->start >= end && decode(&finder, *function) && trace(&finder, *function))
            add_blocks(blocks, &finder, with_edges);
        end = GREATER(end, function->start + function->size);
    }
    free(finder.nodes.items);
    free(finder.pending.items);

    size_t kept = 0;
    LIST_EACH (block, blocks) {
        const struct extent *function = functions_find(functions, block->address);
        if (function && !holds_data[function - functions->extents.items])
            blocks->items[kept++] = *block;
    }
    blocks->count = kept;
}

/* Messages and formats are told from keywords by their spaces and percent signs. */
static size_t word_length(struct segment text)
{
    size_t length = 0, spaces = 0;
    for (; length < text.size && length <= LONGEST_WORD && text.bytes[length]; length++) {
        uint8_t byte = text.bytes[length];
        if (!isprint(byte) ||
            (byte == '%' && length + 1 < text.size && islower(text.bytes[length + 1])))
            return 0;
        spaces += byte == ' ';
    }
    return length <= LONGEST_WORD && spaces <= 1 ? length : 0;
}

void blocks_words(const struct binary *binary, struct block block, word_taker *add, void *context)
{
    uint64_t address = block.address;
    for (int count = 0; !block.target && count < LONGEST_BLOCK; count++) {
        struct segment code = binary_at(binary, address);
        struct instruction step = instruction_decode(code.bytes, code.size, address);
        struct mention mention = mention_of(binary, &step);
        struct segment text = binary_at(binary, mention.address);
        if (mention.address && mention.only_taken && word_length(text) > 1)
            add(context, text.bytes, word_length(text));
        if (step.compared)
            add(context, &step.compared,
                step.compared >> 32   ? 8
                : step.compared >> 16 ? 4
                : step.compared >> 8  ? 2
                                      : 1);
        if (!runs_on(&step) || step.kind == INSTRUCTION_BRANCH)
            return;
        address = step.next;
    }
}
