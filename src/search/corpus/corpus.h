/* The inputs worth mutating, keyed by their features. Memory holds an index of all, and the bodies
 * of those in use.
 *
 * Each feature is claimed by one entry: the smallest and fastest that has it, or for a distance the
 * closest. An entry that loses its last claim is redundant, so it retires and its file is deleted.
 * Whoever calls these functions holds the corpus's lock. */
#pragma once

#include "base/table.h"
#include "instrument/passes/probes.h"
#include "search/corpus/taint.h"
#include "search/strategies/seeds.h"

/* What the stages need of an entry. It does not change while pinned, but for the three pointers. */
struct entry_body {
    struct buffer bytes; /* with its streams unpacked */
    struct buffer file;  /* what the program gets, if it is made by repairs */
    struct clues clues;
    const struct repairs *repairs;   /* or NULL */
    const struct operands *operands; /* or NULL */
    /* Its own, or that of an ancestor whose bytes lay in the same places, or NULL. */
    struct taint *taint;
    bool is_own_taint;
    LIST(struct repairs *) all_repairs; /* that it has had, which chunks may still be using */
    size_t memory, cached_at;
    uint64_t used_at;
};

/* What is stored of an entry, besides its features. */
struct entry_facts {
    char digest[DIGEST_SIZE], parent[DIGEST_SIZE]; /* the parent's is "" for a file from outside */
    size_t seed;                                   /* the index of the one that it descends from */
    uint64_t size;
    double cost;       /* of one run */
    double slowness;   /* its cost over its seed's */
    double effort;     /* grows with how long nothing had been found before it */
    double earned;     /* by what its mutants have found */
    double spent;      /* on its mutants */
    int status;        /* that its run exited with, or -1 */
    bool is_wanted;    /* for its own sake, so it never retires */
    bool is_given;     /* its file was there before it was an entry, and is never deleted */
    bool is_unchecked; /* the checkers and the instrumented copy have not had it yet */
    bool is_packed;    /* its body is its file, unpacked */
    bool is_twin;      /* it is there to mutate the contents of the entry with the same file */
};

/* It keeps its address for as long as it is in the corpus, or pinned. */
struct corpus_entry {
    struct entry_facts facts;
    uint64_t key;            /* for corpus_find; 0 if it is only lent */
    uint64_t number;         /* in the order of adding */
    LIST(uint32_t) features; /* those that it claimed or that were rare when it came */
    uint32_t claims, code_claims, block_claims, distance_claims;
    double rarity; /* of its features, when it was last looked at */
    size_t place;  /* in the corpus's entries */
    unsigned pins;
    bool is_retired, is_unsaved;
    double saved_spent;
    bool analysed, is_urgent, is_solved; /* the first and last: or being so */
    struct entry_body *body;             /* or NULL */
};

struct known_feature {
    struct feature feature; /* with the least distance so far */
    struct corpus_entry *claimant;
    uint32_t holders; /* entries that list it */
};

/* Values that a stage has still to write into an entry. It pins the entry and holds the taint. */
struct pending_hints {
    struct corpus_entry *entry;
    struct taint *taint;
    size_t next;
};

/* Keys of entries, the latest last. Old ones fall out. */
struct newcomers {
    uint64_t *items;
    size_t count, capacity;
};

/* Ready when the first three fields are set, and the rest zero. */
struct corpus {
    const char *folder;
    const struct seeds *seeds;
    size_t cache_limit;
    pthread_mutex_t lock;

    LIST(struct corpus_entry *) entries;
    struct table by_key;
    LIST(struct known_feature) features;
    struct table feature_places; /* by id */
    size_t block_count;          /* among the features */
    uint64_t added;
    LIST(uint64_t) unchecked; /* the keys of those that wait, the latest last */
    LIST(uint64_t) unsaved;   /* the keys of entries that have changed, or retired */

    LIST(struct corpus_entry *) cached;
    size_t cache_size;
    uint64_t uses;

    struct newcomers clued;    /* whose clues have not been tried where they changed */
    struct newcomers fresh;    /* whose operands have not had a chunk yet */
    struct newcomers unsolved; /* that reached new code */
    LIST(struct pending_hints) hinted;
    struct corpus_entry *with_lengths; /* the latest whose own analysis showed any; pinned */
};

/* What an input would be the first to do. */
struct progress_made corpus_judge(const struct corpus *corpus, const struct features *features);
/* Adds to `blocks` those that alone would keep some dearer entry from retiring for this input. */
void corpus_list_rivals(const struct corpus *corpus, const struct entry_facts *facts,
                        const struct features *features, struct features *blocks);
/* Its file must be in the folder. If that is an entry's already, that entry gains the features. The
 * entry is pinned, so that it may be given a body. */
struct corpus_entry *corpus_add(struct corpus *corpus, const struct entry_facts *facts,
                                const struct features *features);
/* NULL if it has retired. */
struct corpus_entry *corpus_find(const struct corpus *corpus, uint64_t key);
void corpus_retire(struct corpus *corpus, struct corpus_entry *entry);
void corpus_note_change(struct corpus *corpus, struct corpus_entry *entry);
/* The caller frees it. */
char *corpus_file_name(const struct corpus *corpus, const struct entry_facts *facts);
void corpus_free(struct corpus *corpus);

/* In choice.c. There must be an entry. */
struct corpus_entry *corpus_any(const struct corpus *corpus, struct rng *rng);
/* One that is in memory, unless few are. */
struct corpus_entry *corpus_any_at_hand(const struct corpus *corpus, struct rng *rng);
/* Entries get time in proportion to their energy. `best`, which may be NULL, competes with those
 * that pass the test, which may be NULL too. */
struct corpus_entry *corpus_choose(const struct corpus *corpus, struct corpus_entry *best,
                                   bool (*is_fit)(const struct corpus_entry *), struct rng *rng);
/* Such an entry does not go first for being new. */
bool entry_is_slow(const struct corpus_entry *entry);
double entry_energy(const struct corpus_entry *entry);
void entry_measure_rarity(const struct corpus *corpus, struct corpus_entry *entry);
/* The most promising of those not analysed yet, or NULL. */
struct corpus_entry *corpus_unanalysed(const struct corpus *corpus, struct rng *rng);
void newcomers_add(struct newcomers *newcomers, const struct corpus_entry *entry);
/* The latest that is still in memory, or NULL. */
struct corpus_entry *newcomers_take(struct newcomers *newcomers, const struct corpus *corpus);

/* In cache.c. */
/* Gives the entry its body, from the disk if need be, until it is unpinned. If its file has gone,
 * it retires and this returns false. The last entry never fails: it falls back on its seed. */
bool corpus_pin(struct corpus *corpus, struct corpus_entry *entry);
void corpus_unpin(struct corpus *corpus, struct corpus_entry *entry);
/* For a pinned entry that has none. `contents` may be NULL. */
void corpus_give_body(struct corpus *corpus, struct corpus_entry *entry, const struct buffer *file,
                      const struct contents *contents);
/* A pinned entry of those bytes that is not part of the corpus, and goes when it is unpinned. */
struct corpus_entry *corpus_lend(struct corpus *corpus, const struct corpus_entry *parent,
                                 const struct buffer *bytes);
/* These are for a pinned entry. The first two give it a copy. */
void corpus_set_repairs(struct corpus *corpus, struct corpus_entry *entry,
                        const struct repairs *repairs);
/* Returns false if it has some already, or these are none. */
bool corpus_set_operands(struct corpus *corpus, struct corpus_entry *entry,
                         const struct operands *operands);
void corpus_set_taint(struct corpus *corpus, struct corpus_entry *entry, struct taint *taint);
void corpus_add_hints(struct corpus *corpus, struct corpus_entry *entry, struct taint *taint);
void corpus_drop_body(struct corpus *corpus, struct corpus_entry *entry);
