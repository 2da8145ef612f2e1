/* Shares the bandit among the workers, and keeps what it has learned in the campaign folder. */
#pragma once

#include "base/lock.h"
#include "campaign/seeds.h"
#include "strategy/bandit.h"

/* Unused when zeroed. */
struct turns {
    pthread_mutex_t lock;
    struct bandit bandit;
};

void turns_open(struct turns *turns, const struct seeds *seeds, const struct record *record);
void turns_close(struct turns *turns);

struct turn turns_take(struct turns *turns, uint64_t rng_seed, uint64_t index);
void turns_report(struct turns *turns, const struct turn *turn, uint64_t runs, uint64_t new_bugs);
/* Adds what has changed to the open transaction. */
void turns_write(struct turns *turns, const struct seeds *seeds, struct database *database);
