#include "heap/objection.h"

#include <string.h>

#include "heap/x86_64.h"
#include "process/capture.h"
#include "process/tracee.h"

/* How many unused slots an address may lie beyond the block that it is put down to. */
#define SLOTS_SEARCHED 64

/* A header that an unchecked write has spoiled counts as none. */
static bool read_header(pid_t tid, uint64_t slot, struct heap_header *header)
{
    uint64_t size = 1ULL << heap_power(slot);
    return tracee_read(tid, slot, header, sizeof *header) == sizeof *header &&
           header->start - slot < size && header->size < size;
}

static void find_block(pid_t tid, struct heap_error *error)
{
    uint64_t address = error->address, power = heap_power(address);
    if (power >= HEAP_POWERS)
        return;
    uint64_t slot = address >> power << power;
    struct heap_header header;
    bool found = read_header(tid, slot, &header);
    for (int i = 0; !found && i < SLOTS_SEARCHED && slot > heap_region(power); i++)
        found = read_header(tid, slot -= 1ULL << power, &header);
    if (!found)
        return;
    error->block = header.start;
    error->block_size = header.size;
    error->is_freed = !header.end;
    if (error->deed != DEED_FREE && address >= header.start && address < header.end)
        error->address = header.end;
}

static bool explain_check(struct heap_checker *checker, pid_t tid, const siginfo_t *signal,
                          struct objection *objection)
{
    cpu_registers *registers = &objection->registers;
    struct heap_error *error = &objection->error;
    struct placement placement = heap_placement_at(checker, registers->rip);
    bool is_probe =
        signal->si_signo == SIGSEGV && heap_power((uint64_t)signal->si_addr) < HEAP_POWERS;
    if (!placement.module || registers->rip - placement.start >= x86_stubs_size() ||
        (signal->si_signo != SIGTRAP && !is_probe) ||
        !x86_leave_stub(tid, registers, &error->address))
        return false;
    const struct check_site *site =
        checks_find(&placement.module->checked, registers->rip - placement.start);
    if (!site)
        return false;
    error->deed = site->access.writes ? DEED_WRITE : DEED_READ;
    error->size = site->access.size * (site->access.repeats ? registers->rcx : 1);
    registers->rip = placement.bias + site->point.address;
    objection->code = binary_at(&placement.module->binary, site->point.address);
    return true;
}

enum heap_stop heap_explain(struct heap_checker *checker, pid_t tid, const siginfo_t *signal,
                            struct objection *objection)
{
    const cpu_registers *registers = &objection->registers;
    *objection = (struct objection){0};
    if (!cpu_get(tid, &objection->registers))
        return HEAP_STOP_NONE;
    if (signal->si_signo == SIGTRAP && registers->rip == checker->trap + 1) {
        enum heap_event event = (enum heap_event)registers->rdi;
        if (event == HEAP_WATCHED_ALLOCATED || event == HEAP_WATCHED_FREED)
            return event == HEAP_WATCHED_FREED ? HEAP_STOP_FREED : HEAP_STOP_ALLOCATED;
        objection->error = (struct heap_error){.deed = event == HEAP_READ    ? DEED_READ
                                                       : event == HEAP_WRITE ? DEED_WRITE
                                                                             : DEED_FREE,
                                               .size = registers->rdx,
                                               .address = registers->rsi};
    } else if (!explain_check(checker, tid, signal, objection)) {
        return HEAP_STOP_NONE;
    }
    find_block(tid, &objection->error);
    return HEAP_STOP_OBJECTION;
}

void heap_capture(struct stop *stop, pid_t tid, const struct objection *objection)
{
    capture_thread(stop, tid, &objection->registers, NULL);
    stop->heap = objection->error;
    stop->instruction_size = LESSER(objection->code.size, STOP_CODE);
    if (stop->instruction_size)
        memcpy(stop->instruction, objection->code.bytes, stop->instruction_size);
}
