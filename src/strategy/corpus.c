#include "strategy/corpus.h"

#include <math.h>
#include <stdlib.h>

#include "strategy/tunables.h"

/* Enough that a new member is soon drawn, even from thousands. */
#define CORPUS_CONTESTANTS 16

static struct member *adopt(struct corpus *corpus, struct member *member)
{
    struct member *adopted = memory_zeroed(1, sizeof *adopted);
    *adopted = *member;
    *member = (struct member){0};
    corpus->bytes += adopted->bytes.size;
    return adopted;
}

static void free_member(struct member *member)
{
    buffer_free(&member->bytes);
    guide_free(member->own_guide);
    free(member);
}

struct member *corpus_add_aside(struct corpus *corpus, struct member *member)
{
    return *LIST_APPEND(&corpus->aside) = adopt(corpus, member);
}

struct member *corpus_add(struct corpus *corpus, struct member *member, size_t points,
                          uint64_t drought)
{
    struct member *added = *LIST_APPEND(&corpus->members) = adopt(corpus, member);
    /* What took long to find is rare, and much new code has much around it. */
    added->merit = log2(2 + (double)points) * log10(10 + (double)drought);
    return added;
}

struct member *corpus_any(const struct corpus *corpus, struct rng *rng)
{
    return corpus->members.items[rng_below(rng, corpus->members.count)];
}

/* Slow code has blocks to find like any other, and would fill the corpus with slow members. */
static double fullness(const struct member *member)
{
    return (member->spent + member->cost) * fmax(1, member->slowness) / member->merit;
}

/* Members get time in proportion to their merit, so the cheap get the most runs, and the new get
 * theirs first. A few contestants are enough for that, however large the corpus. */
struct member *corpus_choose(const struct corpus *corpus, struct rng *rng)
{
    struct member *best = corpus_any(corpus, rng);
    for (int i = 1; i < CORPUS_CONTESTANTS; i++) {
        struct member *other = corpus_any(corpus, rng);
        if (fullness(other) < fullness(best))
            best = other;
    }
    return best;
}

struct member *corpus_unanalysed(const struct corpus *corpus, struct rng *rng)
{
    struct member *best = NULL;
    double best_score = 0, age = 0;
    LIST_EACH (member, &corpus->members) {
        /* The first is a seed, whose analysis gives the ratio. Later ones have gone further. */
        double score = age++ == 0 ? INFINITY : (*member)->merit * sqrt(age) * (1 + rng_unit(rng));
        if (!(*member)->analysed && score > best_score) {
            best = *member;
            best_score = score;
        }
    }
    return best;
}

void corpus_guide(struct corpus *corpus, struct member *member, struct guide *guide)
{
    member->guide = member->own_guide = guide;
    corpus->bytes += guide->hints.list.count * sizeof(struct hint) +
                     (guide->numbers.count + guide->used.count) * sizeof(struct field);
    if (guide->hints.list.count)
        *LIST_APPEND(&corpus->hinted) = member;
}

void corpus_free(struct corpus *corpus)
{
    LIST_EACH (member, &corpus->members)
        free_member(*member);
    LIST_EACH (member, &corpus->aside)
        free_member(*member);
    free(corpus->aside.items);
    free(corpus->members.items);
    free(corpus->hinted.items);
}
