#include "target/traps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "target/maps.h"
#include "target/tracee.h"
#include "target/tunables.h"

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

static struct patch patch_of(const struct trapped_module *module, size_t index)
{
    struct point point = module->covered->points.items[index];
    struct patch patch = {module->bias + point.address, point.target ? 4 : 1, .armed = INT3};
    memcpy(&patch.original, binary_at(&module->covered->binary, point.address).bytes, patch.size);
    if (point.target)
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

static void switch_trap(pid_t pid, struct patch patch, bool arm)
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

static struct trapped_module *module_of(const struct traps *traps,
                                        const struct covered_module *covered)
{
    LIST_EACH (module, &traps->modules)
        if (module->covered == covered)
            return module;
    return NULL;
}

static bool is_witness(const struct traps *traps, struct reach reach)
{
    const struct run_options *options = traps->options;
    for (size_t i = 0; options && i < options->witness_count; i++)
        if (options->witnesses[i].module == reach.module &&
            options->witnesses[i].point == reach.point)
            return true;
    return false;
}

/* `at` is NULL unless `pid` is the template. */
static void set_in_module(struct traps *traps, pid_t pid, const struct module *mapped,
                          const cpu_registers *at)
{
    struct covered_module *covered = coverage_module(traps->coverage, mapped->path);
    struct trapped_module *module = module_of(traps, covered);
    if (!covered || (module && module->is_mapped))
        return;
    const struct points *points = &covered->points;
    uint64_t bias = mapped->start - covered->binary.first_address;
    uint64_t start = bias + points->items->address;
    size_t size = points->items[points->count - 1].address + 4 - points->items->address;
    AUTO_FREE uint8_t *code = memory_zeroed(size, 1);
    if (start < mapped->code_start || start + size > mapped->code_end ||
        tracee_read(pid, start, code, size) != size)
        return;
    if (!module) {
        module = LIST_APPEND(&traps->modules);
        *module = (struct trapped_module){covered, .is_late = !at,
                                          .misses = memory_zeroed(points->count, 1)};
        module->landing = at ? make_landing(pid, at, mapped->start, points->count) : 0;
    }
    module->bias = bias;
    module->is_mapped = true;
    for (uint32_t i = 0; i < points->count; i++) {
        if ((covered->seen[i] || module->misses[i] == TRAP_MISSES) &&
            !is_witness(traps, (struct reach){covered, i}))
            continue;
        struct patch patch = patch_of(module, i);
        apply(patch, true, code + (patch.address - start));
    }
    tracee_write(pid, start, code, size);
    traps->delay += TRAP_COST * (double)size / PAGE / 4;
}

static void hook_loader(struct traps *traps, const struct module *mapped)
{
    if (!text_starts_with(file_base_name(mapped->path), "ld-"))
        return;
    CLEANUP(binary_close) struct binary loader;
    binary_open(&loader, mapped->path);
    uint64_t hook = binary_export(&loader, "_dl_debug_state");
    if (hook && tracee_write(traps->template, mapped->start + hook, &(uint8_t){INT3}, 1))
        traps->loader_hook = mapped->start + hook;
}

static void set_in_process(struct traps *traps, pid_t pid, const cpu_registers *at)
{
    AUTO_MAPS maps = {0};
    CLEANUP(layout_free) struct layout layout = {0};
    maps_read(&maps, pid);
    layout_from_maps(&layout, &maps);
    /* If there is too much code, the last to be loaded goes without. The program lies lowest, and
     * its libraries from the top down. */
    for (size_t i = 0, count = layout.modules.count; i < count; i++) {
        const struct module *mapped = &layout.modules.items[i ? count - i : 0];
        set_in_module(traps, pid, mapped, at);
        if (at)
            hook_loader(traps, mapped);
    }
}

void traps_set(struct traps *traps, struct coverage *coverage, pid_t template,
               const cpu_registers *at)
{
    *traps = (struct traps){.coverage = coverage, .template = template};
    set_in_process(traps, template, at);
}

void traps_free(struct traps *traps)
{
    LIST_EACH (module, &traps->modules)
        free(module->misses);
    free(traps->modules.items);
    free(traps->sprung.items);
}

static void switch_witnesses(const struct traps *traps, pid_t copy, bool arm)
{
    for (size_t i = 0; i < traps->options->witness_count; i++) {
        struct reach witness = traps->options->witnesses[i];
        const struct trapped_module *module = module_of(traps, witness.module);
        if (module && !module->is_late)
            switch_trap(copy ? copy : traps->template, patch_of(module, witness.point), arm);
    }
}

void traps_begin_run(struct traps *traps, pid_t copy, const struct run_options *options)
{
    traps->options = options;
    traps->sprung.count = 0;
    traps_next_run(traps);
    switch_witnesses(traps, copy, true);
}

void traps_next_run(struct traps *traps)
{
    traps->delay = 0;
    LIST_EACH (module, &traps->modules)
        module->is_mapped = !module->is_late;
}

void traps_end_run(struct traps *traps, pid_t copy, struct run *run)
{
    bool useful = run && run->end == RUN_EXITED && !traps->options->witness_count;
    size_t kept = 0;
    LIST_EACH (reach, &traps->sprung) {
        struct trapped_module *module = module_of(traps, reach->module);
        uint8_t *misses = &module->misses[reach->point];
        if (*misses < TRAP_MISSES)
            ++*misses;
        /* What only crashes reach must not slow each of them for ever. */
        bool spent = useful || reach->module->seen[reach->point] || *misses == TRAP_MISSES;
        if (!module->is_late)
            switch_trap(spent ? traps->template : copy, patch_of(module, reach->point), !spent);
        if (useful ? coverage_mark(traps->coverage, *reach) : is_witness(traps, *reach))
            traps->sprung.items[kept++] = *reach;
    }
    switch_witnesses(traps, copy, false);
    if (run) {
        run->reached = traps->sprung.items;
        run->reached_count = kept;
    }
}

static int against_point(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key, own = ((const struct point *)item)->address;
    return (address > own) - (address < own);
}

/* The point whose int3 is at the address, or NULL. */
static const struct point *point_at(const struct trapped_module *module, uint64_t address)
{
    const struct points *points = &module->covered->points;
    bool landed = module->landing && address - module->landing < points->count;
    uint64_t own = address - module->bias;
    const struct point *point =
        landed ? &points->items[address - module->landing]
               : bsearch(&own, points->items, points->count, sizeof *point, against_point);
    return point && landed == !!point->target ? point : NULL;
}

bool traps_spring(struct traps *traps, pid_t tid)
{
    cpu_registers registers;
    if (!traps->coverage || !cpu_get(tid, &registers))
        return false;
    traps->delay += TRAP_COST;
    if (traps->loader_hook && registers.rip - 1 == traps->loader_hook) {
        set_in_process(traps, tid, NULL);
        registers.rsp += tracee_read(tid, registers.rsp, &registers.rip, sizeof registers.rip);
        return cpu_set(tid, &registers);
    }
    LIST_EACH (module, &traps->modules) {
        const struct point *point = module->is_mapped ? point_at(module, registers.rip - 1) : NULL;
        if (!point)
            continue;
        uint32_t index = (uint32_t)(point - module->covered->points.items);
        switch_trap(tid, patch_of(module, index), false);
        registers.rip = module->bias + (point->target ? point->target : point->address);
        *LIST_APPEND(&traps->sprung) = (struct reach){module->covered, index};
        return cpu_set(tid, &registers);
    }
    return false;
}

bool traps_hold(const struct traps *traps, uint64_t address)
{
    LIST_EACH (module, &traps->modules)
        if (module->landing && address - module->landing <= module->covered->points.count)
            return true;
    return false;
}
