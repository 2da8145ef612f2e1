/* What finding blocks needs to know of one instruction. */
#pragma once

#include "binary/binary.h"

enum flow {
    FLOW_ON,     /* to the next instruction, as after a call */
    FLOW_BRANCH, /* to `target` or on */
    FLOW_JUMP,   /* to `target` */
    FLOW_ANYWHERE,
    FLOW_END
};

struct step {
    uint32_t address;
    uint8_t length; /* 0 if it is no instruction */
    enum flow flow;
    uint64_t target;
    bool has_far_reach; /* it ends in a 32-bit distance to `target` */
    bool is_padding;
    uint64_t mentions; /* an address that it reads, writes or takes, or 0 */
    bool only_takes;   /* it neither reads nor writes that */
    uint64_t compared; /* a constant that it compares with, or 0 */
};

/* Decodes the first instruction of `code`. */
struct step x86_64_step(const struct binary *binary, struct segment code);
