#include "triage/rule.h"

#include <dwarf.h>
#include <stdlib.h>

static struct recipe expression(const Dwarf_Op *operations, size_t count)
{
    return (struct recipe){RECIPE_EXPRESSION, (unsigned)count, .operations = operations};
}

static struct recipe in_register(uint64_t number, uint64_t offset)
{
    if (number >= STOP_REGISTERS)
        return (struct recipe){0};
    return (struct recipe){RECIPE_REGISTER, (unsigned)number, .offset = offset};
}

static struct recipe register_recipe(Dwarf_Frame *frame, int number)
{
    Dwarf_Op simple[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, simple, &operations, &count) != 0 || count == 0)
        return (struct recipe){0};
    if (operations != simple)
        return expression(operations, count);
    if (simple[0].atom == DW_OP_regx)
        return in_register(simple[0].number, 0);
    if (simple[count - 1].atom == DW_OP_stack_value)
        return (struct recipe){0}; /* the stack pointer, which always becomes the base */
    return (struct recipe){RECIPE_SAVED, .offset = count > 1 ? simple[1].number : 0};
}

void rule_find(struct rule *rule, Dwarf_CFI *cfi, uint64_t address)
{
    *rule = (struct rule){0};
    AUTO_FREE Dwarf_Frame *frame = NULL;
    Dwarf_Op *operations;
    size_t count;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0 ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return;
    int returns = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
    if (returns < 0 || returns >= STOP_REGISTERS)
        return;
    rule->base = count == 1 && operations->atom == DW_OP_bregx
                     ? in_register(operations->number, operations->number2)
                     : expression(operations, count);
    for (int number = 0; number < STOP_REGISTERS; number++)
        rule->registers[number] = register_recipe(frame, number);
    rule->is_outermost = rule->registers[returns].how == RECIPE_UNCHANGED;
    rule->known = rule->base.how != RECIPE_UNCHANGED;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* Knows the operations found in signal trampolines, linkage tables and realigned frames. */
static bool evaluate(const struct recipe *recipe, const struct stop *stop,
                     const struct registers *registers, uint64_t base, uint64_t *result)
{
    uint64_t values[8];
    size_t depth = 0;
    for (unsigned i = 0; i < recipe->number; i++) {
        const Dwarf_Op *operation = &recipe->operations[i];
        uint8_t atom = operation->atom;
        if (depth == COUNT_OF(values))
            return false;
        if (atom == DW_OP_call_frame_cfa) {
            values[depth++] = base;
        } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
            values[depth++] = (uint64_t)(atom - DW_OP_lit0);
        } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
            values[depth++] = operation->number;
        } else if (atom >= DW_OP_breg0 && atom < DW_OP_breg0 + STOP_REGISTERS) {
            values[depth++] = registers->values[atom - DW_OP_breg0] + operation->number;
        } else if (depth >= 1 && atom == DW_OP_plus_uconst) {
            values[depth - 1] += operation->number;
        } else if (depth >= 1 && atom == DW_OP_deref) {
            if (!stop_read_word(stop, values[depth - 1], &values[depth - 1]))
                return false;
        } else if (depth >= 1 && atom == DW_OP_drop) {
            depth--;
        } else if (depth >= 2 && combine(atom, &values[depth - 2], values[depth - 1])) {
            values[--depth] = 0;
        } else if (atom != DW_OP_stack_value) {
            return false;
        }
    }
    if (depth > 0)
        *result = values[depth - 1];
    return depth > 0;
}

bool rule_base(const struct rule *rule, const struct stop *stop, const struct registers *registers,
               uint64_t *base)
{
    if (rule->base.how == RECIPE_EXPRESSION)
        return evaluate(&rule->base, stop, registers, 0, base);
    *base = registers->values[rule->base.number] + rule->base.offset;
    return true;
}

static bool recover(const struct recipe *recipe, const struct stop *stop,
                    const struct registers *registers, uint64_t base, uint64_t *value)
{
    if (recipe->how == RECIPE_SAVED)
        return stop_read_word(stop, base + recipe->offset, value);
    if (recipe->how == RECIPE_REGISTER) {
        *value = registers->values[recipe->number];
        return true;
    }
    return evaluate(recipe, stop, registers, base, value) &&
           (recipe->operations[recipe->number - 1].atom == DW_OP_stack_value ||
            stop_read_word(stop, *value, value));
}

bool rule_apply(const struct rule *rule, const struct stop *stop, uint64_t base,
                struct registers *registers)
{
    struct machine machine = x86_machine(stop);
    struct registers caller = *registers;
    caller.values[machine.sp] = base;
    for (unsigned number = 0; number < STOP_REGISTERS; number++) {
        const struct recipe *recipe = &rule->registers[number];
        if (recipe->how != RECIPE_UNCHANGED &&
            !recover(recipe, stop, registers, base, &caller.values[number]) && number == machine.pc)
            return false;
    }
    *registers = caller;
    return true;
}
