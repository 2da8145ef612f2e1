#include "heap/x86_64.h"

#include <string.h>

#include "allocator/protocol.h"
#include "process/tracee.h"

#define ADD(code, bytes) buffer_append(code, bytes, sizeof(bytes) - 1)
#define SPELL(macro) SPELL_WORD(macro)
#define SPELL_WORD(word) #word

enum {
    STUB_SIZE = 128,
    SIZES = 7, /* 1 to 64 bytes */
    RED_ZONE = 128,
    JUMP = 0xe9
};

/* There is a stub for each size in each of these sorts. */
enum sort {
    SORT_EXACT,
    /* Compilers and hand-written loops read whole aligned words that end past a block. They use
     * only the part inside, so Memcheck allows that too. */
    SORT_MAY_OVERHANG,
    SORT_REPEATED
};

/* The address is in rdi, whose own value lies above the return address. A slot that is not mapped
 * stops the process just as the breakpoint does, with the same four words pushed. */
extern const uint8_t heap_stubs[], heap_stubs_end[];
/* clang-format off */
__asm__(".pushsection .rodata\n"
        ".balign 128\n"
        "heap_stubs:\n"
        ".irp sort, 0, 1, 2\n"
        ".irp size, 1, 2, 4, 8, 16, 32, 64\n"
        "   push %rax\n"
        "   push %rcx\n"
        "   push %rdx\n"
        "   lahf\n"
        "   seto %al\n"
        "   mov %rdi, %rcx\n"
        "   shr $" SPELL(HEAP_REGION_BITS) ", %rcx\n"
        "   sub $(" SPELL(HEAP_REGIONS) " >> " SPELL(HEAP_REGION_BITS) "), %rcx\n"
        "   cmp $" SPELL(HEAP_POWERS) ", %rcx\n"
        "   jae 1f\n"
        "   mov %rdi, %rdx\n"
        "   shr %cl, %rdx\n"
        "   shl %cl, %rdx\n"
        ".if \\sort == 2\n"
        "   imul $\\size, 8(%rsp), %rcx\n"
        "   jrcxz 1f\n"
        "   add %rdi, %rcx\n"
        "   jc 3f\n"
        ".else\n"
        "   lea \\size(%rdi), %rcx\n"
        ".endif\n"
        "   cmp (%rdx), %rdi\n"
        "   jb 3f\n"
        "   cmp 8(%rdx), %rcx\n"
        "   ja 2f\n"
        "1: add $127, %al\n"
        "   sahf\n"
        "   pop %rdx\n"
        "   pop %rcx\n"
        "   pop %rax\n"
        "   mov 8(%rsp), %rdi\n"
        "   ret $136\n"
        "2:\n"
        ".if \\sort == 1\n"
        "   test $(\\size - 1), %dil\n"
        "   jnz 3f\n"
        "   cmp 8(%rdx), %rdi\n"
        "   jb 1b\n"
        ".endif\n"
        "3: int3\n"
        ".balign 128, 0xcc\n"
        ".endr\n"
        ".endr\n"
        "heap_stubs_end:\n"
        ".popsection");
/* clang-format on */

void x86_set_distance(struct buffer *code, size_t at, uint64_t distance)
{
    memcpy(code->data + at, &(uint32_t){(uint32_t)distance}, sizeof(uint32_t));
}

static size_t add_distance(struct buffer *code)
{
    ADD(code, "\0\0\0\0");
    return code->size - sizeof(uint32_t);
}

size_t x86_add_jump(struct buffer *code)
{
    buffer_append(code, &(uint8_t){JUMP}, 1);
    return add_distance(code);
}

size_t x86_add_branch(struct buffer *code, unsigned condition)
{
    buffer_append(code, (uint8_t[]){0x0f, (uint8_t)(0x80 | condition)}, 2);
    return add_distance(code);
}

/* A real call makes the room, so that the processor's own stack of returns stays in step. */
size_t x86_begin_false_call(struct buffer *code)
{
    ADD(code, "\xe8\x01\0\0\0\xcc"); /* call past the int3 */
    ADD(code, "\x50\x48\x8d\x05");   /* push %rax; lea ...(%rip), %rax */
    return add_distance(code);
}

void x86_end_false_call(struct buffer *code)
{
    ADD(code, "\x48\x89\x44\x24\x08\x58"); /* mov %rax, 8(%rsp); pop %rax */
}

void x86_make_call_a_jump(struct buffer *code, size_t modrm_at)
{
    code->data[modrm_at] = (uint8_t)((code->data[modrm_at] & ~0x38) | 0x20);
}

size_t x86_stubs_size(void)
{
    return (uintptr_t)heap_stubs_end - (uintptr_t)heap_stubs;
}

void x86_add_stubs(struct buffer *code)
{
    buffer_append(code, heap_stubs, x86_stubs_size());
}

static unsigned log2_of(unsigned number)
{
    return 31 - (unsigned)__builtin_clz(number);
}

void x86_add_check(struct buffer *code, const struct access *access)
{
    ADD(code, "\x48\x8d\x64\x24\x80\x57"); /* lea -128(%rsp), %rsp; push %rdi */
    /* lea ACCESS, %rdi. The stack pointer's number stands for no index. */
    unsigned index = access->index == REGISTER_NONE ? REGISTER_STACK : access->index;
    uint8_t lea[] = {
        (uint8_t)(0x48 | index >> 3 << 1 | access->base >> 3), 0x8d, 0xbc,
        (uint8_t)(log2_of(access->scale) << 6 | (index & 7) << 3 | (access->base & 7))};
    buffer_append(code, lea, sizeof lea);
    buffer_append(code, &access->displacement, sizeof access->displacement);

    enum sort sort = access->repeats                                   ? SORT_REPEATED
                     : !access->writes && access->size >= sizeof(long) ? SORT_MAY_OVERHANG
                                                                       : SORT_EXACT;
    ADD(code, "\xe8");
    size_t at = add_distance(code);
    x86_set_distance(code, at, (sort * SIZES + log2_of(access->size)) * STUB_SIZE - code->size);
}

bool x86_leave_stub(pid_t tid, cpu_registers *registers, uint64_t *address)
{
    struct {
        uint64_t rdx, rcx, rax, rip, rdi;
    } pushed;
    if (tracee_read(tid, registers->rsp, &pushed, sizeof pushed) != sizeof pushed)
        return false;
    *address = registers->rdi;
    registers->rdx = pushed.rdx;
    registers->rcx = pushed.rcx;
    registers->rax = pushed.rax;
    registers->rip = pushed.rip;
    registers->rdi = pushed.rdi;
    registers->rsp += sizeof pushed + RED_ZONE;
    return true;
}

void x86_detour(uint8_t code[X86_DETOUR_SIZE], uint64_t target, bool returns_it)
{
    /* movabs $TARGET, %rax; and then ret, or jmp *%rax */
    code[0] = 0x48;
    code[1] = 0xb8;
    memcpy(code + 2, &target, sizeof target);
    code[10] = returns_it ? 0xc3 : 0xff;
    code[11] = returns_it ? X86_BREAKPOINT : 0xe0;
}

void x86_plant(uint8_t *code, uint64_t from, uint64_t to)
{
    uint32_t distance = (uint32_t)(to - (from + 1 + sizeof distance));
    code[0] = JUMP;
    memcpy(code + 1, &distance, sizeof distance);
}

size_t x86_find_system_call(const uint8_t *code, size_t size)
{
    const uint8_t *found = size ? memmem(code, size, "\x0f\x05", 2) : NULL;
    return found ? (size_t)(found - code) : size;
}
