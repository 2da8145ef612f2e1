#include "coverage/x86_64.h"

#include <Zydis/Zydis.h>

static enum flow flow_of(const ZydisDecodedInstruction *instruction)
{
    bool relative = instruction->raw.imm[0].is_relative;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_ON;
    case ZYDIS_MNEMONIC_JMP:
        return relative ? FLOW_JUMP : FLOW_ANYWHERE;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_END;
    default:
        return relative ? FLOW_BRANCH : FLOW_ON;
    }
}

static void note_operands(const struct binary *binary, const ZydisDecodedInstruction *instruction,
                          struct step *step)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    uint64_t next = (uint64_t)step->address + instruction->length;
    bool from_here = raw->disp.size == 32 && raw->modrm.mod == 0 && raw->modrm.rm == 5;
    step->only_takes = instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
    if (from_here || (binary->is_fixed && raw->disp.size >= 32)) {
        step->mentions = (from_here ? next : 0) + (uint64_t)raw->disp.value;
    } else if (binary->is_fixed && raw->imm[0].size >= 32 && !raw->imm[0].is_relative) {
        step->mentions = raw->imm[0].value.u;
        step->only_takes = true;
    }
    if (raw->imm[0].is_relative) {
        step->target = next + (uint64_t)raw->imm[0].value.s;
        step->has_far_reach = raw->imm[0].size == 32;
    }
    /* A constant of 64 bits has to be loaded before it can be compared. */
    if (raw->imm[0].size == 64 || (raw->imm[0].size && instruction->mnemonic == ZYDIS_MNEMONIC_CMP))
        step->compared = raw->imm[0].value.u & ~0ULL >> (64 - raw->imm[0].size);
}

struct step x86_64_step(const struct binary *binary, struct segment code)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    struct step step = {.address = (uint32_t)code.address};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (!code.size || !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes,
                                                                  code.size, &instruction)))
        return step;
    step.length = instruction.length;
    step.flow = flow_of(&instruction);
    step.is_padding =
        instruction.mnemonic == ZYDIS_MNEMONIC_NOP || instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
    note_operands(binary, &instruction, &step);
    return step;
}
