#include "rewrite/x86_64.h"

#include <string.h>

enum {
    JUMP = 0xe9
};

void x86_set_distance(struct buffer *code, size_t at, uint64_t distance)
{
    memcpy(code->data + at, &(uint32_t){(uint32_t)distance}, sizeof(uint32_t));
}

void x86_aim(struct buffer *code, size_t at, uint64_t offset)
{
    x86_set_distance(code, at, offset - (at + sizeof(int32_t)));
}

size_t x86_add_distance(struct buffer *code)
{
    X86_ADD(code, "\0\0\0\0");
    return code->size - sizeof(uint32_t);
}

size_t x86_add_jump(struct buffer *code)
{
    buffer_append(code, &(uint8_t){JUMP}, 1);
    return x86_add_distance(code);
}

size_t x86_add_branch(struct buffer *code, unsigned condition)
{
    buffer_append(code, (uint8_t[]){0x0f, (uint8_t)(0x80 | condition)}, 2);
    return x86_add_distance(code);
}

/* A real call makes the room, so that the processor's own stack of returns stays in step. */
size_t x86_begin_false_call(struct buffer *code)
{
    X86_ADD(code, "\xe8\x01\0\0\0\xcc"); /* call past the int3 */
    X86_ADD(code, "\x50\x48\x8d\x05");   /* push %rax; lea ...(%rip), %rax */
    return x86_add_distance(code);
}

void x86_end_false_call(struct buffer *code)
{
    X86_ADD(code, "\x48\x89\x44\x24\x08\x58"); /* mov %rax, 8(%rsp); pop %rax */
}

void x86_make_call_a_jump(struct buffer *code, size_t modrm_at)
{
    code->data[modrm_at] = (uint8_t)((code->data[modrm_at] & ~0x38) | 0x20);
}

void x86_add_on_memory(struct buffer *code, bool is_wide, const char *opcode,
                       const struct access *access)
{
    /* The stack pointer's number stands for no index. */
    unsigned index = access->index == REGISTER_NONE ? REGISTER_STACK : access->index;
    unsigned scale = (unsigned)__builtin_ctz(access->scale);
    buffer_printf(code, "%c%s\xbc", (is_wide ? 0x48 : 0x40) | index >> 3 << 1 | access->base >> 3,
                  opcode);
    buffer_append(code, &(uint8_t){(uint8_t)(scale << 6 | (index & 7) << 3 | (access->base & 7))},
                  1);
    buffer_append(code, &access->displacement, sizeof access->displacement);
}

void x86_plant(uint8_t *code, uint64_t from, uint64_t to)
{
    uint32_t distance = (uint32_t)(to - (from + 1 + sizeof distance));
    code[0] = JUMP;
    memcpy(code + 1, &distance, sizeof distance);
}
