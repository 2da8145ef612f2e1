/* Takes candidates into the corpus: measures and trims them, and gives them to the strategy. */
#pragma once

#include "search/corpus/corpus.h"
#include "search/corpus/corpus_files.h"
#include "search/fuzzer.h"
#include "search/strategies/strategy.h"

/* Where candidates go. All workers share it. */
struct corpus_sink {
    const struct strategy *strategy;
    void *shared; /* the strategy's */
    struct corpus entries;
    struct corpus_files files;
    bool trims;
    atomic_uint_fast64_t dry_runs; /* since one reached new code */
};

/* Empties the fuzzer's list of candidates, those that turn up meanwhile too. `chunk` is the one
 * that made them, or NULL. If the work is cancelled, they are kept as they are. Then it checks
 * the entries that wait for that, as far as the share of time allows. */
bool corpus_add_all(struct fuzzer *fuzzer, struct corpus_sink *sink, const struct chunk *chunk,
                    struct error *error);
