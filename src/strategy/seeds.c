#include "strategy/seeds.h"

#include <stdlib.h>
#include <string.h>

void seed_free(struct seed *seed)
{
    free(seed->record.name);
    buffer_free(&seed->bytes);
}

const struct seed *seeds_find(const struct seeds *seeds, const char *digest)
{
    LIST_EACH (seed, seeds)
        if (!strcmp(seed->record.digest, digest))
            return seed;
    return NULL;
}

void seeds_free(struct seeds *seeds)
{
    LIST_EACH (seed, seeds)
        seed_free(seed);
    free(seeds->items);
    *seeds = (struct seeds){0};
}

struct input seed_input(const struct seed *seed)
{
    return (struct input){seed->bytes.data, seed->bytes.size, .extension = seed->record.extension};
}
