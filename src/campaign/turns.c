#include "campaign/turns.h"

#include <string.h>

void turns_open(struct turns *turns, const struct seeds *seeds, const struct record *record)
{
    LIST_EACH (seed, seeds)
        bandit_add_seed(&turns->bandit, seed->bytes.size);
    const struct seed *seed = NULL;
    LIST_EACH (stored, &record->arms) {
        if (!seed || strcmp(seed->record.digest, stored->seed) != 0)
            seed = seeds_find(seeds, stored->seed);
        struct bandit_seed *own = seed ? &turns->bandit.seeds.items[seed - seeds->items] : NULL;
        if (own && stored->arm < own->arms.count)
            own->arms.items[stored->arm] = (struct arm){stored->finds, stored->tries, false};
    }
}

void turns_close(struct turns *turns)
{
    bandit_free(&turns->bandit);
}

struct turn turns_take(struct turns *turns, uint64_t rng_seed, uint64_t index)
{
    struct rng rng = rng_stream(~rng_seed, index);
    HOLDING(&turns->lock);
    return bandit_choose(&turns->bandit, &rng);
}

void turns_report(struct turns *turns, const struct turn *turn, uint64_t runs, uint64_t new_bugs)
{
    HOLDING(&turns->lock);
    bandit_learn(&turns->bandit, turn, runs, new_bugs);
}

void turns_write(struct turns *turns, const struct seeds *seeds, struct database *database)
{
    HOLDING(&turns->lock);
    LIST_EACH (seed, &turns->bandit.seeds) {
        struct arm_record row;
        memcpy(row.seed, seeds->items[seed - turns->bandit.seeds.items].record.digest,
               sizeof row.seed);
        LIST_EACH (arm, &seed->arms) {
            row.arm = (uint64_t)(arm - seed->arms.items);
            row.finds = arm->finds;
            row.tries = arm->tries;
            if (arm->changed)
                arm_record_write(&row, database);
            arm->changed = false;
        }
    }
}
