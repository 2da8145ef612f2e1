/* What triage needs to know of the processor, in its 64-bit and 32-bit modes. */
#pragma once

#include "process/stop.h"

/* One frame's registers, in DWARF's order. */
struct registers {
    uint64_t values[STOP_REGISTERS];
};

/* The size of an address, and the DWARF numbers of three registers. */
struct machine {
    unsigned word, sp, fp, pc;
};

struct operation {
    enum {
        FLOW_ONWARD,
        FLOW_CALL,
        FLOW_JUMP,
        FLOW_RETURN
    } flow;
    size_t size;
    bool writes; /* the access that faulted was a write */
};

struct machine x86_machine(const struct stop *stop);
/* Decodes the instruction at the stop's pc. Its size is 0 if that cannot be done. */
struct operation x86_instruction(const struct stop *stop);
/* In AT&T syntax, as if at `address`. The caller frees it. NULL if it is not an instruction. */
char *x86_format(const uint8_t *code, size_t size, bool is_32_bit, uint64_t address);

/* Whether the bytes, which end at `address`, end in a call. `callee` is 0 unless it is direct. */
bool x86_ends_in_call(const uint8_t *code, size_t size, bool is_32_bit, uint64_t address,
                      uint64_t *callee);
/* The function that a program's entry code calls and never returns from, or 0. */
uint64_t x86_startup_callee(const uint8_t *code, size_t size, bool is_32_bit, uint64_t address);

/* The 32-bit vDSO has no file to read unwind rules from. These step out of its system call stub
 * and its signal trampolines, and return false if the registers are not of those. */
bool x86_leave_system_call(const struct stop *stop, struct registers *registers);
bool x86_leave_signal_frame(const struct stop *stop, struct registers *registers);
