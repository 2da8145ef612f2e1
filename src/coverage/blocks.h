/* The places in a binary where a breakpoint shows that something new has run.
 *
 * A breakpoint in data, or inside an instruction, would change what the program does. So only
 * functions with unwind tables are looked at, and one is left out whole unless it decodes exactly
 * to its end, every jump in it lands on an instruction, and no code uses its inside as data. */
#pragma once

#include "binary/binary.h"

struct block {
    /* A block's first byte; or, for an edge, a branch's 32-bit distance. */
    uint32_t address;
    /* Where that branch goes, which can be reached in other ways too. 0 for a block. */
    uint32_t target;
};

struct blocks {
    struct block *items;
    size_t count, capacity;
};

/* In order of address. */
void blocks_find(struct blocks *blocks, const struct binary *binary, bool with_edges);

/* Calls `add` with each short string that the block uses, and each constant that it compares. */
typedef void word_taker(void *context, const void *bytes, size_t size);
void blocks_words(const struct binary *binary, struct block block, word_taker *add, void *context);
