#include "analysis/instruction.h"

#include <Zydis/Zydis.h>
#include <elf.h>

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return INSTRUCTION_PADDING;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return INSTRUCTION_TRAP;
    case ZYDIS_MNEMONIC_JMP:
        return INSTRUCTION_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return INSTRUCTION_CALL;
    case ZYDIS_MNEMONIC_RET:
        return INSTRUCTION_RETURN;
    default:
        return decoded->meta.category == ZYDIS_CATEGORY_COND_BR && decoded->raw.imm[0].is_relative
                   ? INSTRUCTION_BRANCH
                   : INSTRUCTION_PLAIN;
    }
}

struct instruction instruction_decode(const uint8_t *code, size_t size, uint64_t address)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!size || !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
        return (struct instruction){.kind = INSTRUCTION_UNKNOWN};

    struct instruction instruction = {.kind = kind_of(&decoded), .next = address + decoded.length};
    if (decoded.raw.imm[0].is_relative) {
        instruction.target = instruction.next + (uint64_t)decoded.raw.imm[0].value.s;
    } else if (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
        instruction.slot = instruction.next + (uint64_t)decoded.raw.disp.value;
    } else if (decoded.attributes &
               (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
        instruction.kind = INSTRUCTION_BRANCH;
        instruction.target = address;
    }
    return instruction;
}

bool instruction_slot_relocation(uint64_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}
