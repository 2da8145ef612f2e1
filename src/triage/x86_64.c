#include "triage/x86_64.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "base/text.h"

struct decoded {
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const uint8_t *code, size_t size, bool is_32_bit, struct decoded *out)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder,
                     is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
                     is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &out->head, out->operands));
}

static uint64_t direct_target(const struct decoded *decoded, uint64_t address)
{
    ZyanU64 target = 0;
    if (decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        ZydisCalcAbsoluteAddress(&decoded->head, &decoded->operands[0], address, &target);
    return target;
}

struct machine x86_machine(const struct stop *stop)
{
    return stop->is_32_bit ? (struct machine){.word = 4, .sp = 4, .fp = 5, .pc = 8}
                           : (struct machine){.word = 8, .sp = 7, .fp = 6, .pc = 16};
}

/* A string move both reads and writes. A general protection fault names no address, but comes of
 * one that is not canonical. */
static bool destination_faulted(const struct stop *stop)
{
    uint64_t destination = stop->registers[stop->is_32_bit ? 7 : 5];
    return stop->address - destination < 8 || (destination + (UINT64_C(1) << 47)) >> 48;
}

struct operation x86_instruction(const struct stop *stop)
{
    struct operation result = {0};
    struct decoded decoded;
    size_t size = LESSER(stop->instruction_size, sizeof stop->instruction);
    if (!decode(stop->instruction, size, stop->is_32_bit, &decoded))
        return result;
    result.size = decoded.head.length;
    if (decoded.head.mnemonic == ZYDIS_MNEMONIC_CALL)
        result.flow = FLOW_CALL;
    else if (decoded.head.mnemonic == ZYDIS_MNEMONIC_JMP)
        result.flow = FLOW_JUMP;
    else if (decoded.head.mnemonic == ZYDIS_MNEMONIC_RET)
        result.flow = FLOW_RETURN;

    bool reads_elsewhere = false;
    for (unsigned i = 0; i < decoded.head.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded.operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            result.writes = true;
        else
            reads_elsewhere = true;
    }
    if (result.writes && reads_elsewhere)
        result.writes =
            decoded.head.meta.category == ZYDIS_CATEGORY_STRINGOP && destination_faulted(stop);
    return result;
}

char *x86_format(const uint8_t *code, size_t size, bool is_32_bit, uint64_t address)
{
    struct decoded decoded;
    ZydisFormatter formatter;
    char text[256];
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    if (!decode(code, size, is_32_bit, &decoded) ||
        !ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.head, decoded.operands,
                                                      decoded.head.operand_count_visible, text,
                                                      sizeof text, address, NULL)))
        return NULL;
    return text_copy(text);
}

bool x86_ends_in_call(const uint8_t *code, size_t size, bool is_32_bit, uint64_t address,
                      uint64_t *callee)
{
    /* Without prefixes, which change nothing here. The direct form comes first. */
    static const size_t lengths[] = {5, 2, 3, 4, 6, 7};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        struct decoded decoded;
        size_t length = lengths[i];
        if (length <= size && decode(code + size - length, length, is_32_bit, &decoded) &&
            decoded.head.length == length && decoded.head.mnemonic == ZYDIS_MNEMONIC_CALL) {
            *callee = direct_target(&decoded, address - length);
            return true;
        }
    }
    return false;
}

uint64_t x86_startup_callee(const uint8_t *code, size_t size, bool is_32_bit, uint64_t address)
{
    uint64_t callee = 0;
    struct decoded decoded;
    for (size_t at = 0; decode(code + at, size - at, is_32_bit, &decoded);
         at += decoded.head.length) {
        if (decoded.head.mnemonic == ZYDIS_MNEMONIC_HLT)
            return callee;
        bool is_call = decoded.head.mnemonic == ZYDIS_MNEMONIC_CALL;
        callee = is_call ? direct_target(&decoded, address + at) : 0;
    }
    return 0;
}

bool x86_leave_system_call(const struct stop *stop, struct registers *registers)
{
    /* int $0x80; pop %ebp; pop %edx; pop %ecx; ret */
    static const uint8_t tail[] = {0xcd, 0x80, 0x5d, 0x5a, 0x59, 0xc3};
    struct machine machine = x86_machine(stop);
    uint64_t *values = registers->values;
    if (!stop->is_32_bit || values[machine.pc] != stop->pc ||
        (memcmp(stop->instruction, tail, sizeof tail) != 0 &&
         memcmp(stop->instruction, tail + 2, sizeof tail - 2) != 0))
        return false;
    values[machine.sp] = stop->sp + 16;
    return stop_read_word(stop, stop->sp, &values[machine.fp]) &&
           stop_read_word(stop, stop->sp + 12, &values[machine.pc]);
}

bool x86_leave_signal_frame(const struct stop *stop, struct registers *registers)
{
    /* Where struct sigcontext keeps each register, in words; then cs, whose value is fixed. */
    static const uint64_t slots[] = {11, 10, 9, 8, 7, 6, 5, 4, 14};
    const uint64_t cs_slot = 15, user_cs = 0x23;
    /* How far above the handler's arguments it lies, without and with SA_SIGINFO. */
    static const uint64_t distances[] = {4, 160};
    for (size_t i = 0; stop->is_32_bit && i < COUNT_OF(distances); i++) {
        uint64_t context = registers->values[x86_machine(stop).sp] + distances[i], cs;
        if (!stop_read_word(stop, context + 4 * cs_slot, &cs) || (cs & 0xffff) != user_cs)
            continue;
        for (size_t number = 0; number < COUNT_OF(slots); number++)
            stop_read_word(stop, context + 4 * slots[number], &registers->values[number]);
        return true;
    }
    return false;
}
