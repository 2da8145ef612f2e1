/* Runs a campaign's saved inputs again, on the same program or on a new build. */
#pragma once

#include "campaign/campaign.h"
#include "campaign/programs.h"
#include "fuzz/runner.h"

/* It must not move while open. */
struct replay {
    const struct campaign_options *options;
    struct record record;
    LIST(const struct entry *) chosen;
    struct settings settings;
    struct programs programs;
    struct profile profile;
    struct runner runner;
};

/* Chooses the findings whose ids start as given, or else all bugs, and checks that the program
 * runs and reads its input. What the options leave unset is as it was in the campaign. Close the
 * replay even after a failure. */
bool replay_open(struct replay *replay, const struct campaign_options *options,
                 const struct words *ids, struct error *error);
void replay_close(struct replay *replay);

/* What the entry's input does now. `now` has no kind if it does no harm. */
bool replay_entry(struct replay *replay, const struct entry *entry, struct finding *now,
                  struct error *error);
/* Runs the entry's input under gdb, unconfined, and returns when the user leaves that. */
bool replay_debug(struct replay *replay, const struct entry *entry, struct error *error);
