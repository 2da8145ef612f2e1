#include "rewrite/entries.h"

#include <stdlib.h>
#include <string.h>

/* Returns whether the address is in the code, or at its end. */
static bool mark(struct entries *entries, uint64_t address)
{
    if (address - entries->start > entries->size)
        return false;
    entries->marks[address - entries->start] = true;
    return true;
}

/* Position-independent code jumps through tables of distances from the table's start. Any address
 * that is taken may be of one. */
static void mark_table(struct entries *entries, const struct binary *binary, uint64_t table)
{
    struct segment rest = binary_at(binary, table);
    for (size_t at = 0; at + sizeof(int32_t) <= rest.size; at += sizeof(int32_t)) {
        int32_t distance;
        memcpy(&distance, rest.bytes + at, sizeof distance);
        if (!mark(entries, table + (uint64_t)(int64_t)distance))
            return;
    }
}

/* This finds the tables of other code, relocations' addends and symbols' values alike. */
static void mark_pointers(struct entries *entries, const struct segment *segment)
{
    uint64_t word;
    for (size_t at = -segment->address % sizeof word; at + sizeof word <= segment->size;
         at += sizeof word) {
        memcpy(&word, segment->bytes + at, sizeof word);
        mark(entries, word);
    }
}

/* Returns, and the handlers of exceptions, come in after a call or after the end of a block. */
static void mark_function(struct entries *entries, const struct binary *binary,
                          const struct listing *listing)
{
    bool is_cut_off = true;
    LIST_EACH (instruction, listing) {
        if (is_cut_off)
            mark(entries, instruction->address);
        is_cut_off = !listing_runs_on(instruction) || instruction->kind == INSTRUCTION_CALL ||
                     (is_cut_off && instruction->is_filler);
        mark(entries, instruction->target);
        if (instruction->only_takes && instruction->slot)
            mark_table(entries, binary, instruction->slot);
    }
}

void entries_find(struct entries *entries, const struct binary *binary)
{
    const struct functions *functions = &binary->functions;
    uint64_t start = UINT64_MAX, end = 0;
    LIST_EACH (segment, &binary->segments) {
        start = segment->is_code ? LESSER(start, segment->address) : start;
        end = segment->is_code ? GREATER(end, segment->address + segment->size) : end;
    }
    start = LESSER(start, end);
    *entries = (struct entries){start, end - start, memory_zeroed(end - start + 1, sizeof(bool)),
                                memory_zeroed(functions->extents.count + 1, sizeof(bool))};
    AUTO_LISTING listing = {0};
    LIST_EACH (function, &functions->extents) {
        listing_read(&listing, binary, *function);
        listing_note_data(&listing, binary, entries->holds_data);
        mark_function(entries, binary, &listing);
        mark(entries, function->start + function->size);
    }
    LIST_EACH (segment, &binary->segments)
        mark_pointers(entries, segment);
}

bool entries_contain(const struct entries *entries, uint64_t address)
{
    return address - entries->start > entries->size || entries->marks[address - entries->start];
}

void entries_free(struct entries *entries)
{
    free(entries->marks);
    free(entries->holds_data);
}
