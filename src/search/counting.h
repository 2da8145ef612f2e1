/* Runs of the instrumented copy. It is a sieve: what it finds of interest then goes the one way, on
 * the program as it is. */
#pragma once

#include "exec/shortcut.h"
#include "mutate/repair/repair.h"
#include "search/feedback.h"
#include "search/results/scheduler.h"
#include "search/runner.h"

/* One worker's. The first four fields must be set, and the rest zero. */
struct counting {
    const struct feedback_state *state;
    const struct runner *plain;
    struct shortcut *shortcut;
    const atomic_bool *stop;
    struct target *target;
    double last_find, gap; /* between inputs that hit new blocks, lately */
    double recent_bugs;    /* they fade */
    uint64_t agreed, differed;
    struct packer packer;
};

bool counting_is_on(const struct counting *counting);
/* Whether the next chunk of mutants is to be counted. */
bool counting_is_due(const struct counting *counting, struct scheduler *scheduler);
/* Tells it of a chunk. Counted runs ask for more time as breakpoints dry up. */
void counting_learn(struct counting *counting, struct scheduler *scheduler, double seconds,
                    uint64_t runs, bool has_found, uint64_t bugs);

/* As shortcut_run_chunk. `seconds` is the limit that plain runs would get. */
size_t counting_run(struct counting *counting, const struct input *seed, const struct input *inputs,
                    size_t count, double seconds, enum recording recording, struct run *runs,
                    struct error *error);
/* For an input on its way into the corpus, which a plain run ended with that status, or -1. Lists
 * its features, and what it compares. */
bool counting_observe(struct counting *counting, const struct input *seed,
                      const struct input *input, int status, struct features *features,
                      struct operands *operands, struct error *error);

/* Whether the instrumented copy skips checks that the program makes. */
bool counting_skips_checks(const struct counting *counting);
/* Writes into the contents the sums that those checks ask for, and makes the file. `changed` says
 * whether any was wrong and is now right. */
bool counting_repair(struct counting *counting, struct contents *contents, const char *extension,
                     double seconds, struct buffer *file, bool *changed, struct error *error);
void counting_free(struct counting *counting);
