/* The profiles that look for errors which a plain run does not show. */
#pragma once

#include "instrument/passes/heap.h"
#include "search/runner.h"
#include "store/entry.h"
#include "store/settings.h"

/* It keeps its address. */
struct checker {
    struct profile profile;
    struct program program;
    struct words wrapper;
    char *build;
    double cost; /* of a run of the seed */
    char
        seed_error[ID_SIZE]; /* what it objects to in the seed, which so explains no crash; or "" */
};

/* All workers share it. Empty when zeroed. */
struct checkers {
    LIST(struct checker *) list; /* the strictest first */
    struct heap_checker heap;
    struct checker *past_reads;          /* the heap checker with reads ignored, or NULL */
    const struct settings *stored, *now; /* that saved findings are retested between */
    bool wants_memcheck; /* the user has asked for something that only it can find */
};

/* Adds one that runs a copy of the program. */
struct checker *checkers_add(struct checkers *checkers, const struct program *program,
                             enum checker_kind kind);
void checkers_drop_last(struct checkers *checkers);
/* Makes `past_reads` from the last one, which is the heap checker. */
void checkers_add_past_reads(struct checkers *checkers);
void checkers_free(struct checkers *checkers);

/* One thread's runners: the plain one, and one for each checker. It must not move while open. */
struct runners {
    const struct checkers *checkers;
    const atomic_bool *stop;
    struct runner plain;
    struct runner *checked; /* each is opened when first needed */
    struct runner past_reads;
};

void runners_open(struct runners *runners, struct profile *plain, const struct checkers *checkers,
                  const atomic_bool *stop);
void runners_close(struct runners *runners);
/* For the checker at that index of the list. */
struct runner *runners_at(struct runners *runners, size_t index);
/* For the heap checker with reads ignored, which there must be. */
struct runner *runners_past_reads(struct runners *runners);
/* The first of that kind, or NULL. */
struct runner *runners_find(struct runners *runners, enum checker_kind kind);
/* The one that shows the entry's finding, or NULL. */
struct runner *runners_for(struct runners *runners, const struct entry *entry);
