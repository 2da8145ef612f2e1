#include "coverage/breakpoints.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "binary/runtime.h"
#include "process/maps.h"
#include "process/tracee.h"

/* A block that only crashes and hangs hit keeps its breakpoint, so that a clean run can still find
 * it. That slows each of them. When such misses take more than this share of the time, and this
 * much in advance, breakpoints with this many are suspended until the time has been made up. */
#define MISS_SHARE 0.01
#define MISS_ADVANCE 0.05
#define MISSES_TO_SUSPEND 16
/* What hitting a breakpoint adds to the program's own processor time, with room to spare. */
#define BREAKPOINT_COST 20e-6
#define FOREIGN_COST 200e-6

enum {
    INT3 = 0xcc,
    PAGE = 4096,
    SUSPENDED = UINT8_MAX, /* in place of a count of misses */
    /* Within a branch's reach, and out of the way of mappings, the heap and the agent's detours. */
    LANDING_DISTANCE = 0x50000000
};

struct patch {
    uint64_t address;
    size_t size;
    uint32_t original, armed;
};

static struct patch patch_of(const struct armed_module *module, size_t index)
{
    struct block block = module->covered->blocks.items[index];
    struct patch patch = {module->bias + block.address, block.target ? 4 : 1, .armed = INT3};
    memcpy(&patch.original, binary_at(&module->covered->binary, block.address).bytes, patch.size);
    if (block.target)
        patch.armed = module->landing ? (uint32_t)(module->landing + index - (patch.address + 4))
                                      : patch.original;
    return patch;
}

/* Code that is not as expected has been changed by someone else, and is left alone. */
static void apply(struct patch patch, bool arm, uint8_t *code)
{
    if (!memcmp(code, arm ? &patch.original : &patch.armed, patch.size))
        memcpy(code, arm ? &patch.armed : &patch.original, patch.size);
}

static void switch_breakpoint(pid_t pid, struct patch patch, bool arm)
{
    /* The word that ends with the patch, since a function is never the first thing in its file. */
    uint64_t address = patch.address + patch.size - sizeof(long);
    long word;
    if (!pid || syscall(SYS_ptrace, PTRACE_PEEKDATA, pid, address, &word))
        return;
    apply(patch, arm, (uint8_t *)&word + sizeof word - patch.size);
    ptrace(PTRACE_POKEDATA, pid, address, word);
}

static uint64_t make_landing(pid_t pid, const cpu_registers *at, uint64_t near, size_t size)
{
    uint64_t start = near >> 32 ? near - LANDING_DISTANCE : near + LANDING_DISTANCE;
    AUTO_FREE void *filling = memset(memory_zeroed(size, 1), INT3, size);
    struct remote_call map = {
        SYS_mmap,
        {start, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE}};
    return cpu_call(pid, at, map) == (int64_t)start && tracee_write(pid, start, filling, size)
               ? start
               : 0;
}

static struct armed_module *module_of(const struct breakpoints *breakpoints,
                                      const struct covered_module *covered)
{
    LIST_EACH (module, &breakpoints->modules)
        if (module->covered == covered)
            return module;
    return NULL;
}

static bool is_watched(const struct breakpoints *breakpoints, struct hit hit)
{
    return hits_contain(breakpoints->request.watched, breakpoints->request.watched_count, hit);
}

/* `module` says where it lies in this process. */
static void write_breakpoints(struct breakpoints *breakpoints, pid_t pid,
                              const struct module *mapped, const struct armed_module *module)
{
    struct covered_module *covered = module->covered;
    const struct blocks *blocks = &covered->blocks;
    uint64_t start = module->bias + blocks->items->address;
    size_t size = blocks->items[blocks->count - 1].address + 4 - blocks->items->address;
    AUTO_FREE uint8_t *code = memory_zeroed(size, 1);
    if (start < mapped->code_start || start + size > mapped->code_end ||
        tracee_read(pid, start, code, size) != size)
        return;
    for (uint32_t i = 0; i < blocks->count; i++) {
        if ((covered->seen[i] || module->misses[i] == SUSPENDED) &&
            !is_watched(breakpoints, (struct hit){covered, i}))
            continue;
        struct patch patch = patch_of(module, i);
        apply(patch, true, code + (patch.address - start));
    }
    tracee_write(pid, start, code, size);
    breakpoints->delay += BREAKPOINT_COST * (double)size / PAGE / 4;
}

/* NULL if it is not to be covered. */
static struct armed_module *find_module(struct breakpoints *breakpoints,
                                        const struct module *mapped)
{
    struct covered_module *covered = coverage_module(breakpoints->coverage, mapped->path);
    struct armed_module *module = module_of(breakpoints, covered);
    if (covered && !module) {
        module = LIST_APPEND(&breakpoints->modules);
        *module = (struct armed_module){covered, .is_late = true,
                                        .misses = memory_zeroed(covered->blocks.count, 1)};
    }
    return module;
}

/* The module as another program of the run has it. */
static struct armed_module as_foreign(const struct armed_module *module,
                                      const struct module *mapped)
{
    return (struct armed_module){module->covered,
                                 mapped->start - module->covered->binary.first_address,
                                 .misses = module->misses};
}

/* `at` is NULL unless `pid` is the fork server. */
static void set_in_module(struct breakpoints *breakpoints, pid_t pid, const struct module *mapped,
                          const cpu_registers *at)
{
    struct armed_module *module = find_module(breakpoints, mapped);
    if (!module || module->is_mapped)
        return;
    const struct binary *binary = &module->covered->binary;
    module->bias = mapped->start - binary->first_address;
    module->is_mapped = true;
    module->is_late = !at;
    if (at && !binary->is_32_bit)
        module->landing = make_landing(pid, at, mapped->start, module->covered->blocks.count);
    write_breakpoints(breakpoints, pid, mapped, module);
}

/* Where the loader's hook is, or 0 if the module is no loader. */
static uint64_t find_hook(struct breakpoints *breakpoints, const struct module *mapped)
{
    uint64_t hook = 0, key = table_key(mapped->path);
    if (text_starts_with(file_base_name(mapped->path), "ld-") &&
        !table_get(&breakpoints->hooks, key, &hook)) {
        CLEANUP(binary_close) struct binary loader;
        binary_open(&loader, mapped->path);
        table_put(&breakpoints->hooks, key, hook = binary_export(&loader, "_dl_debug_state"));
    }
    return hook ? mapped->start + hook : 0;
}

static void read_layout(struct layout *layout, pid_t pid)
{
    AUTO_MAPS maps = {0};
    maps_read(&maps, pid);
    layout_from_maps(layout, &maps);
}

static void set_in_process(struct breakpoints *breakpoints, pid_t pid, const cpu_registers *at)
{
    CLEANUP(layout_free) struct layout layout = {0};
    read_layout(&layout, pid);
    /* If there is too much code, the last to be loaded goes without. */
    for (size_t i = 0; i < layout.modules.count; i++) {
        const struct module *mapped = layout_in_load_order(&layout, i);
        if (!breakpoints->follows_exec || !runtime_is_plumbing(file_base_name(mapped->path)))
            set_in_module(breakpoints, pid, mapped, at);
        uint64_t hook = at ? find_hook(breakpoints, mapped) : 0;
        if (hook && tracee_write(pid, hook, &(uint8_t){INT3}, 1))
            breakpoints->loader_hook = hook;
    }
}

static void set_in_foreign(struct breakpoints *breakpoints, pid_t pid, const struct layout *layout)
{
    uint64_t program = table_key(layout->modules.items->path) + (uint64_t)pid;
    for (size_t i = 0; i < layout->modules.count; i++) {
        const struct module *mapped = layout_in_load_order(layout, i);
        uint64_t key = program ^ mapped->start << 16, hook = find_hook(breakpoints, mapped);
        if (table_get(&breakpoints->foreign, key, NULL))
            continue;
        table_put(&breakpoints->foreign, key, 0);
        const struct armed_module *module = find_module(breakpoints, mapped);
        struct armed_module here = module ? as_foreign(module, mapped) : (struct armed_module){0};
        if (module)
            write_breakpoints(breakpoints, pid, mapped, &here);
        if (hook)
            tracee_write(pid, hook, &(uint8_t){INT3}, 1);
    }
}

void breakpoints_exec(struct breakpoints *breakpoints, pid_t pid)
{
    AUTO_FREE char *executable = breakpoints->follows_exec ? tracee_executable(pid) : NULL;
    if (!executable || runtime_is_plumbing(file_base_name(executable)))
        return;
    CLEANUP(layout_free) struct layout layout = {0};
    read_layout(&layout, pid);
    if (layout.modules.count)
        set_in_foreign(breakpoints, pid, &layout);
}

void breakpoints_set(struct breakpoints *breakpoints, struct coverage *coverage, pid_t server,
                     const cpu_registers *at, bool follows_exec)
{
    *breakpoints = (struct breakpoints){.coverage = coverage,
                                        .server = server,
                                        .follows_exec = follows_exec,
                                        .allowance = MISS_ADVANCE};
    set_in_process(breakpoints, server, at);
}

void breakpoints_free(struct breakpoints *breakpoints)
{
    LIST_EACH (module, &breakpoints->modules)
        free(module->misses);
    free(breakpoints->modules.items);
    free(breakpoints->hits.items);
    free(breakpoints->suspended.items);
    table_free(&breakpoints->hooks);
    table_free(&breakpoints->foreign);
}

/* A library that runs load for themselves gets its breakpoints anew each time. */
static void switch_block(const struct breakpoints *breakpoints, pid_t pid, struct hit hit, bool arm)
{
    const struct armed_module *module = module_of(breakpoints, hit.module);
    if (module && !module->is_late)
        switch_breakpoint(pid, patch_of(module, hit.block), arm);
}

static void switch_watched(const struct breakpoints *breakpoints, pid_t copy, bool arm)
{
    for (size_t i = 0; i < breakpoints->request.watched_count; i++)
        switch_block(breakpoints, copy ? copy : breakpoints->server,
                     breakpoints->request.watched[i], arm);
}

static void switch_everywhere(const struct breakpoints *breakpoints, pid_t copy, struct hit hit,
                              bool arm)
{
    switch_block(breakpoints, breakpoints->server, hit, arm);
    switch_block(breakpoints, copy, hit, arm);
}

static void settle_hit(struct breakpoints *breakpoints, pid_t copy, struct hit hit)
{
    uint8_t *misses = &module_of(breakpoints, hit.module)->misses[hit.block];
    if (hit.module->seen[hit.block] || *misses == SUSPENDED) {
        switch_everywhere(breakpoints, copy, hit, false);
        return;
    }
    breakpoints->allowance -= BREAKPOINT_COST;
    if (*misses < MISSES_TO_SUSPEND)
        ++*misses;
    if (*misses < MISSES_TO_SUSPEND || breakpoints->allowance >= 0) {
        switch_block(breakpoints, copy, hit, true);
        return;
    }
    *misses = SUSPENDED;
    *LIST_APPEND(&breakpoints->suspended) = hit;
    switch_everywhere(breakpoints, copy, hit, false);
}

static void resume_suspended(struct breakpoints *breakpoints, pid_t copy)
{
    log_decision("%zu breakpoints that only crashes and hangs hit are set again, after a pause to "
                 "save time.",
                 breakpoints->suspended.count);
    LIST_EACH (hit, &breakpoints->suspended) {
        module_of(breakpoints, hit->module)->misses[hit->block] = MISSES_TO_SUSPEND;
        switch_everywhere(breakpoints, copy, *hit, !hit->module->seen[hit->block]);
        breakpoints->allowance -= BREAKPOINT_COST;
    }
    breakpoints->suspended.count = 0;
}

static void settle_last_run(struct breakpoints *breakpoints, pid_t copy)
{
    double now = clock_now();
    breakpoints->allowance =
        LESSER(MISS_ADVANCE, breakpoints->allowance + (now - breakpoints->allowed_at) * MISS_SHARE);
    breakpoints->allowed_at = now;
    LIST_EACH (hit, &breakpoints->hits)
        settle_hit(breakpoints, copy, *hit);
    breakpoints->hits.count = 0;
    if (breakpoints->suspended.count &&
        (breakpoints->request.thorough || breakpoints->allowance > MISS_ADVANCE / 4))
        resume_suspended(breakpoints, copy);
}

void breakpoints_begin_run(struct breakpoints *breakpoints, pid_t copy,
                           const struct coverage_request *request)
{
    breakpoints->request = *request;
    if (breakpoints->hits.count || breakpoints->suspended.count)
        settle_last_run(breakpoints, copy);
    breakpoints_next_run(breakpoints);
    switch_watched(breakpoints, copy, true);
}

void breakpoints_next_run(struct breakpoints *breakpoints)
{
    breakpoints->delay = 0;
    if (breakpoints->foreign.count) {
        table_free(&breakpoints->foreign);
        breakpoints->foreign = (struct table){0};
    }
    LIST_EACH (module, &breakpoints->modules)
        module->is_mapped = !module->is_late;
}

void breakpoints_end_run(struct breakpoints *breakpoints, pid_t copy)
{
    switch_watched(breakpoints, copy, false);
}

static int against_block(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key, own = ((const struct block *)item)->address;
    return (address > own) - (address < own);
}

/* The block whose int3 is at the address, or NULL. */
static const struct block *block_at(const struct armed_module *module, uint64_t address)
{
    const struct blocks *blocks = &module->covered->blocks;
    bool landed = module->landing && address - module->landing < blocks->count;
    uint64_t own = address - module->bias;
    const struct block *block =
        landed ? &blocks->items[address - module->landing]
               : bsearch(&own, blocks->items, blocks->count, sizeof *block, against_block);
    return block && landed == !!block->target ? block : NULL;
}

/* Returns whether the thread is at one of the module's breakpoints, and can go on. */
static bool take_hit(struct breakpoints *breakpoints, const struct armed_module *module, pid_t tid,
                     cpu_registers *registers)
{
    const struct block *block = block_at(module, registers->rip - 1);
    if (!block)
        return false;
    uint32_t index = (uint32_t)(block - module->covered->blocks.items);
    switch_breakpoint(tid, patch_of(module, index), false);
    registers->rip = module->bias + (block->target ? block->target : block->address);
    *LIST_APPEND(&breakpoints->hits) = (struct hit){module->covered, index};
    return cpu_set(tid, registers);
}

bool breakpoints_hit(struct breakpoints *breakpoints, pid_t tid)
{
    cpu_registers registers;
    if (!breakpoints->coverage || !cpu_get(tid, &registers))
        return false;
    breakpoints->delay += BREAKPOINT_COST;
    if (breakpoints->loader_hook && registers.rip - 1 == breakpoints->loader_hook) {
        set_in_process(breakpoints, tid, NULL);
        return cpu_return(tid, &registers);
    }
    LIST_EACH (module, &breakpoints->modules)
        if (module->is_mapped && take_hit(breakpoints, module, tid, &registers))
            return true;
    return false;
}

/* Programs lie at the same addresses as each other, so the process is asked which this is. */
bool breakpoints_hit_foreign(struct breakpoints *breakpoints, pid_t tid)
{
    cpu_registers registers;
    if (!breakpoints->follows_exec || !cpu_get(tid, &registers))
        return false;
    breakpoints->delay += FOREIGN_COST;
    CLEANUP(layout_free) struct layout layout = {0};
    read_layout(&layout, tid);
    const struct module *mapped = layout_find_code(&layout, registers.rip - 1);
    if (mapped && find_hook(breakpoints, mapped) == registers.rip - 1) {
        set_in_foreign(breakpoints, tid, &layout);
        return cpu_return(tid, &registers);
    }
    const struct armed_module *module = mapped ? find_module(breakpoints, mapped) : NULL;
    struct armed_module here = module ? as_foreign(module, mapped) : (struct armed_module){0};
    return module && take_hit(breakpoints, &here, tid, &registers);
}

bool breakpoints_hold(const struct breakpoints *breakpoints, uint64_t address)
{
    LIST_EACH (module, &breakpoints->modules)
        if (module->landing && address - module->landing <= module->covered->blocks.count)
            return true;
    return false;
}
