/* Instrumented code must leave the same registers, flags and memory as the original. The test maps
 * overlays into its own process, and serves their breakpoints from a signal handler. */
#include <dlfcn.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <zlib.h>

#include "base/file.h"
#include "base/text.h"
#include "instrument/passes/heap.h"
#include "instrument/passes/probes.h"
#include "seeded_functions.h"
#include "unit.h"

enum {
    WITH_BREAKPOINTS = 1 << PASSES, /* a set of passes has a bit for each, and this one */
    SLOT_POWER = 20,
    ANNEX_DISTANCE = 0x30000000
};

/* rax, rcx, rdx, rbx, rsi, rdi, and r8 to r15. */
struct registers {
    uint64_t values[14];
};

void call_with(uint64_t function, struct registers *registers);
__asm__("call_with:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rdi\n push %\\r\n.endr\n"
        "mov %rsi, %rbp\n"
        ".set at, 0\n"
        ".irp r, rax, rcx, rdx, rbx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "mov at(%rbp), %\\r\n.set at, at + 8\n.endr\n"
        "call *(%rsp)\n"
        ".set at, 0\n"
        ".irp r, rax, rcx, rdx, rbx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "mov %\\r, at(%rbp)\n.set at, at + 8\n.endr\n"
        ".irp r, rdi, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n.endr\n"
        "ret");

static struct bench {
    struct code_module *module;
    uint64_t bias;
    struct coverage coverage;
    struct counters counters;
    struct heap_checker heap;
    struct probes probes;
    struct overlay *overlay;
    size_t hits;
    uint64_t objected_to; /* the instruction */
} bench;

static sigjmp_buf after_objection;

static void on_trap(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint64_t address = (uint64_t)registers[REG_RIP] - 1 - bench.bias;
    struct trap trap;
    if (!overlay_serve(bench.overlay, address, &trap)) {
        const struct heap_stub_frame *frame = (void *)registers[REG_RSP];
        if (!heap_stub_access(address - bench.overlay->stubs[PASS_HEAP], &(struct access){0}))
            abort();
        bench.objected_to = overlay_origin(bench.overlay, frame->rip - 1 - bench.bias);
        siglongjmp(after_objection, 1);
    }
    bench.hits += trap.hit.module != NULL;
    probes_catch_up(&bench.probes);
    registers[REG_RIP] = (greg_t)bench.bias + (greg_t)trap.resume;
}

static void *map(uint64_t start, size_t size, int protection, int flags, int fd, uint64_t offset)
{
    void *memory = mmap((void *)start, size, protection, flags, fd, (off_t)offset);
    assert_ptr_equal(memory, start);
    return memory;
}

/* A block as the heap checker's allocator lays one out. */
static uint8_t *set_block(size_t size)
{
    struct heap_header *header = (void *)heap_region(SLOT_POWER);
    uint64_t start = (uint64_t)header + HEAP_REDZONE;
    *header = (struct heap_header){start, start + size, size, 0};
    return (uint8_t *)start;
}

/* With the allocator's real code, which judges what the stub cannot. */
static void map_bounds(const struct code_module *module, uint64_t bias)
{
    const int fixed = MAP_PRIVATE | MAP_FIXED;
    struct error error;
    assert_true(heap_open(&bench.heap, &error) &&
                bounds_open(&bench.heap.bounds, &bench.counters.instrumentation, &error));
    AUTO_CLOSE int fd = open(bench.heap.path, O_RDONLY | O_CLOEXEC);
    map(HEAP_CODE, bench.heap.size, PROT_READ | PROT_EXEC, fixed, fd, 0);
    map(BOUNDS_ATLAS, 1 << BOUNDS_ATLAS_BITS, PROT_READ, MAP_SHARED | MAP_FIXED,
        bench.counters.instrumentation.fd, bench.heap.bounds.offset);
    struct bounds_state *state =
        map(BOUNDS_STATE, sizeof *state, PROT_READ | PROT_WRITE, fixed | MAP_ANONYMOUS, -1, 0);
    state->examine = bench.heap.examine;
    state->module_count = 1;
    *state->modules =
        bias / CODE_PAGE << BOUNDS_ATLAS_BITS | bounds_record(&bench.heap.bounds, module);
}

static void install(struct code_module *module, uint64_t bias, unsigned passes_on)
{
    bench =
        (struct bench){module, bias, .coverage.with_edges = true, .counters.with_distances = true};
    struct instrumentation *instrumentation = &bench.counters.instrumentation;
    struct error error;
    assert_true(counters_open(&bench.counters,
                              passes_on & WITH_BREAKPOINTS ? &bench.coverage : NULL, &error) &&
                probes_open(&bench.probes, &bench.counters, &error));
    instrumentation->states[PASS_HEAP] = &bench.heap;
    map(HEAP_STATE, CODE_PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
    if (passes_on >> PASS_BOUNDS & 1)
        map_bounds(module, bias);
    for (size_t pass = 0; pass < PASSES; pass++)
        if (!(passes_on >> pass & 1))
            instrumentation->states[pass] = NULL;
    assert_true(instrumentation_wants(instrumentation, module));
    struct overlay *overlay = bench.overlay =
        overlay_make(instrumentation, module, -(uint64_t)ANNEX_DISTANCE);
    int fd = instrumentation->fd, shared = MAP_SHARED | MAP_FIXED_NOREPLACE;
    map(COUNTER_AREA, sizeof(struct counter_area), PROT_READ | PROT_WRITE, shared, fd,
        bench.probes.offset);
    map(bias - ANNEX_DISTANCE, overlay->annex_size, PROT_READ | PROT_EXEC, shared, fd,
        overlay->offset + overlay->code_size);
    map(bias + module->code.address, overlay->code_size, PROT_READ | PROT_EXEC,
        MAP_PRIVATE | MAP_FIXED, fd, overlay->offset);
    probes_begin_chunk(&bench.probes, RECORD_SIDES); /* so that each comparison's probe runs */
}

static void map_original(const struct code_module *module, uint64_t bias)
{
    memcpy(map(bias + module->code.address, module->code.size, PROT_READ | PROT_WRITE | PROT_EXEC,
               MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0),
           module->code.bytes, module->code.size);
}

static void uninstall(void)
{
    map_original(bench.module, bench.bias);
    munmap((void *)COUNTER_AREA, sizeof(struct counter_area));
    munmap((void *)(bench.bias - ANNEX_DISTANCE), bench.overlay->annex_size);
    probes_free(&bench.probes);
    counters_free(&bench.counters);
    heap_close(&bench.heap);
    coverage_free(&bench.coverage);
}

/* Each kind of probe that is on must have run. */
static void assert_probed(unsigned passes_on)
{
    const struct counter_area *area = bench.probes.area;
    assert_int_equal(area->record_count || area->recent_count, passes_on >> PASS_COMPARISONS & 1);
    assert_int_equal(probes_take_news(&bench.probes).edges > 0, passes_on >> PASS_EDGES & 1);
    assert_int_equal(bench.overlay->sites.count > 0, passes_on != WITH_BREAKPOINTS);
    uint64_t bound = 0;
    for (size_t i = 0; passes_on >> PASS_BOUNDS & 1 && i < 1 << BOUNDS_BINDING_BITS; i++)
        bound |= ((const struct bounds_state *)BOUNDS_STATE)->bindings[i].variable;
    assert_int_equal(bound != 0, passes_on >> PASS_BOUNDS & 1);
    assert_true(bench.hits || passes_on != WITH_BREAKPOINTS);
}

struct seeded {
    struct code_module module;
    uint8_t original[IMAGE_SIZE];
    uint64_t callable[SEEDED_FUNCTIONS];
};

#define SEEDED_BIAS 0x200000000000

static void make_seeded(struct seeded *seeded, uint64_t seed)
{
    *seeded = (struct seeded){.module = {.path = text_copy("seeded"), .name = "seeded"}};
    struct code_module *module = &seeded->module;
    write_functions(seeded->original, seed, &module->binary.functions, seeded->callable);
    module->code =
        (struct segment){CODE_START, DATA_START - CODE_START, seeded->original + CODE_START, true};
    *LIST_APPEND(&module->binary.segments) = module->code;
    *LIST_APPEND(&module->binary.segments) =
        (struct segment){DATA_START, IMAGE_SIZE - DATA_START, seeded->original + DATA_START, false};
    module->binary.file.fd = -1;
    module->functions =
        memory_zeroed(module->binary.functions.extents.count, sizeof(struct function));
    module->entries = memory_zeroed(module->code.size, sizeof(bool));
    memcpy(map(SEEDED_BIAS, IMAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
               MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0),
           seeded->original, IMAGE_SIZE);
}

/* Calls functions in a seeded order, and appends all that each call leaves. */
static void run_seeded(const struct seeded *seeded, uint64_t seed, struct buffer *record)
{
    struct rng rng = rng_stream(seed, 1);
    uint8_t *block = memset(set_block(BLOCK_SIZE), 0, BLOCK_SIZE);
    uint8_t *variables = memset((void *)(SEEDED_BIAS + DATA_START), 0, BLOCK_SIZE);
    for (int call = 0; call < 4 * SEEDED_FUNCTIONS; call++) {
        struct registers registers;
        for (size_t i = 0; i < COUNT_OF(registers.values); i++)
            registers.values[i] = rng_next(&rng) >> rng_below(&rng, 64);
        registers.values[3] = (uint64_t)block;
        call_with(SEEDED_BIAS + seeded->callable[rng_below(&rng, SEEDED_FUNCTIONS)], &registers);
        buffer_append(record, &registers, sizeof registers);
        buffer_append(record, block, BLOCK_SIZE);
        buffer_append(record, variables, BLOCK_SIZE);
    }
}

static void seeded_functions_do_the_same(void **state)
{
    (void)state;
    static struct seeded seeded;
    for (uint64_t seed = 0; seed < 40; seed++) {
        for (unsigned passes_on = 1; passes_on < 2 * WITH_BREAKPOINTS; passes_on++) {
            if (passes_on >> PASS_BOUNDS & 1) /* it needs unwind tables */
                continue;
            AUTO_BUFFER expected = {0};
            AUTO_BUFFER got = {0};
            make_seeded(&seeded, seed);
            run_seeded(&seeded, seed, &expected);
            install(&seeded.module, SEEDED_BIAS, passes_on);
            run_seeded(&seeded, seed, &got);
            if (memcmp(got.data, expected.data, expected.size) != 0)
                fail_msg("seed %d differs under the passes %#x", (int)seed, passes_on);
            assert_probed(passes_on);
            uninstall();
            module_close(&seeded.module);
        }
    }
}

/* With an empty block, the original faults where the check must object: its page is taken away. */
static uint64_t faulted_at;

static void on_fault(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    faulted_at = (uint64_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] - SEEDED_BIAS;
    siglongjmp(after_objection, 1);
}

static void call_on_no_block(uint64_t function, uint64_t seed)
{
    struct registers registers = {{seed, seed / 2, seed / 3, heap_region(SLOT_POWER) + 8192}};
    set_block(0);
    memset((void *)(SEEDED_BIAS + DATA_START), 0, BLOCK_SIZE);
    if (!sigsetjmp(after_objection, true))
        call_with(SEEDED_BIAS + function, &registers);
}

static void the_first_bad_access_is_objected_to(void **state)
{
    (void)state;
    static struct seeded seeded;
    size_t faults = 0, missed = 0;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    mprotect((void *)(heap_region(SLOT_POWER) + 8192), 4096, PROT_NONE);
    for (uint64_t seed = 0; seed < 100; seed++) {
        uint64_t expected[SEEDED_FUNCTIONS];
        make_seeded(&seeded, seed);
        for (size_t i = 0; i < SEEDED_FUNCTIONS; i++) {
            faulted_at = 0;
            call_on_no_block(seeded.callable[i], seed);
            faults += (expected[i] = faulted_at) != 0;
        }
        install(&seeded.module, SEEDED_BIAS, 1 << PASS_HEAP);
        for (size_t i = 0; i < SEEDED_FUNCTIONS; i++) {
            faulted_at = bench.objected_to = 0;
            call_on_no_block(seeded.callable[i], seed);
            assert_int_equal(bench.objected_to | faulted_at, expected[i]);
            missed += faulted_at != 0;
        }
        uninstall();
        module_close(&seeded.module);
    }
    mprotect((void *)(heap_region(SLOT_POWER) + 8192), 4096, PROT_READ | PROT_WRITE);
    /* A stretch of under five bytes in a function with no spare ones goes unchecked. These
     * functions are far denser in such stretches than a compiler's. */
    assert_in_range(faults, 500, SIZE_MAX);
    assert_in_range(missed, 0, faults / 20);
}

enum {
    ARENA_SIZE = 1 << 19,
    TEXT_SIZE = 20000
};

/* All that zlib is given lies in one block. */
struct arena {
    z_stream stream;
    uint8_t text[TEXT_SIZE], packed[2 * TEXT_SIZE], unpacked[TEXT_SIZE];
    size_t used;
    _Alignas(16) uint8_t rest[ARENA_SIZE];
};

static void *take(void *context, unsigned count, unsigned size)
{
    struct arena *arena = context;
    arena->used += (count * size + 15) / 16 * 16;
    return arena->rest + ARENA_SIZE - arena->used;
}

static void give_back(void *context, void *memory)
{
    (void)context, (void)memory;
}

#define CALL(record, function, first, second, third, fourth)                      \
    call_library(record, #function,                                               \
                 (struct registers){{0, (uint64_t)(fourth), (uint64_t)(third), 0, \
                                     (uint64_t)(second), (uint64_t)(first)}})

/* Registers that a callee may change hold what the stack did, which a probe may change too. */
static void call_library(struct buffer *record, const char *name, struct registers registers)
{
    call_with((uint64_t)dlsym(RTLD_DEFAULT, name), &registers);
    buffer_append(record, &registers.values[0], sizeof(uint32_t));
    buffer_append(record, &registers.values[3], sizeof(uint64_t));
    buffer_append(record, &registers.values[10], 4 * sizeof(uint64_t));
}

static void run_zlib(struct buffer *record)
{
    struct arena *arena = (void *)set_block(sizeof *arena);
    z_stream *stream = &arena->stream;
    for (int level = 1; level <= 9; level += 4) {
        struct rng rng = rng_stream((uint64_t)level, 0);
        memset(arena, 0, sizeof *arena);
        for (size_t i = 0; i < TEXT_SIZE; i++)
            arena->text[i] =
                i > 50 && rng_below(&rng, 8) ? arena->text[i - 50] : (uint8_t)rng_below(&rng, 40);
        *stream = (z_stream){arena->text,
                             TEXT_SIZE,
                             .next_out = arena->packed,
                             .avail_out = sizeof arena->packed,
                             .zalloc = take,
                             .zfree = give_back,
                             .opaque = arena};
        CALL(record, deflateInit_, stream, level, ZLIB_VERSION, sizeof *stream);
        CALL(record, deflate, stream, Z_FINISH, 0, 0);
        *stream = (z_stream){arena->packed,
                             (unsigned)stream->total_out,
                             .next_out = arena->unpacked,
                             .avail_out = TEXT_SIZE,
                             .zalloc = take,
                             .zfree = give_back,
                             .opaque = arena};
        CALL(record, inflateInit_, stream, ZLIB_VERSION, sizeof *stream, 0);
        CALL(record, inflate, stream, Z_FINISH, 0, 0);
        CALL(record, crc32, 0, arena->packed, TEXT_SIZE - level, 0);
        assert_memory_equal(arena->text, arena->unpacked, TEXT_SIZE);
        buffer_append(record, arena, sizeof *arena);
    }
}

static void a_stock_library_does_the_same(void **state)
{
    (void)state;
    Dl_info library = {0};
    assert_true(dlopen("libz.so.1", RTLD_NOW | RTLD_GLOBAL) &&
                dladdr(dlsym(RTLD_DEFAULT, "inflate"), &library));
    AUTO_BUFFER expected = {0};
    run_zlib(&expected);
    for (unsigned passes_on = 1; passes_on < 2 * WITH_BREAKPOINTS; passes_on++) {
        AUTO_BUFFER got = {0};
        CLEANUP(module_close) struct code_module module;
        module_open(&module, library.dli_fname);
        install(&module, (uint64_t)library.dli_fbase, passes_on);
        run_zlib(&got);
        assert_memory_equal(got.data, expected.data, expected.size);
        assert_probed(passes_on);
        size_t decoded = 0;
        for (size_t i = 0; i < module.binary.functions.extents.count; i++)
            decoded += module.functions[i].is_decoded;
        assert_in_range(decoded, 10, module.binary.functions.extents.count / 2);
        uninstall();
    }
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    map(heap_region(SLOT_POWER), 1 << SLOT_POWER, PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_functions_do_the_same),
        cmocka_unit_test(the_first_bad_access_is_objected_to),
        cmocka_unit_test(a_stock_library_does_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
