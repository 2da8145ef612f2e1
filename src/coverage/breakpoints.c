#include "coverage/breakpoints.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "process/maps.h"
#include "process/tracee.h"

/* A breakpoint that only crashes and hangs hit is given up after this many of them. */
#define BREAKPOINT_MISSES 16
/* What hitting a breakpoint adds to the program's own processor time, with room to spare. */
#define BREAKPOINT_COST 20e-6

enum {
    INT3 = 0xcc,
    PAGE = 4096,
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
    const struct run_options *options = breakpoints->options;
    for (size_t i = 0; options && i < options->watched_count; i++)
        if (options->watched[i].module == hit.module && options->watched[i].block == hit.block)
            return true;
    return false;
}

/* `at` is NULL unless `pid` is the fork server. */
static void set_in_module(struct breakpoints *breakpoints, pid_t pid, const struct module *mapped,
                          const cpu_registers *at)
{
    struct covered_module *covered = coverage_module(breakpoints->coverage, mapped->path);
    struct armed_module *module = module_of(breakpoints, covered);
    if (!covered || (module && module->is_mapped))
        return;
    const struct blocks *blocks = &covered->blocks;
    uint64_t bias = mapped->start - covered->binary.first_address;
    uint64_t start = bias + blocks->items->address;
    size_t size = blocks->items[blocks->count - 1].address + 4 - blocks->items->address;
    AUTO_FREE uint8_t *code = memory_zeroed(size, 1);
    if (start < mapped->code_start || start + size > mapped->code_end ||
        tracee_read(pid, start, code, size) != size)
        return;
    if (!module) {
        module = LIST_APPEND(&breakpoints->modules);
        *module = (struct armed_module){covered, .is_late = !at,
                                        .misses = memory_zeroed(blocks->count, 1)};
        module->landing = at ? make_landing(pid, at, mapped->start, blocks->count) : 0;
    }
    module->bias = bias;
    module->is_mapped = true;
    for (uint32_t i = 0; i < blocks->count; i++) {
        if ((covered->seen[i] || module->misses[i] == BREAKPOINT_MISSES) &&
            !is_watched(breakpoints, (struct hit){covered, i}))
            continue;
        struct patch patch = patch_of(module, i);
        apply(patch, true, code + (patch.address - start));
    }
    tracee_write(pid, start, code, size);
    breakpoints->delay += BREAKPOINT_COST * (double)size / PAGE / 4;
}

static void hook_loader(struct breakpoints *breakpoints, const struct module *mapped)
{
    if (!text_starts_with(file_base_name(mapped->path), "ld-"))
        return;
    CLEANUP(binary_close) struct binary loader;
    binary_open(&loader, mapped->path);
    uint64_t hook = binary_export(&loader, "_dl_debug_state");
    if (hook && tracee_write(breakpoints->server, mapped->start + hook, &(uint8_t){INT3}, 1))
        breakpoints->loader_hook = mapped->start + hook;
}

static void set_in_process(struct breakpoints *breakpoints, pid_t pid, const cpu_registers *at)
{
    AUTO_MAPS maps = {0};
    CLEANUP(layout_free) struct layout layout = {0};
    maps_read(&maps, pid);
    layout_from_maps(&layout, &maps);
    /* If there is too much code, the last to be loaded goes without. The program lies lowest, and
     * its libraries from the top down. */
    for (size_t i = 0, count = layout.modules.count; i < count; i++) {
        const struct module *mapped = &layout.modules.items[i ? count - i : 0];
        set_in_module(breakpoints, pid, mapped, at);
        if (at)
            hook_loader(breakpoints, mapped);
    }
}

void breakpoints_set(struct breakpoints *breakpoints, struct coverage *coverage, pid_t server,
                     const cpu_registers *at)
{
    *breakpoints = (struct breakpoints){.coverage = coverage, .server = server};
    set_in_process(breakpoints, server, at);
}

void breakpoints_free(struct breakpoints *breakpoints)
{
    LIST_EACH (module, &breakpoints->modules)
        free(module->misses);
    free(breakpoints->modules.items);
    free(breakpoints->hits.items);
}

static void switch_watched(const struct breakpoints *breakpoints, pid_t copy, bool arm)
{
    for (size_t i = 0; i < breakpoints->options->watched_count; i++) {
        struct hit watched = breakpoints->options->watched[i];
        const struct armed_module *module = module_of(breakpoints, watched.module);
        if (module && !module->is_late)
            switch_breakpoint(copy ? copy : breakpoints->server, patch_of(module, watched.block),
                              arm);
    }
}

void breakpoints_begin_run(struct breakpoints *breakpoints, pid_t copy,
                           const struct run_options *options)
{
    breakpoints->options = options;
    breakpoints->hits.count = 0;
    breakpoints_next_run(breakpoints);
    switch_watched(breakpoints, copy, true);
}

void breakpoints_next_run(struct breakpoints *breakpoints)
{
    breakpoints->delay = 0;
    LIST_EACH (module, &breakpoints->modules)
        module->is_mapped = !module->is_late;
}

void breakpoints_end_run(struct breakpoints *breakpoints, pid_t copy, struct run *run)
{
    bool useful = run && run->end == RUN_EXITED && !breakpoints->options->watched_count;
    size_t kept = 0;
    LIST_EACH (hit, &breakpoints->hits) {
        struct armed_module *module = module_of(breakpoints, hit->module);
        uint8_t *misses = &module->misses[hit->block];
        if (*misses < BREAKPOINT_MISSES)
            ++*misses;
        /* What only crashes reach must not slow each of them for ever. */
        bool spent = useful || hit->module->seen[hit->block] || *misses == BREAKPOINT_MISSES;
        if (!module->is_late)
            switch_breakpoint(spent ? breakpoints->server : copy, patch_of(module, hit->block),
                              !spent);
        if (useful ? coverage_mark(breakpoints->coverage, *hit) : is_watched(breakpoints, *hit))
            breakpoints->hits.items[kept++] = *hit;
    }
    switch_watched(breakpoints, copy, false);
    if (run) {
        run->hits = breakpoints->hits.items;
        run->hit_count = kept;
    }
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

bool breakpoints_hit(struct breakpoints *breakpoints, pid_t tid)
{
    cpu_registers registers;
    if (!breakpoints->coverage || !cpu_get(tid, &registers))
        return false;
    breakpoints->delay += BREAKPOINT_COST;
    if (breakpoints->loader_hook && registers.rip - 1 == breakpoints->loader_hook) {
        set_in_process(breakpoints, tid, NULL);
        registers.rsp += tracee_read(tid, registers.rsp, &registers.rip, sizeof registers.rip);
        return cpu_set(tid, &registers);
    }
    LIST_EACH (module, &breakpoints->modules) {
        const struct block *block = module->is_mapped ? block_at(module, registers.rip - 1) : NULL;
        if (!block)
            continue;
        uint32_t index = (uint32_t)(block - module->covered->blocks.items);
        switch_breakpoint(tid, patch_of(module, index), false);
        registers.rip = module->bias + (block->target ? block->target : block->address);
        *LIST_APPEND(&breakpoints->hits) = (struct hit){module->covered, index};
        return cpu_set(tid, &registers);
    }
    return false;
}

bool breakpoints_hold(const struct breakpoints *breakpoints, uint64_t address)
{
    LIST_EACH (module, &breakpoints->modules)
        if (module->landing && address - module->landing <= module->covered->blocks.count)
            return true;
    return false;
}
