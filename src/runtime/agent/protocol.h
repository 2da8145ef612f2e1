/* Between the snapshot executor and the agent that it plants in the program.
 *
 * The agent makes or emulates every system call of the program, and between runs puts the process
 * back as it was. It talks to its tracer through two shared areas, and by trapping. The program can
 * write the reply, so the tracer trusts none of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Linux puts nothing between the program's heap and its libraries unless asked. */
#define AGENT_CODE 0x6a0000000000
#define AGENT_REPLY 0x6a0040000000
#define AGENT_REQUEST 0x6a0080000000
#define AGENT_PRIVATE 0x6a0100000000
#define AGENT_LIMIT 0x6b0000000000

/* Where ASan keeps a byte for every eight of the program's. */
#define SHADOW_OFFSET 0x7fff8000
#define SHADOW_START 0x7fff7000 /* it maps one page more than it uses */
#define SHADOW_END 0x10007fff8000

static inline uint64_t shadow_of(uint64_t address)
{
    return SHADOW_OFFSET + address / 8;
}

static inline bool is_shadow(uint64_t address)
{
    return address >= SHADOW_START && address < SHADOW_END;
}

enum {
    AGENT_PAGE = 4096,
    AGENT_CHUNK = 256,
    AGENT_MAPPINGS = 4096,
    AGENT_DESCRIPTORS = 256,
    AGENT_FILES = 64,
    AGENT_NAME = 256,
    AGENT_PATH = 1024
};

/* At the start of the image. */
struct agent_header {
    uint64_t code_end, end;
    uint64_t boot;    /* takes the snapshot, then traps */
    uint64_t enter;   /* stands in for a syscall instruction; rcx says where to go on */
    uint64_t recover; /* gives up the run in progress and starts the next chunk */
    uint64_t syscall; /* an instruction that still reaches the kernel */
};

/* The program's registers at a system call, in the order that `enter` saves them. */
struct agent_frame {
    uint64_t rax, rdi, rsi, rdx, r10, r8, r9, rbx, rbp, r12, r13, r14, r15, rip, flags, rsp;
};

struct agent_mapping {
    uint64_t start, end;
    int protection;
    bool from_file, is_stack;
};

/* A file that lives in the agent's memory. The first is the input. */
struct agent_file {
    struct stat status;
    char name[AGENT_NAME]; /* in the run's folder, or "" */
    bool carries_input;    /* it is a pipe that holds the input's bytes */
};

struct agent_descriptor {
    bool open, close_on_exec;
    bool is_channel; /* a pipe or the like, whose state cannot be put back */
    int same_as;     /* a lower descriptor that it duplicates, or itself */
    int file;        /* an index of `files`, or -1 if the kernel keeps it */
    int flags;
    uint64_t offset;
};

/* The process as the snapshot finds it. */
struct agent_setup {
    struct agent_frame frame;
    uint64_t file_limit;
    bool has_counters; /* a run that is new to them ends the chunk */
    int original_id;   /* of the process that this one is a copy of */
    bool crash_exit[256];
    uint8_t panic_status; /* or 0 */
    bool has_shadow;      /* then `mappings` has only the parts of it that are in use */
    bool writes_outside;  /* runs may change files outside their folder */
    char folder[AGENT_PATH];
    char input_path[AGENT_PATH]; /* outside that, which leads to the input; or "" */
    uint32_t mapping_count, file_count;
    struct agent_file files[AGENT_FILES];
    struct agent_descriptor descriptors[AGENT_DESCRIPTORS];
    struct agent_mapping mappings[AGENT_MAPPINGS];
};

struct agent_request {
    struct agent_setup setup;
    uint64_t token;          /* new for each chunk */
    uint32_t tick;           /* microseconds between SIGALRMs, which only the tracer sees */
    volatile bool give_up;   /* end the run in progress at its next system call */
    bool keep_output;        /* the program reads back what it writes */
    volatile uint32_t count; /* the tracer may lower it during the chunk */
    struct {
        uint32_t offset, size;
    } inputs[AGENT_CHUNK];
    _Alignas(AGENT_PAGE) uint8_t data[];
};

enum agent_event {
    AGENT_IDLE = 1,    /* the snapshot is taken, or the chunk is done */
    AGENT_SIGNALLED,   /* the program sent itself the fatal signal `detail` */
    AGENT_GAVE_UP,     /* as asked */
    AGENT_UNSUPPORTED, /* the system call `detail` could not be undone, so it was not made */
    AGENT_READ_BACK,   /* the program wants output that was discarded */
    AGENT_BROKEN       /* the agent cannot go on; `detail` is a system call that failed, or 0 */
};

struct agent_reply {
    uint64_t token;
    uint32_t event, detail;
    uint32_t finished;
    uint8_t running;          /* the run after the finished ones has begun */
    uint8_t mapped_code;      /* and has changed the layout */
    uint64_t handled;         /* signals that have handlers, bit 0 being signal 1 */
    struct agent_frame frame; /* at the event */
    uint8_t statuses[AGENT_CHUNK];
    uint64_t token_again;
};
