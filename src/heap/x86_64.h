/* The machine code of the heap checker. */
#pragma once

#include "arch/x86_64/access.h"
#include "base/buffer.h"
#include "process/x86_64.h"

enum {
    X86_BREAKPOINT = 0xcc,
    X86_DETOUR_SIZE = 12
};

/* The routines that checks call. They go at the start of the code. */
void x86_add_stubs(struct buffer *code);
size_t x86_stubs_size(void);
/* It changes no register or flag, and nothing that the program keeps below its stack pointer. */
void x86_add_check(struct buffer *code, const struct access *access);
/* For a thread that a stub has stopped: gives the registers as they were before the check, with
 * its end as the pc, and the address that was checked. */
bool x86_leave_stub(pid_t tid, cpu_registers *registers, uint64_t *address);

/* The start of a function that jumps to `target`, or else returns that. */
void x86_detour(uint8_t code[X86_DETOUR_SIZE], uint64_t target, bool returns_it);
/* The offset of a system call instruction in the code, or `size`. */
size_t x86_find_system_call(const uint8_t *code, size_t size);
