/* Triage of files from elsewhere: each is run once, and then treated as a mutant would be. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "campaign/crashes.h"
#include "campaign/inputs.h"
#include "campaign/minimizer.h"
#include "campaign/startup.h"
#include "campaign/tunables.h"

struct file_list {
    struct words paths;
    struct table judged; /* in earlier invocations, by digest */
    const struct seed *seed;
    atomic_size_t next;
};

/* Other fuzzers name their finds after what happened, so the seed's extension is the better one. */
static struct input as_input(const struct file_list *files, const char *path,
                             const struct buffer *bytes)
{
    const char *extension = files->seed ? files->seed->record.extension : "";
    return (struct input){bytes->data, bytes->size,
                          .extension = *extension ? extension : names_extension(path)};
}

static enum verdict judge_file(struct worker *worker, const char *path, struct error *error)
{
    const struct file_list *files = worker->shared;
    AUTO_BUFFER bytes = {0};
    if (!file_read(path, "the file", MAX_SEED_SIZE, &bytes, error))
        return VERDICT_FAILED;
    AUTO_FREE char *name = text_printable(path);
    struct judged_file file = {.name = name};
    names_digest(file.digest, bytes.data, bytes.size, path);
    if (table_find(&files->judged, table_key(file.digest)))
        return VERDICT_FINE;

    struct runner *runner = &worker->runner;
    struct testcase testcase = {as_input(files, path, &bytes), files->seed, name};
    struct outcome outcome;
    enum verdict verdict = runner_try(runner, &testcase.input, runner->options.executor,
                                      runner->options.seconds, &outcome, error);
    if (verdict_halts(verdict))
        return verdict;
    worker->work.file = &file;
    verdict = finds_count(worker, &testcase, outcome.found ? &outcome.identity : NULL, error);
    file.harmless = verdict == VERDICT_FINE;
    if (!verdict_halts(verdict))
        stats_settle(&worker->job->stats, &worker->work);
    worker->work.file = NULL;
    return verdict;
}

static enum verdict sift(struct worker *worker, struct error *error)
{
    struct file_list *files = worker->shared;
    for (size_t i; (i = files->next++) < files->paths.count;) {
        enum verdict verdict = judge_file(worker, files->paths.items[i], error);
        if (verdict_halts(verdict))
            return verdict;
    }
    return worker->job->options->no_minimize ? VERDICT_FINE : minimizer_finish(worker, error);
}

static bool open_campaign(struct campaign *job, struct file_list *files, struct error *error)
{
    const struct campaign_options *options = job->options;
    if (!inputs_collect(&options->inputs, "input", true, &files->paths, error))
        return false;
    if (!files->paths.count)
        return FAIL(error,
                    "there is nothing to triage: %s is empty, or holds no finds.\n"
                    "Give -i the crashing files, or another fuzzer's output folder.",
                    options->inputs.items[0]);
    char digest[DIGEST_SIZE] = "";
    if (options->seed) {
        AUTO_WORDS paths = {0};
        words_add(&paths, options->seed);
        if (!seeds_load_one(&job->seeds, &paths, error))
            return false;
        memcpy(digest, job->seeds.items[0].record.digest, sizeof digest);
    }
    CLEANUP(settings_free) struct settings wanted;
    settings_copy(&wanted, &options->settings);
    settings_set(&wanted.strategy, STRATEGY_TRIAGE);
    wanted.rng_seed = job_random_seed(); /* it tells this folder's part from others in a merge */
    if (!job_open(job, &wanted, error))
        return false;
    files->seed = seeds_find(&job->seeds, digest);
    /* What was harmless to another build may not be to this one. */
    LIST_EACH (file, &job->record.files)
        if (job->unchanged || !file->harmless)
            table_keep(&files->judged, table_key(file->digest), file);
    job->exact = true;
    job_open_stats(job, UINT64_MAX);
    return true;
}

static bool run_campaign(struct campaign *job, struct file_list *files, struct error *error)
{
    AUTO_BUFFER bytes = {0};
    const char *path = "";
    for (size_t i = 0; i < files->paths.count && !bytes.size; i++)
        if (!file_read(path = files->paths.items[i], "the file", MAX_SEED_SIZE, &bytes, error))
            return false;
    struct input sample = as_input(files, path, &bytes);
    enum verdict verdict = startup_check(job, &sample, error);
    if (verdict != VERDICT_FINE)
        return verdict == VERDICT_CANCELLED;
    return job_begin(job, error) && workers_run(job, sift, files, error);
}

bool campaign_triage(const struct campaign_options *options, const struct listener *listener,
                     struct error *error)
{
    AUTO_JOB job = {.options = options, .listener = listener, .started = clock_now()};
    struct file_list files = {0};
    bool done = open_campaign(&job, &files, error) && run_campaign(&job, &files, error);
    words_free(&files.paths);
    table_free(&files.judged);
    return done;
}
