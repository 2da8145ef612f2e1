#include "exec/install/installation.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/limits.h"
#include "binary/runtime.h"
#include "exec/install/heap_loader.h"
#include "exec/install/links.h"
#include "exec/process/tracee.h"
#include "instrument/passes/emit.h"

/* What instrumenting a byte of code, and a stop in the loader, cost a run, with room to spare. */
#define INSTRUMENTING_COST 0.3e-6
#define MAPPING_COST 30e-6
/* Functions whose frames lie deeper in the stack are found only when they are next called. */
#define SEARCHED_STACK MEGABYTE

static void keep_spaces(struct installation *installation, size_t count)
{
    while (installation->spaces.count > count)
        free(installation->spaces.items[--installation->spaces.count].placements.items);
}

void installation_free(struct installation *installation)
{
    keep_spaces(installation, 0);
    free(installation->spaces.items);
    table_free(&installation->lasting_annexes);
    probes_free(&installation->probes);
}

void installation_begin_run(struct installation *installation)
{
    if (!installation->spaces.count)
        *LIST_APPEND(&installation->spaces) = (struct address_space){0};
    keep_spaces(installation, 1);
    installation->delay = 0;
    installation->unloading = 0;
    installation->has_unloaded = false;
}

static struct heap_checker *heap_of(const struct installation *installation)
{
    return installation->instrumentation->states[PASS_HEAP];
}

/* The shell and its tools only pass the input on. Other children are of interest if the reader is
 * among them, or if they may be at fault themselves. */
static bool follows(const struct installation *installation, pid_t pid, bool is_first)
{
    bool is_wrapped = installation->sandbox->setup->program->is_wrapped;
    if (!installation->instrumentation || (is_first && !is_wrapped))
        return installation->instrumentation;
    AUTO_FREE char *executable = tracee_executable(pid);
    return (is_wrapped || heap_of(installation)) &&
           !runtime_is_plumbing(file_base_name(executable));
}

static void set_stop(struct address_space *space, pid_t pid, uint64_t address, bool is_hook)
{
    *space = (struct address_space){.stop = address, .is_hook = is_hook};
    if (!tracee_read(pid, address, &space->beneath, 1) ||
        !tracee_write(pid, address, &(uint8_t){OPCODE_BREAKPOINT}, 1))
        space->stop = 0;
}

/* Returns whether the process has a dynamic loader. */
static bool hook_loader(struct address_space *space, const struct process_code *process)
{
    LIST_EACH (loaded, &process->modules) {
        if (!loaded->code->loader_hook)
            continue;
        set_stop(space, process->tid, loaded->bias + loaded->code->loader_hook, true);
        uint64_t record = binary_export(&loaded->code->binary, "_r_debug");
        space->loader_record = record ? loaded->bias + record : 0;
        return true;
    }
    return false;
}

size_t installation_exec(struct installation *installation, pid_t pid, bool is_first)
{
    struct address_space *space = LIST_APPEND(&installation->spaces);
    if (follows(installation, pid, is_first)) {
        AUTO_PROCESS_CODE process = {0};
        process_code_read(&process, pid);
        const struct loaded_module *program = process.modules.items;
        if (program && (!heap_of(installation) || heap_admit(heap_of(installation), &process)) &&
            !hook_loader(space, &process))
            set_stop(space, pid, program->bias + program->code->binary.entry, false);
    }
    return installation->spaces.count - 1;
}

static struct mapper make_mapper(struct installation *installation, struct process_code *process,
                                 const struct remote *remote)
{
    return (struct mapper){installation->instrumentation,
                           &installation->probes,
                           process,
                           remote,
                           installation->sandbox->launcher,
                           .fd = -1};
}

static void note_mapped(struct installation *installation, const struct mapper *mapper,
                        const struct address_space *space)
{
    if (heap_of(installation))
        heap_describe_modules(heap_of(installation), mapper->remote->tid, &space->placements);
    installation->delay += MAPPING_COST * (double)(1 + mapper->mapped);
}

/* Maps the overlays that the process lacks, and lists all that it has. Returns false if it is never
 * to have any. */
static bool install(struct installation *installation, struct process_code *process,
                    const cpu_registers *registers, uint64_t gate, struct address_space *space)
{
    struct heap_checker *heap = heap_of(installation);
    CLEANUP(remote_close) struct remote remote;
    remote_open(&remote, process->tid, registers, gate, &process->maps);
    struct heap_setup setup = {installation->watched_block,
                               .ignores_reads =
                                   installation->sandbox->setup->program->ignores_reads};
    enum heap_load load = heap ? heap_load(heap, process, &remote, &setup) : HEAP_LOADED_BEFORE;
    if (load == HEAP_REFUSED || load == HEAP_TOO_EARLY)
        return load == HEAP_TOO_EARLY;
    CLEANUP(mapper_close) struct mapper mapper = make_mapper(installation, process, &remote);
    LIST_EACH (loaded, &process->modules) {
        struct overlay *overlay = mapper_overlay(&mapper, loaded);
        if (overlay)
            *LIST_APPEND(&space->placements) = (struct placement){overlay, loaded->bias};
    }
    if (heap)
        heap_share_atlas(heap, &mapper);
    note_mapped(installation, &mapper, space);
    installation->has_unloaded = false;
    space->gate = remote.gate;
    space->last_link = space->placements.count && !cpu_is_32_bit(registers)
                           ? links_find_last(process->tid, space->loader_record)
                           : 0;
    if (load == HEAP_LOADED)
        heap_redirect(heap, process);
    return true;
}

/* Reading a large process's maps takes milliseconds, and some programs load a hundred plugins in
 * each run. So libraries that earlier runs have loaded are found in the loader's own list. Returns
 * whether all that are new were of that kind. */
static bool install_known(struct installation *installation, pid_t tid,
                          const cpu_registers *registers, uint64_t gate,
                          struct address_space *space)
{
    if (!space->last_link || installation->has_unloaded)
        return false;
    CLEANUP(remote_close) struct remote remote;
    remote_open(&remote, tid, registers, gate ? gate : space->gate, &(struct maps){0});
    CLEANUP(mapper_close) struct mapper mapper = make_mapper(installation, NULL, &remote);
    struct link link = {.address = space->last_link};
    while (links_next(tid, &link)) {
        struct overlay *overlay =
            mapper_repeat(&mapper, &link.file, link.bias, &installation->lasting_annexes);
        if (!overlay)
            return false;
        *LIST_APPEND(&space->placements) = (struct placement){overlay, link.bias};
    }
    space->last_link = link.address;
    note_mapped(installation, &mapper, space);
    return mapper.mapped;
}

static void enter(const struct address_space *space, uint64_t address)
{
    LIST_EACH (placement, &space->placements) {
        const struct segment *code = &placement->overlay->module->code;
        if (address - placement->bias - code->address < code->size)
            overlay_enter(placement->overlay, address - placement->bias);
    }
}

/* The functions that are under way will not pass their starts again. */
static void enter_callers(const struct address_space *space, pid_t pid, const cpu_registers *at)
{
    AUTO_FREE uint8_t *stack = memory_zeroed(SEARCHED_STACK, 1);
    size_t size = tracee_read(pid, at->rsp, stack, SEARCHED_STACK);
    size_t width = cpu_is_32_bit(at) ? sizeof(uint32_t) : sizeof(uint64_t);
    enter(space, at->rip);
    for (size_t offset = 0; offset + width <= size; offset += width) {
        uint64_t word = 0;
        memcpy(&word, stack + offset, width);
        enter(space, word - 1);
    }
}

void installation_settle(struct installation *installation, pid_t pid, const cpu_registers *at)
{
    installation_begin_run(installation);
    if (!follows(installation, pid, true))
        return;
    struct address_space *space = installation->spaces.items;
    AUTO_PROCESS_CODE process = {
        .has_run = true,
        .keeps_changes = installation->sandbox->setup->program->harness.kind == HARNESS_LIBFUZZER};
    process_code_read(&process, pid);
    if (heap_of(installation) && !layout_find_code(&process.layout, HEAP_CODE))
        return;
    hook_loader(space, &process);
    install(installation, &process, at, at->rip, space);
    if (!heap_of(installation))
        enter_callers(space, pid, at);
    probes_catch_up(&installation->probes);
}

/* The loader stops before and after each change. Only the end of an addition brings new code. */
static bool may_have_loaded(struct installation *installation, pid_t tid,
                            const cpu_registers *registers, uint64_t record)
{
    size_t offset = offsetof(struct r_debug, r_state) / (cpu_is_32_bit(registers) ? 2 : 1);
    uint32_t state = RT_CONSISTENT;
    if (record)
        tracee_read(tid, record + offset, &state, sizeof state);
    bool has_unloaded = installation->unloading == tid;
    installation->unloading = state == RT_DELETE ? tid : 0;
    installation->has_unloaded |= state == RT_DELETE;
    return state == RT_CONSISTENT && !has_unloaded;
}

static bool serve_stop(struct installation *installation, pid_t tid, cpu_registers *registers,
                       size_t *index, uint64_t gate)
{
    struct address_space space = installation->spaces.items[*index];
    if (!may_have_loaded(installation, tid, registers, space.loader_record)) {
        installation->delay += BREAKPOINT_COST;
        return cpu_return(tid, registers);
    }
    space.placements = (struct placements){0};
    LIST_EACH (placement, &installation->spaces.items[*index].placements)
        *LIST_APPEND(&space.placements) = *placement;
    registers->rip = space.stop;
    if (space.is_hook)
        cpu_return(tid, registers);
    else
        tracee_write(tid, space.stop, &space.beneath, 1);
    if (!install_known(installation, tid, registers, gate, &space)) {
        AUTO_PROCESS_CODE process = {0};
        process_code_read(&process, tid);
        space.placements.count = 0;
        if (!install(installation, &process, registers, gate, &space))
            tracee_write(tid, space.stop, &space.beneath, 1);
    }
    if (gate)
        LIST_EACH (placement, &space.placements)
            table_keep(&installation->lasting_annexes,
                       placement->bias + placement->overlay->annex_address, placement->overlay);
    space.stop = space.is_hook ? space.stop : 0;
    *index = installation->spaces.count;
    *LIST_APPEND(&installation->spaces) = space;
    return true;
}

/* A page that was written in this process, as the agent's patches do, no longer follows the
 * overlay.
 */
static void refresh(pid_t tid, const struct placement *placement, const struct trap *trap)
{
    const struct overlay *overlay = placement->overlay;
    const uint8_t *code = overlay->code - overlay->module->code.address;
    uint8_t now[sizeof(uint32_t)];
    HOLDING(&overlay->owner->lock);
    if (tracee_read(tid, placement->bias + trap->patch.start, now, trap->patch.size) &&
        memcmp(now, code + trap->patch.start, trap->patch.size) != 0)
        tracee_write(tid, placement->bias + trap->function.start, code + trap->function.start,
                     trap->function.size);
}

bool installation_serve(struct installation *installation, pid_t tid, size_t *space, uint64_t gate)
{
    cpu_registers registers;
    if (!installation->instrumentation || !cpu_get(tid, &registers))
        return false;
    uint64_t address = registers.rip - 1;
    if (address == installation->spaces.items[*space].stop)
        return serve_stop(installation, tid, &registers, space, gate);
    LIST_EACH (placement, &installation->spaces.items[*space].placements) {
        struct trap trap;
        if (!overlay_serve(placement->overlay, address - placement->bias, &trap))
            continue;
        if (trap.hit.module)
            *LIST_APPEND(installation->hits) = trap.hit;
        if (trap.instrumented)
            probes_catch_up(&installation->probes);
        /* One that stays gets no allowance, or else a loop through it would never time out. */
        if (!trap.stays)
            installation->delay += BREAKPOINT_COST + INSTRUMENTING_COST * (double)trap.instrumented;
        refresh(tid, placement, &trap);
        registers.rip = placement->bias + trap.resume;
        return cpu_set(tid, &registers);
    }
    return false;
}

const struct placement *installation_annex_at(const struct installation *installation, size_t space,
                                              uint64_t address)
{
    LIST_EACH (placement, &installation->spaces.items[space].placements)
        if (address - placement->bias - placement->overlay->annex_address <
            placement->overlay->annex_size)
            return placement;
    return NULL;
}
