/* What the tracer tells the analysis: a flat stream of events of one size.
 *
 * Every traced process writes to the same pipe, in packets small enough to arrive whole. Each
 * packet opens with EVENT_PROCESS, and all other events belong to the process last named. Anything
 * longer than an event travels ahead of it as EVENT_DATA, so a new kind of event needs no new
 * framing. A process is silent until it first reads the input. */
#pragma once

#include <stdint.h>

#define TRACER_NAME "symfuzz"

enum event_kind {
    EVENT_PROCESS = 1, /* value: its id */
    EVENT_START,       /* it has read the input, or is a copy of one that has: forget its past */
    EVENT_THREAD,      /* value: the thread that runs from here on */
    EVENT_DATA,        /* address: the next eight bytes of the payload */
    EVENT_MODULE,      /* payload: struct trace_module, then the path and a NUL */
    EVENT_SET,         /* payload: byte ranges. Sets are numbered from SET_SHARED, as sent. */
    EVENT_ENTER,       /* a function is about to make its first branch on the input */
    EVENT_LEAVE,       /* the function last entered has ended, in any way */
    /* That function ran `size` bytes of code at `address`, for the first time since its last
     * EVENT_BRANCH. If they end in a branch that it has run before, `value` is how many
     * EVENT_BRANCH it had made by then. Otherwise it is TRACE_FIRST_RUN. */
    EVENT_VISIT,
    EVENT_BRANCH, /* the instruction at `address` chose its way by the bytes in set `value` */
    /* After `size` bytes of code at `address`, a register received something made of set `value`.
     * The size is 0 if the code is a callee's that has not been entered. */
    EVENT_ASSIGN,
    EVENT_OUT_OF_WORK,
    EVENT_OUT_OF_MEMORY,
    EVENT_NUMBERS, /* payload: struct trace_numbers, compared by the instruction at `address` */
    EVENT_STRINGS, /* payload: struct trace_strings, compared by a call that returns to `address` */
    EVENT_CHECK,   /* payload: struct trace_check, whose result was used or returned at `address` */
    /* While a fault is watched for, these come in place of all from EVENT_ENTER to EVENT_ASSIGN. */
    EVENT_CHOICE, /* the program's own code has a branch at `address`, decided by set `value` */
    EVENT_WAY,    /* that branch went to `address` */
    EVENT_READ,   /* payload: struct trace_place, that first loaded the one byte in set `value` */
    EVENT_FAULT,  /* payload: struct trace_fault. The process then ends. */
};

struct event {
    uint16_t kind, size;
    uint32_t value;
    uint64_t address;
};

/* Part of a file, mapped as code. */
struct trace_module {
    uint64_t start, size, offset, inode;
};

enum {
    TRACE_LONGEST_NUMBER = 24, /* in bytes of the input, which may hold it as text */
    TRACE_LONGEST_STRING = 64,
    TRACE_SHORTEST_SUMMED = 5
};

enum trace_relation {
    RELATION_EQUAL,
    RELATION_UNSIGNED, /* an ordering */
    RELATION_SIGNED,
    RELATION_INDEX, /* into a jump table, whose last index is the other number */
    RELATION_COUNT
};

/* `value` was made from some of the `count` input bytes at `first`, and from no others. */
struct trace_numbers {
    uint64_t value, other;
    uint32_t first;
    uint16_t count;
    uint8_t width, relation;
};

/* A string or block that starts with the `count` input bytes at `first` was compared with `other`.
 */
struct trace_strings {
    uint32_t first;
    uint8_t count, other_size;
    uint8_t cut;        /* the program has ended the string after those bytes */
    uint8_t other_ends; /* the NUL after `other` is compared too */
    uint8_t other[TRACE_LONGEST_STRING];
};

/* A value made of a few neighbouring bytes was tested for equality with one made of more. Each pair
 * is a first byte and a last. */
struct trace_check {
    uint64_t stored_value, computed_value;
    uint32_t stored[2], all[2], longest[2];
    uint32_t width;
    uint32_t is_block; /* a call compared all the stored bytes; the values are of the first few */
};

/* The fault to watch for. Each field is an option of the tracer. */
struct trace_watch {
    unsigned long long inode, offset; /* of the instruction, in its file; no inode for no watch */
    unsigned long long is_return;     /* the offset is that of the end of a call */
    unsigned long long returns;       /* 1 to stop when a return address or canary is overwritten */
    /* An error that only a checker sees is known by the byte that it touches. */
    unsigned long long block, block_size, block_offset, block_is_written;
};

enum trace_block {
    BLOCK_NONE,
    BLOCK_LIVE, /* a heap block of `block_size` bytes */
    BLOCK_FREED,
    /* A variable. The offset counts from the watched address, from the stack pointer, or from
     * that before the call that is `block_size` calls further out. */
    BLOCK_BY_CODE,
    BLOCK_BY_STACK_POINTER,
    BLOCK_BY_FRAME
};

/* An instruction of the program's own, and the call of its function. Either may be 0. What a
 * library of the runtime does is put down to the call that led there. */
struct trace_place {
    uint64_t pc, caller;
};

enum trace_operand {
    OPERAND_NONE,
    OPERAND_READ, /* these two: the value is an address */
    OPERAND_WRITE,
    OPERAND_DIVISOR,
    OPERAND_JUMP,
    OPERAND_CALL, /* there is no value, and the registers are the six that pass arguments */
    OPERAND_COUNT
};

enum {
    TRACE_REGISTERS = 6
};

struct trace_register {
    uint64_t value;
    uint32_t set, text_set, text_size;
    uint8_t number;  /* as instructions encode it */
    uint8_t is_text; /* it points to a string, which `text` is the start of */
    char text[106];
};

struct trace_fault {
    uint64_t value; /* that the watched instruction failed on, made from the registers and `set` */
    uint32_t set, size_set, written_set;
    uint32_t since_free; /* branches of the path that came after the block was freed */
    uint8_t role, count, has_block;
    uint8_t is_canary;  /* the writer hit the stack canary, before the return address */
    uint8_t is_certain; /* else the process merely ended while it was there */
    struct trace_register registers[TRACE_REGISTERS];
    struct trace_place allocated;      /* the block, whose size was made from `size_set` */
    struct trace_place writer, victim; /* who overwrote the return address of which call */
};

/* When bits are followed, sets are of bits, and the input may have this many bytes. */
#define TRACE_LARGEST_IN_BITS (1U << 26)

#define TRACE_FIRST_RUN UINT32_MAX
enum {
    TRACE_PACKET_EVENTS = 4096 / sizeof(struct event) /* PIPE_BUF */
};
