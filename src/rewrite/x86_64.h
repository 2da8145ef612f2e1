/* Machine code for copies. Functions that return a number give the offset of a 32-bit distance that
 * is still to be set. */
#pragma once

#include "arch/x86_64/access.h"
#include "base/buffer.h"

#define X86_ADD(code, bytes) buffer_append(code, bytes, sizeof(bytes) - 1)
/* For a macro's value in assembly. */
#define X86_SPELL(macro) X86_SPELL_WORD(macro)
#define X86_SPELL_WORD(word) #word

enum {
    X86_RED_ZONE = 128
};
/* lea -128(%rsp), %rsp; push %rdi */
#define X86_SAVE_RDI "\x48\x8d\x64\x24\x80\x57"

size_t x86_add_distance(struct buffer *code);
void x86_set_distance(struct buffer *code, size_t at, uint64_t distance);
/* Makes a distance that ends its instruction lead to this offset. */
void x86_aim(struct buffer *code, size_t at, uint64_t offset);

size_t x86_add_jump(struct buffer *code);
size_t x86_add_branch(struct buffer *code, unsigned condition);
/* These two push the address that the distance leads to, as a call would. */
size_t x86_begin_false_call(struct buffer *code);
void x86_end_false_call(struct buffer *code);
void x86_make_call_a_jump(struct buffer *code, size_t modrm_at);
/* An instruction from that memory to rdi. */
void x86_add_on_memory(struct buffer *code, bool is_wide, const char *opcode,
                       const struct access *access);

/* The jump that is planted at `from`. */
void x86_plant(uint8_t *code, uint64_t from, uint64_t to);
