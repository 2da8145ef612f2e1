/* Runs the program with commands and samples that are on trial, and says how far each gets. */
#pragma once

#include "campaign/programs.h"
#include "exec/survey.h"
#include "search/strategies/seeds.h"

/* It must not move while open. */
struct trials {
    struct programs programs;
    /* What is marked here does not count in a trial. */
    struct coverage coverage;
    struct target *target; /* for the program's present command, or NULL */
    const atomic_bool *stop;
    enum executor executor;
    double run_seconds;
    double deadline; /* of the present step, by the clock */
    /* After a failure to run anything, trials end at once and reach nothing. */
    bool has_failed;
    struct error failure;
};

#define AUTO_TRIALS CLEANUP(trials_close) struct trials

struct trial {
    int status; /* or -1 if it did not exit */
    bool crashed;
    LIST(struct hit) blocks; /* those that are not marked */
};

#define AUTO_TRIAL CLEANUP(trial_free) struct trial

/* Close them even after a failure. */
bool trials_open(struct trials *trials, const struct settings *settings, const atomic_bool *stop,
                 struct error *error);
void trials_close(struct trials *trials);
/* Gives the next step this many seconds. */
void trials_allow(struct trials *trials, double seconds);
bool trials_go_on(const struct trials *trials);
/* Fails if a run could not be made, or the user has said to stop. */
bool trials_check(const struct trials *trials, struct error *error);

/* These four leave the command as the program's own, until the next is given. */
double trials_time(struct trials *trials, const struct words *command, const struct input *input);
struct trial trials_run(struct trials *trials, const struct words *command,
                        const struct input *input);
void trials_survey(struct trials *trials, const struct words *command, const struct input *input,
                   struct survey *survey);
/* Appends all that the program prints, and what the spy sees if it `spies`. */
void trials_listen(struct trials *trials, const struct words *command, bool spies,
                   const struct input *input, struct buffer *output);

/* Marks the trial's blocks. */
void trials_mark(struct trials *trials, const struct trial *trial);
/* How many of its blocks are still not marked. */
size_t trial_news(const struct trial *trial);
void trial_free(struct trial *trial);
