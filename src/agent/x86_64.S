/* The ways into and out of the agent, and what C cannot say. */

#define FRAME_SIZE 128
/* x87, SSE, AVX and AVX-512 */
#define VECTOR_STATE 0xe7

    .macro function name
    .globl \name
    .hidden \name
    .p2align 4
\name:
    .endm

    .section .header, "a"
    .quad agent_code_end, agent_end, agent_boot, agent_enter, agent_recover, direct_call

    .bss
    .p2align 6
    .skip 65536
function agent_frame
    .skip FRAME_SIZE

    .text
function agent_boot
    lea agent_frame(%rip), %rsp
    cld
    call agent_take_snapshot

function agent_recover
    lea agent_frame(%rip), %rsp
    cld
    call agent_start_batch

/* Like the syscall instruction, this keeps every register but rax, rcx and r11. */
function agent_enter
    mov %rsp, %r11
    lea agent_frame + FRAME_SIZE(%rip), %rsp
    push %r11
    pushf
    .irp register, rcx, r15, r14, r13, r12, rbp, rbx, r9, r8, r10, rdx, rsi, rdi, rax
    push %\register
    .endr
    cld
/* Serves the call in agent_frame, and goes back to the program. */
function agent_resume
    lea agent_frame(%rip), %rsp
    call agent_serve
    .irp register, rax, rdi, rsi, rdx, r10, r8, r9, rbx, rbp, r12, r13, r14, r15, rcx
    pop %\register
    .endr
    mov (%rsp), %r11
    popf
    pop %rsp
    jmp *%rcx

/* The tracer takes over, and never lets this return. */
function agent_trap
    int3
    ud2

function system_call
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
direct_call:
    syscall
    ret

function vectors_save
    mov $VECTOR_STATE, %eax
    xor %edx, %edx
    xsave64 (%rdi)
    ret

function vectors_load
    mov $VECTOR_STATE, %eax
    xor %edx, %edx
    xrstor64 (%rdi)
    ret

function memcpy
    mov %rdi, %rax
    mov %rdx, %rcx
    rep movsb
    ret

function memset
    mov %rdi, %r8
    mov %esi, %eax
    mov %rdx, %rcx
    rep stosb
    mov %r8, %rax
    ret

    .section .last_seal, "aw", @nobits
function agent_last_seal
    .skip 8

    .section .note.GNU-stack, "", @progbits
