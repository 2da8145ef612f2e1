#include "campaign/jobs/distill.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "campaign/jobs/cover.h"
#include "campaign/jobs/measure.h"
#include "store/input_folder.h"
#include "store/store.h"

/* The probes make a run slower. */
#define COUNTED_SLOWNESS 4
/* From this bucket on, a greater count stands for the lesser ones. A campaign soon finds those
 * again, and they would take a quarter more files. */
#define FIRST_IMPLIED_BUCKET 3

struct distiller {
    struct rig rig;
    struct words paths;
    const char *output;
    struct coverage coverage; /* of the files that have been kept */
    struct counters counters;
    struct target *counting;
    LIST(size_t) sound; /* indexes of the distinct files that run to their end */
    struct words written;
    struct buffer bytes; /* these two are of the latest file and its run */
    struct features features;
    struct distillation *result;
    struct error *error;
};

static void distiller_free(struct distiller *distiller)
{
    target_close(distiller->counting);
    rig_close(&distiller->rig);
    counters_free(&distiller->counters);
    coverage_free(&distiller->coverage);
    words_free(&distiller->paths);
    words_free(&distiller->written);
    buffer_free(&distiller->bytes);
    free(distiller->sound.items);
    free(distiller->features.items);
}

static bool load(struct distiller *distiller, size_t index, struct input *input)
{
    distiller->features.count = 0;
    return measure_load(&distiller->paths, index, &distiller->bytes, input);
}

static void add_lesser_counts(struct features *features)
{
    for (size_t i = 0, count = features->count; i < count; i++) {
        uint64_t id = features->items[i].id;
        for (unsigned bucket = FIRST_IMPLIED_BUCKET; bucket < feature_bucket(id); bucket++)
            LIST_APPEND(features)->id = feature_in_bucket(id, bucket);
    }
}

/* Adds the edges and counts of a file that is known to be sound. */
static bool count(struct distiller *distiller, size_t index, const struct input *input,
                  struct cover *cover)
{
    struct run_options options = distiller->rig.runners.plain.options;
    options.seconds *= COUNTED_SLOWNESS;
    options.counters = &distiller->counters;
    options.recording = RECORD_COUNTS;
    struct run run;
    if (!measure_run(distiller->counting, input, &options, &run, distiller->error))
        return false;
    if (run.end == RUN_EXITED && run.probes)
        probes_list_features(run.probes, &distiller->features);
    add_lesser_counts(&distiller->features);
    return cover_add(cover, index, input->size, &distiller->features, distiller->error);
}

static bool survey(struct distiller *distiller, struct cover *cover)
{
    struct runner *runner = &distiller->rig.runners.plain;
    AUTO_TABLE seen = {0};
    for (size_t index = 0; index < distiller->paths.count; index++) {
        struct input input;
        if (!load(distiller, index, &input))
            continue;
        distiller->result->files++;
        distiller->result->bytes += input.size;
        AUTO_FREE char *name = input_folder_name(&distiller->bytes, input.extension);
        if (table_get(&seen, table_key(name), NULL))
            continue;
        table_put(&seen, table_key(name), 0);
        struct run run;
        struct outcome outcome;
        if (!measure_run(runner->target, &input, &runner->options, &run, distiller->error) ||
            !runner_judge(runner, &input, &run, &outcome, distiller->error))
            return false;
        if (outcome.found || outcome.end != RUN_EXITED) {
            bool crashes = outcome.found && outcome.identity.class == FINDING_CRASH;
            notice("leaving out %s, which %s.", distiller->paths.items[index],
                   crashes ? "crashes" : "runs into a limit");
            distiller->result->failing++;
            continue;
        }
        *LIST_APPEND(&distiller->sound) = index;
        if (!count(distiller, index, &input, cover))
            return false;
    }
    return true;
}

static bool keep_chosen(struct distiller *distiller, struct cover *cover)
{
    if (!cover_choose(cover, distiller->error))
        return false;
    LIST_EACH (set, &cover->sets) {
        struct input input;
        struct run run;
        if (!set->is_chosen || !load(distiller, set->name, &input))
            continue;
        AUTO_FREE char *name = input_folder_name(&distiller->bytes, input.extension);
        if (!measure_blocks(&distiller->rig, &input, &distiller->coverage, &run, distiller->error))
            return false;
        for (size_t i = 0; i < run.hit_count; i++)
            coverage_mark(&distiller->coverage, run.hits[i]);
        /* One that varies from run to run can be chosen twice. */
        AUTO_FREE char *path = text_format("%s/%s", distiller->output, name);
        if (!access(path, F_OK))
            continue;
        if (!input_folder_put(distiller->output, name, &distiller->bytes, distiller->error))
            return false;
        words_add(&distiller->written, path);
        distiller->result->kept++;
        distiller->result->kept_bytes += input.size;
    }
    return true;
}

static bool add_missed_blocks(struct distiller *distiller, struct cover *cover)
{
    LIST_EACH (index, &distiller->sound) {
        struct input input;
        struct run run;
        if (!load(distiller, *index, &input))
            continue;
        if (!measure_blocks(&distiller->rig, &input, &distiller->coverage, &run, distiller->error))
            return false;
        AUTO_TABLE listed = {0};
        for (size_t i = 0; i < run.hit_count; i++) {
            uint64_t feature = hit_feature(run.hits[i]);
            if (!coverage_has(run.hits[i]) && !table_get(&listed, feature, NULL))
                LIST_APPEND(&distiller->features)->id = feature;
            table_put(&listed, feature, 0);
        }
        if (!cover_add(cover, *index, input.size, &distiller->features, distiller->error))
            return false;
    }
    return true;
}

static bool choose_by(struct distiller *distiller, bool (*fill)(struct distiller *, struct cover *))
{
    AUTO_COVER cover;
    return cover_open(&cover, distiller->output, distiller->error) && fill(distiller, &cover) &&
           keep_chosen(distiller, &cover);
}

static bool check_empty(const char *output, struct error *error)
{
    AUTO_WORDS names = {0};
    if (!file_list(AT_FDCWD, output, &names) && !access(output, F_OK))
        return file_write_failed(output, error);
    return !names.count ||
           FAIL(error, "%s is not empty: it holds %s.\nChoose a new or empty folder with -o.",
                output, *names.items);
}

/* Files are first chosen by their edges and counts. Some code has no counters, so more are then
 * chosen by the blocks that those miss. */
bool distill(const struct campaign_options *options, const char *folder, const char *output,
             struct distillation *result, struct error *error)
{
    *result = (struct distillation){0};
    CLEANUP(distiller_free)
    struct distiller distiller = {.output = output,
                                  .coverage.with_edges = true,
                                  .counters.with_counts = true,
                                  .result = result,
                                  .error = error};
    if (!check_empty(output, error) ||
        !measure_open(&distiller.rig, options, folder, false, &distiller.paths, error) ||
        !counters_open(&distiller.counters, &distiller.coverage, error) ||
        !file_make_folder(output, error))
        return false;
    distiller.counting =
        target_open(&(struct target_setup){&distiller.rig.programs.program, .stop = options->stop});
    if (choose_by(&distiller, survey) &&
        (distiller.sound.count ||
         FAIL(error, "no file is left: the program runs to its end on none of them.\n"
                     "Raise -t or -m, or see the crashes with \"symfuzz triage\".")) &&
        choose_by(&distiller, add_missed_blocks) && measure_check(&distiller.coverage, error) &&
        store_sync(output, error))
        return true;
    LIST_EACH (path, &distiller.written)
        unlink(*path);
    return false;
}
