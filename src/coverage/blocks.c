#include "coverage/blocks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "binary/listing.h"

enum {
    LONGEST_WORD = 32,
    LONGEST_BLOCK = 64
};

struct node {
    const struct instruction *instruction;
    bool reached, starts_block;
    unsigned ways_in;
};

struct finder {
    const struct binary *binary;
    bool *holds_data;        /* for each function */
    struct listing listing;  /* of the function at hand */
    LIST(struct node) nodes; /* one for each of its instructions */
    LIST(struct node *) pending;
};

static bool decode(struct finder *finder, struct extent function)
{
    bool is_whole = listing_read(&finder->listing, finder->binary, function);
    listing_note_data(&finder->listing, finder->binary, finder->holds_data);
    finder->nodes.count = 0;
    LIST_EACH (instruction, &finder->listing)
        LIST_APPEND(&finder->nodes)->instruction = instruction;
    return is_whole && finder->nodes.count;
}

static struct node *node_at(const struct finder *finder, uint64_t address)
{
    const struct instruction *found = listing_find(&finder->listing, address);
    return found ? &finder->nodes.items[found - finder->listing.items] : NULL;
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
        if (cut_off && node->instruction->is_filler)
            continue;
        if (cut_off)
            reach(finder, node, true);
        cut_off = !listing_runs_on(node->instruction);
    }
}

static bool trace(struct finder *finder, struct extent function)
{
    bool has_table = false;
    finder->pending.count = 0;
    reach(finder, finder->nodes.items, true);
    while (finder->pending.count) {
        struct node *node = finder->pending.items[--finder->pending.count];
        const struct instruction *step = node->instruction;
        if (step->target && step->target - function.start < function.size) {
            struct node *target = node_at(finder, step->target);
            if (!target)
                return false;
            reach(finder, target, true);
        }
        if (listing_runs_on(step))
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
        const struct instruction *step = node->instruction;
        if (node->starts_block && !(step->is_filler && step->kind == INSTRUCTION_TRAP))
            *LIST_APPEND(blocks) = (struct block){(uint32_t)step->address, 0};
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
    listing_free(&finder.listing);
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
        struct instruction step =
            instruction_decode(code.bytes, code.size, address, binary->is_32_bit);
        struct mention mention = listing_mention(binary, &step);
        struct segment text = binary_at(binary, mention.address);
        if (mention.address && mention.only_taken && word_length(text) > 1)
            add(context, text.bytes, word_length(text));
        if (step.compared)
            add(context, &step.compared,
                step.compared >> 32   ? 8
                : step.compared >> 16 ? 4
                : step.compared >> 8  ? 2
                                      : 1);
        if (!listing_runs_on(&step) || step.kind == INSTRUCTION_BRANCH)
            return;
        address = step.next;
    }
}
