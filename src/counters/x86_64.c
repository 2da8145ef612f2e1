#include "counters/x86_64.h"

#include <assert.h>

#include "counters/protocol.h"
#include "rewrite/x86_64.h"

#define RECORD_COUNT 0x80200
#define RECENT_COUNT 0x80204
#define HAS_CLOSER 0x80208
#define STRING_COUNT 0x8020c
#define MODES 0x181000
#define LOGGED 0x1c1000
#define GOALS 0x201000
#define STRINGS 0x401000
#define AREA_SIZE 0x424000
#define SIDE_SIZE (LONGEST_COMPARED + 4)

#define IS_AT(field, offset) (offsetof(struct counter_area, field) == (offset))
static_assert(IS_AT(record_count, RECORD_COUNT) && IS_AT(recent_count, RECENT_COUNT) &&
                  IS_AT(has_closer, HAS_CLOSER) && IS_AT(modes, MODES) && IS_AT(logged, LOGGED) &&
                  IS_AT(goals, GOALS) && IS_AT(string_count, STRING_COUNT) &&
                  IS_AT(strings, STRINGS) && sizeof(struct compared_strings) == 4 + 2 * SIDE_SIZE &&
                  sizeof(struct counter_area) == AREA_SIZE,
              "the stubs know the area");

/* For comparison_stub, the record's tag is in edi. Above the return address lie the two sides, and
 * rdi's own value. It returns with the flags of an equal comparison if that is forced.
 *
 * string_stub runs just before a call, so it has the callee's arguments and may change what the
 * callee may. The index is in r11d, and how the strings end in r10d. To force the call, it makes
 * both arguments the same. */
extern const uint8_t comparison_stub[], string_stub[], stubs_end[];
/* clang-format off */
__asm__(".pushsection .rodata\n"
        "comparison_stub:\n"
        "0: push %rax\n"
        "   push %rcx\n"
        "   push %rdx\n"
        "   push %rsi\n"
        "   mov %edi, %ecx\n"
        "   and $3, %ecx\n"
        "   mov $-8, %eax\n"
        "   shl %cl, %eax\n"
        "   lea 64(%rax), %ecx\n" /* the bits that play no part */
        "   mov 48(%rsp), %rax\n"
        "   sub 40(%rsp), %rax\n"
        "   shl %cl, %rax\n"
        "   sar %cl, %rax\n"
        "   mov %rax, %rdx\n"
        "   neg %rdx\n"
        "   cmovns %rdx, %rax\n" /* the distance */
        "   mov %edi, %ecx\n"
        "   shr $2, %ecx\n"
        "   lea 0b - " X86_SPELL(AREA_SIZE) "(%rip), %rsi\n"
        "   movzbl " X86_SPELL(MODES) "(%rsi, %rcx), %edx\n"
        "   test $" X86_SPELL(MODE_WATCHED) ", %dl\n"
        "   jz 1f\n"
        "   cmp " X86_SPELL(GOALS) "(%rsi, %rcx, 8), %rax\n"
        "   jae 1f\n"
        "   mov %rax, " X86_SPELL(GOALS) "(%rsi, %rcx, 8)\n"
        "   orb $" X86_SPELL(MODE_CLOSER) ", " X86_SPELL(MODES) "(%rsi, %rcx)\n"
        "   movb $1, " X86_SPELL(HAS_CLOSER) "(%rsi)\n"
        "1: test $" X86_SPELL(MODE_LOGGED) ", %dl\n"
        "   jz 5f\n"
        "   test %rax, %rax\n"
        "   jz 5f\n"
        "   test $" X86_SPELL(MODE_FORCED) ", %dl\n"
        "   jnz 2f\n"
        "   test $" X86_SPELL(MODE_WATCHED) ", %dl\n"
        "   jz 3f\n"
        "   cmpb $" X86_SPELL(RECORDS_PER_COMPARISON) ", " X86_SPELL(LOGGED) "(%rsi, %rcx)\n"
        "   jae 3f\n"
        "   incb " X86_SPELL(LOGGED) "(%rsi, %rcx)\n"
        "2: mov " X86_SPELL(RECORD_COUNT) "(%rsi), %eax\n"
        "   cmp $" X86_SPELL(LOGGED_RECORDS) ", %eax\n"
        "   jae 3f\n"
        "   incl " X86_SPELL(RECORD_COUNT) "(%rsi)\n"
        "   jmp 4f\n"
        "3: mov " X86_SPELL(RECENT_COUNT) "(%rsi), %eax\n"
        "   incl " X86_SPELL(RECENT_COUNT) "(%rsi)\n"
        "   and $(" X86_SPELL(RECENT_RECORDS) " - 1), %eax\n"
        "   add $" X86_SPELL(LOGGED_RECORDS) ", %eax\n"
        "4: shl $5, %rax\n"
        "   mov %rdi, (%rsi, %rax)\n"
        "   mov 48(%rsp), %rcx\n"
        "   mov %rcx, 8(%rsi, %rax)\n"
        "   mov 40(%rsp), %rcx\n"
        "   mov %rcx, 16(%rsi, %rax)\n"
        "5: not %edx\n"
        "   test $" X86_SPELL(MODE_FORCED) ", %dl\n"
        "   pop %rsi\n"
        "   pop %rdx\n"
        "   pop %rcx\n"
        "   pop %rax\n"
        "   mov 24(%rsp), %rdi\n"
        "   ret $152\n"
        "string_stub:\n"
        "   lea 0b - " X86_SPELL(AREA_SIZE) "(%rip), %r8\n"
        "   movzbl " X86_SPELL(MODES) "(%r8, %r11), %eax\n"
        "   mov " X86_SPELL(STRING_COUNT) "(%r8), %ecx\n"
        "   test $" X86_SPELL(MODE_LOGGED) ", %al\n"
        "   jz 9f\n"
        "   test $" X86_SPELL(MODE_FORCED) ", %al\n"
        "   jnz 1f\n"
        "   cmp $(" X86_SPELL(LOGGED_STRINGS) " / 2), %ecx\n"
        "   jae 9f\n"
        "   cmpb $" X86_SPELL(STRINGS_PER_CALL) ", " X86_SPELL(LOGGED) "(%r8, %r11)\n"
        "   jae 9f\n"
        "   incb " X86_SPELL(LOGGED) "(%r8, %r11)\n"
        "1: cmp $" X86_SPELL(LOGGED_STRINGS) ", %ecx\n"
        "   jae 9f\n"
        "   incl " X86_SPELL(STRING_COUNT) "(%r8)\n"
        "   imul $(4 + 2 * " X86_SPELL(SIDE_SIZE) "), %ecx, %ecx\n"
        "   lea " X86_SPELL(STRINGS) " + 4(%r8, %rcx), %r9\n"
        "   mov %r11d, -4(%r9)\n"
        ".irp side, rdi, rsi\n"
        "   xor %ecx, %ecx\n"
        "2: test $" X86_SPELL(STRING_HAS_LIMIT) ", %r10b\n"
        "   jz 3f\n"
        "   cmp %rdx, %rcx\n"
        "   jae 5f\n"
        "3: movzbl (%\\side, %rcx), %r11d\n"
        "   test $" X86_SPELL(STRING_ENDS_AT_NUL) ", %r10b\n"
        "   jz 4f\n"
        "   test %r11d, %r11d\n"
        "   jz 5f\n"
        "4: mov %r11b, (%r9, %rcx)\n"
        "   inc %ecx\n"
        "   cmp $" X86_SPELL(LONGEST_COMPARED) ", %ecx\n"
        "   jb 2b\n"
        "5: mov %ecx, " X86_SPELL(LONGEST_COMPARED) "(%r9)\n"
        "   add $" X86_SPELL(SIDE_SIZE) ", %r9\n"
        ".endr\n"
        "9: test $" X86_SPELL(MODE_FORCED) ", %al\n"
        "   cmovnz %rdi, %rsi\n"
        "   ret\n"
        "stubs_end:\n"
        ".popsection");
/* clang-format on */

void x86_add_probe_stubs(struct buffer *code)
{
    buffer_append(code, comparison_stub, (uintptr_t)stubs_end - (uintptr_t)comparison_stub);
}

/* Ends an instruction with the distance to a place in the area, and with `constant` unless that is
 * negative. */
static void add_place(struct buffer *code, size_t offset, int constant)
{
    size_t at = x86_add_distance(code);
    if (constant >= 0)
        buffer_append(code, &(uint8_t){(uint8_t)constant}, 1);
    x86_set_distance(code, at, offset - AREA_SIZE - code->size);
}

void x86_add_counter(struct buffer *code, uint32_t index, bool keeps_flags)
{
    size_t offset = offsetof(struct counter_area, counts) + index;
    if (keeps_flags) /* lea -128(%rsp), %rsp; push %rax; lahf; seto %al */
        X86_ADD(code, "\x48\x8d\x64\x24\x80\x50\x9f\x0f\x90\xc0");
    X86_ADD(code, "\x80\x05"); /* addb $1 */
    add_place(code, offset, 1);
    X86_ADD(code, "\x80\x1d"); /* sbbb $0 */
    add_place(code, offset, 0);
    if (keeps_flags) /* add $127, %al; sahf; pop %rax; lea 128(%rsp), %rsp */
        X86_ADD(code, "\x04\x7f\x9e\x58\x48\x8d\xa4\x24\x80\0\0\0");
}

/* It neither branches nor changes a flag. */
void x86_add_choice(struct buffer *code, uint32_t index, unsigned condition)
{
    X86_ADD(code, "\x48\x8d\x64\x24\x80\x50\x51"); /* lea -128(%rsp), %rsp; push %rax; push %rcx */
    buffer_printf(code, "\x0f%c\xc0", 0x90 | condition); /* setCC %al */
    X86_ADD(code, "\x0f\xb6\xc0\x48\x8d\x0d");           /* movzbl %al, %eax; lea COUNTER, %rcx */
    add_place(code, offsetof(struct counter_area, counts) + index, -1);
    /* movb $1, (%rcx, %rax); pop %rcx; pop %rax; lea 128(%rsp), %rsp */
    X86_ADD(code, "\xc6\x04\x01\x01\x59\x58\x48\x8d\xa4\x24\x80\0\0\0");
}

/* Returns where the probe starts, for end_probe. */
static size_t begin_probe(struct buffer *code, uint32_t index)
{
    X86_ADD(code, "\x80\x3d"); /* cmpb $0 */
    add_place(code, MODES + index, 0);
    X86_ADD(code, "\x74\0"); /* je */
    return code->size;
}

static void end_probe(struct buffer *code, size_t start)
{
    code->data[start - 1] = (uint8_t)(code->size - start);
}

void x86_add_string_comparison(struct buffer *code, uint32_t index, uint32_t ending)
{
    size_t start = begin_probe(code, index);
    X86_ADD(code, "\x41\xbb"); /* mov $INDEX, %r11d */
    buffer_append(code, &index, sizeof index);
    X86_ADD(code, "\x41\xba"); /* mov $ENDING, %r10d */
    buffer_append(code, &ending, sizeof ending);
    X86_ADD(code, "\xe8");
    x86_aim(code, x86_add_distance(code), (uintptr_t)string_stub - (uintptr_t)comparison_stub);
    end_probe(code, start);
}

/* Memory comes last, since it is read through rdi. */
static void add_push(struct copy *copy, const struct line *line, const struct operand *operand)
{
    struct buffer *code = &copy->code;
    struct access access = operand->access;
    const char *load = access.size == 1 ? "\x0f\xb6" : access.size == 2 ? "\x0f\xb7" : "\x8b";
    if (operand->kind == OPERAND_REGISTER) {
        buffer_printf(code, "%s%c", access.base >> 3 ? "\x41" : "", 0x50 | (access.base & 7));
        return;
    }
    if (operand->kind == OPERAND_CONSTANT) {
        X86_ADD(code, "\x68");
        buffer_append(code, &access.displacement, sizeof access.displacement);
        return;
    }
    if (operand->kind == OPERAND_SLOT) {
        buffer_printf(code, "%s%s\x3d", access.size == 8 ? "\x48" : "", load);
        copy_link(copy, x86_add_distance(code), line->instruction->slot);
    } else {
        access.displacement += access.base == REGISTER_STACK ? X86_RED_ZONE + 16 : 0;
        x86_add_on_memory(code, access.size == 8, load, &access);
    }
    X86_ADD(code, "\x57");
}

/* The flags are free here, since the comparison is about to set them. */
void x86_add_comparison(struct copy *copy, uint32_t index, const struct line *line)
{
    struct buffer *code = &copy->code;
    const struct operand *operands = line->anatomy.compared;
    size_t start = begin_probe(code, index);
    X86_ADD(code, X86_SAVE_RDI);
    add_push(copy, line, &operands[0]);
    add_push(copy, line, &operands[1]);
    uint32_t tag = 4 * index + (uint32_t)__builtin_ctz(operands->access.size);
    X86_ADD(code, "\xbf"); /* mov $TAG, %edi */
    buffer_append(code, &tag, sizeof tag);
    X86_ADD(code, "\xe8");
    x86_aim(code, x86_add_distance(code), 0);
    buffer_printf(code, "\x74%c", (int)(line->instruction->next - line->instruction->address));
    end_probe(code, start);
}
