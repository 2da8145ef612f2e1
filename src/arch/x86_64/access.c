#include "arch/x86_64/access.h"

#include <string.h>

#include "arch/x86_64/decode.h"

static unsigned number_of(ZydisRegister reg)
{
    return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? (unsigned)ZydisRegisterGetId(reg)
                                                              : REGISTER_NONE;
}

static bool is_repeated(const ZydisDecodedInstruction *head)
{
    return head->attributes &
           (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* Whether it is sure to touch all that its operands name, and nothing else. */
static bool touches_its_operands(const ZydisDecodedInstruction *head)
{
    const char *name = ZydisMnemonicGetString(head->mnemonic);
    switch (head->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
        return false;
    case ZYDIS_CATEGORY_STRINGOP: /* a repeated comparison stops early */
        return !(head->attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
    default:
        return head->avx.mask.reg <= ZYDIS_REGISTER_K0 && !strstr(name, "maskmov") &&
               strncmp(name, "bt", 2) != 0 && strncmp(name, "cl", 2) != 0 &&
               head->mnemonic != ZYDIS_MNEMONIC_XLAT;
    }
}

static void add_access(struct anatomy *anatomy, const ZydisDecodedInstruction *head,
                       const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    unsigned base = number_of(memory->base);
    if (memory->type != ZYDIS_MEMOP_TYPE_MEM || base == REGISTER_NONE || base == REGISTER_STACK ||
        memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS ||
        operand->size < 8 || operand->size > 512 || anatomy->access_count == 2 ||
        head->mnemonic == ZYDIS_MNEMONIC_LEAVE || !touches_its_operands(head))
        return;
    anatomy->accesses[anatomy->access_count++] =
        (struct access){base,
                        number_of(memory->index),
                        memory->scale ? memory->scale : 1,
                        (int32_t)memory->disp.value,
                        operand->size / 8,
                        operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
                        is_repeated(head)};
}

static bool is_register(const ZydisDecodedOperand *operand, unsigned number)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && number_of(operand->reg.value) == number;
}

struct anatomy anatomy_of(const uint8_t *code, size_t size)
{
    struct decoded decoded;
    if (!decode_whole(code, size, false, &decoded))
        return (struct anatomy){.is_pinned = true};
    const ZydisDecodedInstruction *head = &decoded.head;
    const ZydisDecodedOperand *first = decoded.operands;
    ZydisMnemonic mnemonic = head->mnemonic;
    bool is_plain_jump = mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_CALL ||
                         (head->opcode & 0xf0) == 0x70 || (head->opcode & 0xf0) == 0x80;
    struct anatomy anatomy = {
        .condition = head->opcode & 0xf,
        .is_pinned = mnemonic == ZYDIS_MNEMONIC_SYSCALL || mnemonic == ZYDIS_MNEMONIC_STD ||
                     (head->raw.imm[0].is_relative && !is_plain_jump),
        .is_entry_mark = mnemonic == ZYDIS_MNEMONIC_ENDBR64,
        .sets_frame = mnemonic == ZYDIS_MNEMONIC_MOV && is_register(first, REGISTER_FRAME) &&
                      is_register(first + 1, REGISTER_STACK),
        .saves_frame = mnemonic == ZYDIS_MNEMONIC_PUSH && is_register(first, REGISTER_FRAME),
    };
    /* Sources come last, and are read first. */
    for (const ZydisDecodedOperand *operand = first + head->operand_count; operand-- > first;) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->mem.base == ZYDIS_REGISTER_RIP)
            anatomy.distance_at = head->raw.disp.offset;
        add_access(&anatomy, head, operand);
    }
    if (mnemonic == ZYDIS_MNEMONIC_CALL && head->opcode == 0xff &&
        (first->type != ZYDIS_OPERAND_TYPE_MEMORY || first->mem.base != ZYDIS_REGISTER_RSP))
        anatomy.modrm_at = head->raw.modrm.offset;
    return anatomy;
}
