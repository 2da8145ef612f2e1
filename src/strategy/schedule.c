#include "strategy/schedule.h"

#include <math.h>
#include <string.h>

#include "base/tunables.h"

const char *const part_names[] = {"values", "fields",   "blocks",      "numbers", "words",
                                  "splice", "mixed",    "comparisons", "flips",   "coverage",
                                  "edges",  "analysis", "trimming",    NULL};

unsigned part_named(const char *name)
{
    unsigned index = 0;
    while (part_names[index + 1] && strcmp(part_names[index], name) != 0)
        index++;
    if (index == STAGE_FLIPS)
        return ((1U << RUNGS) - 1) << STAGE_FLIPS;
    return 1U << (index < STAGE_FLIPS ? index : index + RUNGS - 1);
}

const char *stage_name(enum stage stage)
{
    return part_names[LESSER(stage, STAGE_FLIPS)];
}

/* The rungs together count as two stages. */
static double standing(enum stage stage)
{
    return stage >= STAGE_FLIPS ? 2.0 / RUNGS : 1;
}

enum stage schedule_choose(const struct schedule *schedule, unsigned allowed)
{
    double seconds = 1e-3, reward = 1e-3;
    for (enum stage stage = 0; stage < STAGES; stage++) {
        seconds += schedule->stages[stage].seconds;
        reward += schedule->stages[stage].reward;
    }
    /* The stage furthest behind its share goes next. Each is credited with the time of a few
     * average finds, so that one lucky find or a short drought does not decide. */
    double prior = SCHEDULE_PRIOR * seconds / reward, least = INFINITY;
    enum stage chosen = 0;
    for (enum stage stage = 0; stage < STAGES; stage++) {
        double spent = schedule->stages[stage].seconds;
        double yield =
            (schedule->stages[stage].reward + SCHEDULE_PRIOR) / (spent + prior) * seconds / reward;
        double filled = spent / (standing(stage) * (SCHEDULE_FLOOR + yield * yield));
        if (allowed >> stage & 1 && filled < least) {
            least = filled;
            chosen = stage;
        }
    }
    return chosen;
}

void schedule_learn(struct schedule *schedule, enum stage stage, double seconds, double reward)
{
    schedule->seconds += seconds;
    double fading = exp(-seconds / fmax(SCHEDULE_MEMORY, schedule->seconds / 3));
    for (enum stage each = 0; each < STAGES; each++) {
        schedule->stages[each].seconds *= fading;
        schedule->stages[each].reward *= fading;
    }
    schedule->stages[stage].seconds += seconds;
    schedule->stages[stage].reward += reward;
}
