#include "report/why/explainer.h"

#include <unistd.h>

#include "base/clock.h"
#include "campaign/provenance.h"
#include "campaign/rig.h"
#include "campaign/startup/dry_run.h"
#include "report/reach.h"
#include "report/views/json.h"
#include "report/why/explanation.h"
#include "store/store.h"

/* Of one worker's time. Time is saved up before it is spent, so a short campaign spends nothing. */
#define SHARE 0.04
#define USUAL_SECONDS 1.0
/* A look that finds nothing to do is followed by a pause of this many times its length. */
#define IDLE_FACTOR 200

enum {
    NAP_MICROSECONDS = 50000
};

/* `given` has the command, if it is not to be the folder's. Close the rig in any case. */
static bool find_program(struct rig *rig, const struct record *record, const struct settings *given,
                         const struct input *sample, const atomic_bool *stop, struct error *error)
{
    rig_take_settings(rig, &record->settings, given);
    struct run_options limits = dry_run_limits(given);
    AUTO_SURVEY survey = {0};
    return programs_init(&rig->programs, &rig->settings, NULL, error) &&
           dry_run_survey(&rig->programs.program, sample, &limits, stop, &survey, error);
}

/* NULL if it was stopped. */
static json_t *make(const struct report *report, const struct entry *entry,
                    const struct settings *given, const atomic_bool *stop)
{
    AUTO_FREE char *path = entry_path(entry, ENTRY_MINIMIZED);
    AUTO_BUFFER bytes = {0};
    AUTO_BUFFER seed = {0};
    struct error error = {0};
    if (!store_read_file(report->folder, path, &bytes, &error))
        return explanation_of_failure(error.text);
    const struct seed_record *origin = record_find_seed(&report->record, entry->seed);
    bool has_seed = origin && store_read_seed(report->folder, origin, &seed, &error);
    struct input input = {bytes.data, bytes.size, .extension = entry->extension};
    struct input sample = {seed.data, seed.size, .extension = entry->extension};
    CLEANUP(rig_close) struct rig rig = {0};
    if (!find_program(&rig, &report->record, given, has_seed ? &sample : &input, stop, &error))
        return error.cancelled ? NULL : explanation_of_failure(error.text);
    return explanation_make(&rig.programs.program, entry, &input, has_seed ? &seed : NULL, stop);
}

/* It is kept in the folder if the command is the folder's own. */
static json_t *trace_branches(const struct report *report, const struct settings *given, bool keep,
                              const atomic_bool *stop)
{
    const struct seed_record *first = report->record.seeds.items;
    AUTO_BUFFER bytes = {0};
    CLEANUP(rig_close) struct rig rig = {0};
    struct error error = {0};
    if (!first || !store_read_seed(report->folder, first, &bytes, &error))
        return NULL;
    struct input seed = {bytes.data, bytes.size, .extension = first->extension};
    json_t *tested = find_program(&rig, &report->record, given, &seed, stop, &error)
                         ? explanation_of_branches(&rig.programs.program, &seed, stop, &error)
                         : NULL;
    if (!tested && !error.cancelled) {
        log_decision("the bytes that branches test are not known: %s", error.text);
        tested = json_object();
    }
    if (tested && keep && !report_write_json(report->folder, REACH_TESTED_FILE, tested, &error))
        log_decision("%s", error.text);
    return tested;
}

json_t *explainer_branches(const struct report *report, const struct settings *given,
                           const atomic_bool *stop)
{
    const struct settings *stored = &report->record.settings;
    if (!given->command.count && (stored->is_foreign || stored->has_mask))
        return NULL;
    return trace_branches(report, given, !given->command.count, stop);
}

static void save(const struct report *report, const struct entry *entry, json_t *explanation)
{
    struct error error;
    if (explanation && !explanation_save(report->folder, entry, explanation, &error))
        notice("an explanation was not kept: %s", error.text);
}

json_t *explainer_demand(const struct report *report, const struct entry *entry,
                         const atomic_bool *stop)
{
    const struct settings *settings = &report->record.settings;
    if (entry->finding.identity.class != FINDING_CRASH)
        return NULL;
    json_t *saved = explanation_load(report->folder, entry);
    /* What failed before is tried again, since its cause may have been put right. */
    if (saved && (json_is_null(json_object_get(saved, "failure")) || settings->is_foreign ||
                  settings->has_mask))
        return saved;
    json_decref(saved);
    if (settings->is_foreign || settings->has_mask)
        return explanation_of_failure(
            "the folder's command is someone else's or lacks its credentials, so it is not run. "
            "\"symfuzz check\" explains the input with a command of yours.");
    AUTO_WORDS differences = {0};
    provenance_restore(settings, &differences);
    json_t *explanation = make(report, entry, &(struct settings){0}, stop);
    save(report, entry, explanation);
    return explanation;
}

/* Does one piece of work: the worst defect that lacks an explanation and whose input will not
 * change any more, or else the seed's branches. Returns whether there was any. */
static bool explain_next(struct explainer *explainer)
{
    AUTO_REPORT report;
    struct error not_yet;
    if (!report_load(&report, explainer->options->folder, &(struct known){0}, &not_yet))
        return false;
    /* A command with credentials is only whole as it was given. */
    const struct settings *stored = &report.record.settings, none = {0};
    const struct settings *given = stored->has_mask ? &explainer->options->settings : &none;
    LIST_EACH (defect, &report.defects) {
        if (stored->is_foreign || defect->state == STATE_FIXED || !defect->lead->minimized)
            continue;
        json_auto_t *explanation = explanation_load(report.folder, defect->lead);
        if (explanation)
            continue;
        explanation = make(&report, defect->lead, given, &explainer->stop);
        save(&report, defect->lead, explanation);
        return true;
    }
    if (explainer->has_branches || stored->is_foreign)
        return false;
    json_decref(trace_branches(&report, given, true, &explainer->stop));
    explainer->has_branches = !explainer->stop;
    return true;
}

static void *do_piece(void *argument)
{
    struct explainer *explainer = argument;
    explainer->was_idle = !explain_next(explainer);
    explainer->is_busy = false;
    return NULL;
}

/* Starts each piece when its time has been saved up, and ends it if it takes more than there is. */
static void *keep_time(void *argument)
{
    struct explainer *explainer = argument;
    double start = clock_now(), spent = 0, needed = USUAL_SECONDS, next_look = 0;
    for (; !explainer->quit; usleep(NAP_MICROSECONDS)) {
        double began = clock_now();
        if (began < next_look || spent + needed > SHARE * (began - start))
            continue;
        pthread_t piece;
        explainer->stop = false;
        explainer->is_busy = true;
        if (pthread_create(&piece, NULL, do_piece, explainer))
            continue;
        for (; explainer->is_busy; usleep(NAP_MICROSECONDS))
            if (explainer->quit || spent + clock_now() - began > SHARE * (clock_now() - start))
                explainer->stop = true;
        pthread_join(piece, NULL);
        double took = clock_now() - began;
        needed = explainer->stop ? 2 * took : USUAL_SECONDS;
        spent += took;
        next_look = explainer->was_idle ? clock_now() + took * IDLE_FACTOR : 0;
    }
    return NULL;
}

void explainer_start(struct explainer *explainer, const struct campaign_options *options)
{
    *explainer = (struct explainer){.options = options};
    explainer->is_running = !pthread_create(&explainer->thread, NULL, keep_time, explainer);
    if (!explainer->is_running)
        log_warning("no thread is to be had for explaining defects.\n"
                    "\"symfuzz report --explain\" does that afterwards.");
}

void explainer_stop(struct explainer *explainer)
{
    explainer->quit = true;
    if (explainer->is_running)
        pthread_join(explainer->thread, NULL);
    explainer->is_running = false;
}
