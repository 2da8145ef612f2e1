/* The runs that a candidate gets on its way into the corpus. */
#pragma once

#include "search/corpus/corpus.h"
#include "search/fuzzer.h"

struct addition {
    struct fuzzer *fuzzer;
    struct candidate candidate;
    double cost;
    struct features features;
    struct operands operands;
    const struct draft *draft; /* while it is trimmed, if it needs repairs */
    unsigned tries;
    bool defers; /* the checkers and the instrumented copy are to get it later */
    bool halted; /* a run failed or was cancelled */
    struct error *error;
};

#define AUTO_ADDITION CLEANUP(addition_free) struct addition

void addition_free(struct addition *addition);
struct input candidate_input(const struct candidate *candidate);

/* A run that hits breakpoints is slow, so the cost is that of the next one. Unless it defers that,
 * the checkers get it too. */
void addition_measure(struct addition *addition);
void addition_trim(struct addition *addition, size_t parent_size);
/* Lists the features and operands that the instrumented copy shows. */
void addition_observe(struct addition *addition);
/* Only the blocks that an entry was the first to hit are on record. So an input that could retire
 * an entry is tried on that one's blocks too. */
void addition_challenge(struct addition *addition, struct corpus *corpus,
                        const struct entry_facts *facts);
