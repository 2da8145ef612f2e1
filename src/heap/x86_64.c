#include "heap/x86_64.h"

#include <string.h>

#include "allocator/protocol.h"
#include "process/tracee.h"
#include "rewrite/x86_64.h"

enum {
    STUB_SIZE = 128,
    SIZES = 7 /* 1 to 64 bytes */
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
        "   shr $" X86_SPELL(HEAP_REGION_BITS) ", %rcx\n"
        "   sub $(" X86_SPELL(HEAP_REGIONS) " >> " X86_SPELL(HEAP_REGION_BITS) "), %rcx\n"
        "   cmp $" X86_SPELL(HEAP_POWERS) ", %rcx\n"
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
    X86_ADD(code, X86_SAVE_RDI);
    x86_add_on_memory(code, true, "\x8d", access); /* lea */
    enum sort sort = access->repeats                                   ? SORT_REPEATED
                     : !access->writes && access->size >= sizeof(long) ? SORT_MAY_OVERHANG
                                                                       : SORT_EXACT;
    X86_ADD(code, "\xe8");
    x86_aim(code, x86_add_distance(code),
            (uint64_t)(sort * SIZES + log2_of(access->size)) * STUB_SIZE);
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
    registers->rsp += sizeof pushed + X86_RED_ZONE;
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

size_t x86_find_system_call(const uint8_t *code, size_t size)
{
    const uint8_t *found = size ? memmem(code, size, "\x0f\x05", 2) : NULL;
    return found ? (size_t)(found - code) : size;
}
