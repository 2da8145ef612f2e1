#include "runtime/tracer/vex/watch.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_hashtable.h"
#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vki.h"

#include "runtime/tracer/libc.h"
#include "runtime/tracer/shadow.h"
#include "runtime/tracer/stream.h"
#include "runtime/tracer/vex/amd64.h"

enum {
    LONGEST_TEXT = 1 << 16,
    BLOCK_PADDING = 32,
    STACK_RED_ZONE = 128
};

/* A heap block of the watched size. It begins as a VgHashNode does. */
struct heap_block {
    struct heap_block *next;
    UWord watched_byte;
    bool is_freed;
    uint32_t freed_at; /* the length of the path by then */
    set_id size_set;
    struct trace_place allocated;
};

struct trace_watch watched;
Addr watched_address;

static struct trace_fault fault; /* as of the latest run of the watched instruction */
static ThreadId inside;          /* the thread that has started it and not finished it, or 0 */
static Addr call_sp;
static uint32_t path_length;
static Addr watched_byte; /* beside a variable, or 0 */
static VgHashTable *heap_blocks;
static struct heap_block *allocating;
static ThreadId allocating_thread;
static Addr allocating_sp;

static UWord get_register(int offset)
{
    UWord value;
    VG_(get_shadow_regs_area)(VG_(get_running_tid)(), (UChar *)&value, 0, offset, sizeof value);
    return value;
}

static void set_register(int offset, UWord value)
{
    VG_(set_shadow_regs_area)(VG_(get_running_tid)(), 0, offset, sizeof value, (UChar *)&value);
}

static set_id register_lineage(int offset)
{
    set_id all = SET_EMPTY;
    for (int i = 0; i < WORD_BYTES; i++)
        all = tool_union(all, cells[offset + i]);
    return all;
}

static set_id memory_lineage(Addr address, size_t size)
{
    set_id all = SET_EMPTY, one;
    for (size_t i = 0; i < size; i++) {
        shadow_load(address + i, 1, &one);
        all = tool_union(all, one);
    }
    return all;
}

static void send_fault(bool is_certain)
{
    if (!tool.active)
        stream_start();
    if (!inside)
        fault.role = OPERAND_NONE, fault.count = 0, fault.set = SET_EMPTY;
    fault.is_certain = is_certain;
    fault.set = stream_name_set(fault.set);
    fault.size_set = stream_name_set(fault.size_set);
    fault.written_set = stream_name_set(fault.written_set);
    for (struct trace_register *each = fault.registers; each < fault.registers + fault.count;
         each++) {
        each->set = stream_name_set(each->set);
        each->text_set = stream_name_set(each->text_set);
    }
    stream_send_data(&fault, sizeof fault);
    stream_send((struct event){.kind = EVENT_FAULT});
    stream_flush();
}

static _Noreturn void report(void)
{
    send_fault(true);
    VG_(exit)(1);
}

static struct trace_register *add_register(int offset)
{
    struct trace_register *added = &fault.registers[fault.count++];
    *added = (struct trace_register){.value = get_register(offset),
                                     .set = register_lineage(offset),
                                     .number = (uint8_t)((offset - REGISTER_FIRST) / WORD_BYTES)};
    return added;
}

static void start_watched(void)
{
    inside = VG_(get_running_tid)();
    if (watched.block < BLOCK_BY_CODE)
        return;
    watched_byte = watched.block_offset + (watched.block == BLOCK_BY_CODE ? watched_address
                                           : watched.block == BLOCK_BY_STACK_POINTER
                                               ? get_register(REGISTER_SP)
                                               : threads_frame_base(watched.block_size));
}

void watch_operand(UWord role, UWord value, UWord registers, Addr loaded, UWord size)
{
    if (role == OPERAND_JUMP && VG_(am_is_valid_for_client)(value, 1, VKI_PROT_EXEC))
        return;
    start_watched();
    fault = (struct trace_fault){
        .role = (uint8_t)role, .value = value, .set = memory_lineage(loaded, size)};
    for (int i = 0; i < GENERAL_REGISTERS && fault.count < TRACE_REGISTERS; i++)
        if (registers >> i & 1)
            fault.set = tool_union(fault.set, add_register(REGISTER_FIRST + i * WORD_BYTES)->set);
    /* Valgrind's own memory lies where a plain run has none. */
    const NSegment *segment = VG_(am_find_nsegment)(value);
    bool is_access = role == OPERAND_READ || role == OPERAND_WRITE;
    if (role == OPERAND_JUMP ||
        (is_access && segment && (segment->kind == SkAnonV || segment->kind == SkFileV)))
        report();
}

static void measure_text(struct trace_register *argument)
{
    const char *text = (const char *)argument->value;
    for (uint32_t size = 0; size < LONGEST_TEXT; size++) {
        Addr at = argument->value + size;
        if ((!size || at % VKI_PAGE_SIZE == 0) &&
            !VG_(am_is_valid_for_client)(at, 1, VKI_PROT_READ))
            return;
        if (!text[size]) {
            argument->is_text = true;
            argument->text_size = size;
            argument->text_set = memory_lineage(argument->value, size);
            VG_(memcpy)(argument->text, text, LESSER(size, sizeof argument->text - 1));
            return;
        }
    }
}

void watch_call(void)
{
    static const int arguments[TRACE_REGISTERS] = {REGISTER_ARGUMENT_1, REGISTER_ARGUMENT_2,
                                                   REGISTER_ARGUMENT_3, REGISTER_ARGUMENT_4,
                                                   REGISTER_ARGUMENT_5, REGISTER_ARGUMENT_6};
    start_watched();
    call_sp = get_register(REGISTER_SP);
    fault = (struct trace_fault){.role = OPERAND_CALL};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        measure_text(add_register(arguments[i]));
}

static _Noreturn void report_block(const struct heap_block *block)
{
    fault.has_block = true;
    fault.since_free = path_length - block->freed_at;
    fault.size_set = block->size_set;
    fault.allocated = block->allocated;
    report();
}

/* Returns whether the block must not be given back, so that its address stays its own. */
static bool release(Addr address)
{
    struct heap_block *block = VG_(HT_lookup)(heap_blocks, address + watched.block_offset);
    if (block && block->is_freed && inside == VG_(get_running_tid)())
        report_block(block);
    if (block && watched.block == BLOCK_FREED) {
        block->freed_at = path_length;
        return block->is_freed = true;
    }
    if (block) {
        VG_(HT_remove)(heap_blocks, block->watched_byte);
        memory_release(&block);
    }
    return false;
}

void watch_allocator(UWord function, Addr sp)
{
    if (!heap_blocks)
        heap_blocks = VG_(HT_construct)(TRACER_NAME);
    UWord first = get_register(REGISTER_ARGUMENT_1);
    if (function == ALLOCATOR_FREE) {
        if (release(first))
            set_register(REGISTER_ARGUMENT_1, 0);
        return;
    }
    if (function == ALLOCATOR_REALLOC)
        release(first);
    int size_register = function == ALLOCATOR_MALLOC ? REGISTER_ARGUMENT_1 : REGISTER_ARGUMENT_2;
    bool is_product = function == ALLOCATOR_CALLOC;
    if (allocating || get_register(size_register) * (is_product ? first : 1) != watched.block_size)
        return;
    allocating = memory_zeroed(1, sizeof *allocating);
    allocating->allocated = threads_place(NULL, 0);
    allocating->size_set = tool_union(register_lineage(size_register),
                                      is_product ? register_lineage(REGISTER_ARGUMENT_1) : 0);
    allocating_thread = VG_(get_running_tid)();
    allocating_sp = sp;
    /* The watched byte must lie in no other block, where an access would be in order. */
    if ((Long)watched.block_offset >= (Long)watched.block_size) {
        if (is_product)
            set_register(REGISTER_ARGUMENT_1, 1);
        set_register(size_register, watched.block_offset + BLOCK_PADDING);
    }
}

static void finish_allocation(void)
{
    allocating->watched_byte = get_register(REGISTER_RESULT) + watched.block_offset;
    struct heap_block *old = VG_(HT_remove)(heap_blocks, allocating->watched_byte);
    if (old)
        memory_release(&old);
    VG_(HT_add_node)(heap_blocks, allocating);
    allocating = NULL;
}

static void check_blocks(const struct access *accesses, size_t count)
{
    for (const struct access *access = accesses; access < accesses + count; access++)
        for (size_t i = 0; i < access->size; i++) {
            Addr byte = recipe_values[access->value] + i;
            if (watched_byte && byte == watched_byte)
                report_block(&(struct heap_block){0});
            const struct heap_block *block = heap_blocks ? VG_(HT_lookup)(heap_blocks, byte) : NULL;
            if (block && block->is_freed == (watched.block == BLOCK_FREED))
                report_block(block);
        }
}

static UWord canary_value(void)
{
    return *(const UWord *)(get_register(REGISTER_THREAD) + CANARY_IN_THREAD);
}

/* A function copies the canary to its frame when it starts, and reads it back when it ends. */
static void follow_canary(const struct recipe *recipe, Addr sp)
{
    Addr *canary = threads_canary();
    for (size_t i = 0; i < recipe->load_count; i++)
        if (recipe_values[recipe->loads[i].value] == *canary)
            *canary = 0;
    for (size_t i = 0; i < recipe->store_count; i++) {
        Addr address = recipe_values[recipe->stores[i].value];
        if (recipe->stores[i].size == sizeof(Addr) && address + STACK_RED_ZONE >= sp &&
            *(const UWord *)address == canary_value())
            *canary = address;
    }
}

static void check_stack(const struct recipe *recipe, Addr sp)
{
    for (const struct step *step = recipe->steps; step < recipe->steps + recipe->step_count;
         step++) {
        Addr address = step->kind == STEP_STORE ? recipe_values[step->value] : 0;
        struct trace_place victim;
        bool is_canary;
        Addr word =
            address ? threads_find_guarded(address, step->size, sp, &victim, &is_canary) : 0;
        if (!word || (is_canary && *(const UWord *)word == canary_value()))
            continue;
        fault.victim = victim;
        fault.is_canary = is_canary;
        fault.writer = threads_place(&recipe->block, recipe->block.start + step->at);
        fault.written_set = memory_lineage(GREATER(word, address), 1);
        report();
    }
    if (recipe->block.is_own && recipe->block.reads_thread && get_register(REGISTER_THREAD))
        follow_canary(recipe, sp);
}

void watch_load(const struct block *block, Addr pc, const set_id *sets, size_t size)
{
    static LIST(uint8_t) told; /* a bit for each byte of the input */
    for (const set_id *set = sets; set < sets + size; set++) {
        if (!*set || *set >= SET_SHARED)
            continue;
        while (told.count <= *set / 8)
            *LIST_APPEND(&told) = 0;
        if (told.items[*set / 8] >> *set % 8 & 1)
            continue;
        told.items[*set / 8] |= (uint8_t)(1 << *set % 8);
        struct trace_place place = threads_place(block, pc);
        stream_send_data(&place, sizeof place);
        stream_send((struct event){.kind = EVENT_READ, .value = *set});
    }
}

/* The way that a branch took is only known when the next block has run. */
static void follow_path(const struct block *block, set_id condition)
{
    static bool after_branch;
    if (after_branch)
        stream_send((struct event){.kind = EVENT_WAY, .address = block->start});
    after_branch = block->is_own && block->branch;
    if (after_branch) {
        stream_send((struct event){EVENT_CHOICE, 0, stream_name_set(condition), block->branch});
        path_length++;
        tool.work++;
        tool_check_budget();
    }
}

void watch_block(const struct recipe *recipe, set_id condition, Addr sp)
{
    ThreadId thread = VG_(get_running_tid)();
    if (allocating && thread == allocating_thread && sp > allocating_sp)
        finish_allocation();
    if (watched.returns)
        check_stack(recipe, sp);
    if (inside == thread && watched.block && watched.block_is_written)
        check_blocks(recipe->stores, recipe->store_count);
    else if (inside == thread && watched.block)
        check_blocks(recipe->loads, recipe->load_count);
    if (inside == thread && (fault.role != OPERAND_CALL || sp >= call_sp))
        inside = 0;
    if (tool.active)
        follow_path(&recipe->block, condition);
}

void watch_end(bool is_handled)
{
    if (inside && is_handled)
        report();
    if (inside)
        send_fault(false);
}
