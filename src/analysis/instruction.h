/* Where an instruction may send control. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    INSTRUCTION_LONGEST = 15
};

struct instruction {
    enum instruction_kind {
        INSTRUCTION_PLAIN,
        INSTRUCTION_PADDING,
        INSTRUCTION_BRANCH, /* to the target, or on to the next */
        INSTRUCTION_JUMP,
        INSTRUCTION_CALL,
        INSTRUCTION_RETURN,
        INSTRUCTION_TRAP,
        INSTRUCTION_UNKNOWN,
    } kind;
    uint64_t next;
    uint64_t target; /* 0 if it is computed */
    uint64_t slot;   /* the fixed address from which a computed target is read, or 0 */
};

struct instruction instruction_decode(const uint8_t *code, size_t size, uint64_t address);
/* Whether a relocation of this type fills a slot with a function's address. */
bool instruction_slot_relocation(uint64_t type);
