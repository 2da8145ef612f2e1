#include "counters/string_calls.h"

#include <string.h>

#include "arch/x86_64/access.h"
#include "binary/symbols.h"
#include "counters/protocol.h"

static const struct {
    const char *name;
    uint32_t ending;
} functions[] = {
    {"memcmp", STRING_HAS_LIMIT},
    {"bcmp", STRING_HAS_LIMIT},
    {"__memcmpeq", STRING_HAS_LIMIT},
    {"strcmp", STRING_ENDS_AT_NUL},
    {"strcasecmp", STRING_ENDS_AT_NUL},
    {"strncmp", STRING_ENDS_AT_NUL | STRING_HAS_LIMIT},
    {"strncasecmp", STRING_ENDS_AT_NUL | STRING_HAS_LIMIT},
};

void string_calls_find(struct table *slots, const struct binary *binary)
{
    struct relocation relocation;
    struct symbol_walk walk = {.file = &binary->file};
    while (symbols_next_relocation(&walk, &relocation))
        for (size_t i = 0; relocation.kind == RELOCATION_IMPORT && i < COUNT_OF(functions); i++)
            if (relocation.slot && !strcmp(relocation.name, functions[i].name))
                table_put(slots, relocation.slot, functions[i].ending);
}

/* An entry of the linkage table jumps through its slot, perhaps after a mark for such calls. */
static uint64_t slot_behind(const struct binary *binary, uint64_t address)
{
    struct segment code = binary_at(binary, address);
    if (code.size && anatomy_of(code.bytes, code.size).is_entry_mark)
        code = binary_at(binary, instruction_decode(code.bytes, code.size, address, false).next);
    if (!code.size)
        return 0;
    struct instruction jump = instruction_decode(code.bytes, code.size, code.address, false);
    return jump.kind == INSTRUCTION_JUMP ? jump.slot : 0;
}

uint32_t string_call_ending(const struct table *slots, const struct binary *binary,
                            const struct instruction *instruction)
{
    uint64_t ending = 0;
    if (instruction->kind == INSTRUCTION_CALL && slots->count)
        table_get(slots,
                  instruction->target ? slot_behind(binary, instruction->target)
                                      : instruction->slot,
                  &ending);
    return (uint32_t)ending;
}
