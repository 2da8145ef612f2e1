/* Makes and saves the explanations of a campaign's bugs: on demand, or while the campaign runs. */
#pragma once

#include <jansson.h>
#include <pthread.h>

#include "campaign/campaign.h"
#include "report/report.h"

/* The entry's saved explanation, or else a new one, which runs the folder's command if that is the
 * user's own. NULL for a hang, or if it was stopped. No other thread may be running. */
json_t *explainer_demand(const struct report *report, const struct entry *entry,
                         const atomic_bool *stop);

/* See explanation_of_branches: for the first seed, with the `given` command or else the folder's.
 * NULL if there is none that may be run. */
json_t *explainer_branches(const struct report *report, const struct settings *given,
                           const atomic_bool *stop);

/* Explains defects in a thread of its own, in a small share of a running campaign's time. */
struct explainer {
    const struct campaign_options *options;
    pthread_t thread;
    bool is_running, has_branches, was_idle;
    atomic_bool quit;
    atomic_bool stop, is_busy; /* of the present piece of work */
};

void explainer_start(struct explainer *explainer, const struct campaign_options *options);
/* Gives up the explanation that is under way. */
void explainer_stop(struct explainer *explainer);
