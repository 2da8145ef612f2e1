/* Chooses a corpus entry and a stage, with time going to what finds most, and makes the mutants. */
#pragma once

#include "search/corpus/corpus.h"
#include "search/stages/phrases.h"
#include "search/stages/schedule.h"
#include "search/stages/stage.h"
#include "search/strategies/strategy.h"

/* Empty when zeroed, but for the corpus, whose lock guards it. */
struct queue {
    struct corpus *corpus;
    struct schedule stages, depths, repairing;
    bool has_operands, has_text;
    struct phrases phrases;
    size_t max_length;
    struct dictionary given, learned;
    unsigned without;     /* the parts switched off, as a set of bits */
    uint64_t last_read;   /* the key of an entry that had to be read from the disk */
    unsigned chunks_owed; /* to it */
};

/* Some mutants of one entry. Once chosen, it needs no lock. */
struct guided_chunk {
    struct corpus_entry *entry;
    struct corpus_entry *other;    /* to splice with; both are pinned */
    const struct buffer *parent;   /* the entry's bytes or its file */
    const struct repairs *repairs; /* or NULL, if its mutants go out as they are */
    bool had_choice;               /* about that */
    struct taint *taint;           /* held; in the stage of comparisons, the one with the values */
    enum stage stage;
    unsigned depth; /* in a stage of edits, each mutant has 2 to this power */
    size_t count;
    size_t next_hint;
    bool keeps_length; /* no mutant is shorter than the parent */
    size_t clues_left; /* to write where the entry changed, one in each mutant */
    struct materials materials;
};

/* The corpus must not be empty. */
struct guided_chunk chunk_choose(struct queue *queue, size_t most, bool is_counted,
                                 struct rng *rng);
/* The ratio in the middle of the chunk's rung. */
double chunk_ratio(const struct guided_chunk *chunk);
/* Fills in the contents too, if the chunk has repairs. */
void chunk_make(struct guided_chunk *chunk, struct mutant *mutant, struct contents *contents,
                struct rng *rng);
/* Ends the chunk. `reward` is 1 for each input that reached new code, and more for a bug. */
void chunk_learn(struct queue *queue, const struct guided_chunk *chunk, double seconds,
                 double reward);
void queue_free(struct queue *queue);
