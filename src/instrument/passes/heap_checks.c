/* Checks each access through a pointer against the blocks of the heap checker's allocator. Its
 * state is a struct heap_checker.
 *
 * Compilers and hand-written loops read aligned words that end past a block, and use only the part
 * inside. So such a read of four bytes or more is allowed, as it is by Memcheck. */
#include "instrument/passes/emit.h"
#include "instrument/passes/heap.h"

enum {
    /* There is a stub for each size from 1 to 64 bytes, in each of four sorts. */
    STUB_SIZE = 128,
    SIZES = 7,
    SORT_WRITES = 1,
    SORT_REPEATS = 2,
    /* A function with a frame pointer starts by setting it up, perhaps after a mark for its entry.
     */
    PROLOGUE_LENGTH = 3
};

/* The address is in rdi, whose own value lies above the return address. A slot that is not mapped
 * stops the process just as the breakpoint does, with the same four words pushed. */
extern const uint8_t heap_stubs[], heap_stubs_end[];
/* clang-format off */
__asm__(".pushsection .rodata\n"
        ".balign 128\n"
        "heap_stubs:\n"
        ".irp sort, 0, 1, 2, 3\n"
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
        ".if \\sort >= 2\n"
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
        ".if \\sort == 0 && \\size >= 4\n"
        "   test $(\\size - 1), %dil\n"
        "   jnz 3f\n"
        "   cmp 8(%rdx), %rdi\n"
        "   jb 1b\n"
        ".endif\n"
        "3:\n"
        ".if \\sort % 2 == 0\n"
        "   movabs $" SPELL(HEAP_STATE) ", %rcx\n"
        "   cmpb $0, 8(%rcx)\n"
        "   jne 1b\n"
        ".endif\n"
        "   int3\n"
        ".balign 128, 0xcc\n"
        ".endr\n"
        ".endr\n"
        "heap_stubs_end:\n"
        ".popsection");
/* clang-format on */
_Static_assert(offsetof(struct heap_setup, ignores_reads) == 8, "as the stub has it");

static uint64_t end(void *checker, struct code_module *module)
{
    return heap_module(checker, module)->checked_end;
}

static void plan(void *checker, struct copy *copy)
{
    (void)checker;
    bool saved_frame = false, has_frame = false;
    LIST_EACH (line, &copy->lines) {
        const struct anatomy *anatomy = &line->anatomy;
        bool is_local =
            has_frame && anatomy->access_count == 1 && anatomy->accesses->base == REGISTER_FRAME;
        line->probes[PASS_HEAP] = anatomy->access_count && !is_local;
        has_frame |=
            saved_frame && anatomy->sets_frame && line < copy->lines.items + PROLOGUE_LENGTH;
        saved_frame = anatomy->saves_frame;
    }
}

static void add_before(struct copy *copy, const struct line *line)
{
    for (size_t i = 0; i < line->anatomy.access_count; i++) {
        const struct access *access = &line->anatomy.accesses[i];
        unsigned sort = (access->writes ? SORT_WRITES : 0) | (access->repeats ? SORT_REPEATS : 0);
        unsigned stub = sort * SIZES + 31 - (unsigned)__builtin_clz(access->size);
        EMIT(copy, SKIP_RED_ZONE PUSH_RDI);
        emit_on_memory(copy, true, "\x8d", access); /* lea */
        emit_relative(copy, "\xe8", copy->stubs[PASS_HEAP] + (uint64_t)stub * STUB_SIZE);
    }
}

const struct pass pass_heap = {heap_stubs, heap_stubs_end, end, plan, add_before, NULL};

bool heap_stub_access(uint64_t offset, struct access *access)
{
    uint64_t stub = offset / STUB_SIZE, sort = stub / SIZES;
    *access = (struct access){
        .size = 1U << stub % SIZES, .writes = sort & SORT_WRITES, .repeats = sort & SORT_REPEATS};
    return offset < (uintptr_t)heap_stubs_end - (uintptr_t)heap_stubs;
}
