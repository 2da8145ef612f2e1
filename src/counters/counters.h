/* Feedback that lasts after the breakpoints are gone: how often each edge was taken, and how close
 * each comparison came. It takes a counted copy of the code. All workers share this. */
#pragma once

#include <stdatomic.h>

#include "base/lock.h"
#include "counters/protocol.h"
#include "format/number.h"
#include "rewrite/copy.h"

/* It keeps its address, and does not change. */
struct counted_module {
    char *path;
    struct binary binary;
    struct copy copy;
};

struct probed_comparison {
    /* The instruction that uses its result, or that a call returns to, as in struct check. */
    uint64_t module;
    uint32_t address;
    uint32_t edges; /* the first of that one's two counters if it has them, or else 0 */
    uint64_t goal;  /* the distance to beat */
    /* For one that is forced: how the program stores the sum, and where it was seen to. */
    struct number_field field;
    uint32_t failures; /* at repairing an input, less the successes */
    bool is_given_up;
};

/* Empty when zeroed. */
struct counters {
    bool with_counts, with_distances; /* without the first, only an edge's first run is new */
    pthread_mutex_t lock;             /* guards the rest */
    LIST(struct counted_module *) modules;
    size_t code_size;
    LIST(uint8_t) seen; /* see struct counter_area */
    LIST(struct probed_comparison) comparisons;
    atomic_uint edition; /* of the comparisons' modes */
    atomic_size_t forced;
    atomic_bool is_given_up; /* the copy does not work for this program */
};

/* Copies the module the first time. NULL if it has no copy. */
const struct counted_module *counters_module(struct counters *counters, const char *path);
/* Makes a comparison come out equal from now on. Returns whether it is one that can be, and was
 * not. */
bool counters_force(struct counters *counters, uint64_t module, uint64_t address,
                    struct number_field field);
/* A field of no size if that comparison is not forced. */
struct number_field counters_forced_field(struct counters *counters, uint64_t index);
/* A comparison whose value can seldom be written to the input is no longer forced. */
void counters_note_repair(struct counters *counters, uint64_t index, bool worked);
void counters_free(struct counters *counters);
