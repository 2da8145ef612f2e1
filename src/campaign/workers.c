#include "campaign/workers.h"

#include <math.h>
#include <semaphore.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "campaign/cores.h"
#include "search/findings/minimizer.h"

#define WATCH_STEP 0.1

struct workers {
    struct campaign *campaign;
    const struct worker_task *task;
    cpu_set_t idle_cores;
    sem_t ended;
    atomic_bool failed;
    struct error *error; /* the first failure's */
};

static void fail(struct workers *workers, const struct error *error)
{
    if (!atomic_exchange(&workers->failed, true))
        *workers->error = *error;
    workers->campaign->budget.stop = true;
}

static void *run_worker(void *argument)
{
    struct workers *workers = argument;
    int claim = cores_pin(&workers->idle_cores);
    struct fuzzer fuzzer;
    fuzzer_open(&fuzzer, &workers->campaign->fuzzing);
    struct error error;
    if (!workers->task->run(&fuzzer, workers->task->shared, &error) && !error.cancelled)
        fail(workers, &error);
    fuzzer_close(&fuzzer);
    file_close(&claim);
    sem_post(&workers->ended);
    return NULL;
}

static void commit(struct workers *workers)
{
    struct campaign *campaign = workers->campaign;
    HOLDING(&campaign->store.writing);
    store_begin(&campaign->store);
    campaign_save_settings(campaign);
    if (workers->task->save)
        workers->task->save(workers->task->shared, &campaign->results);
    struct error error;
    if (!results_commit(&campaign->results, &error))
        fail(workers, &error);
}

static void set_ends(struct campaign *campaign, double deadline, double seconds)
{
    struct budget *budget = &campaign->budget;
    budget->soft_end = fmax(deadline, clock_now()) + CLOSING_TIME;
    budget->hard_end = budget->soft_end +
                       fmax(0, fmin(seconds * CLOSING_SHARE, LONGEST_CLOSING_TIME) - CLOSING_TIME);
}

static bool is_stale(struct campaign *campaign)
{
    struct progress progress = stats_progress(&campaign->results.stats);
    double patience = campaign->options->stale_seconds;
    return patience > 0 && progress.runs && progress.seconds - progress.last_find >= patience;
}

static bool is_quiet(const struct progress *progress)
{
    for (size_t class = 0; class < COUNT_OF(progress->findings); class ++)
        if (progress->findings[class])
            return false;
    return progress->runs;
}

/* Returns whether it was posted in that time. */
static bool wait_for(sem_t *semaphore, double seconds)
{
    struct timespec wake = clock_timespec(clock_read(CLOCK_REALTIME) + fmax(seconds, 0));
    return !sem_timedwait(semaphore, &wake);
}

static void watch(struct workers *workers, size_t running, double deadline)
{
    struct campaign *campaign = workers->campaign;
    struct budget *budget = &campaign->budget;
    const struct listener *listener = campaign->listener;
    for (double committed = clock_now(); running;) {
        double now = clock_now();
        if (now < deadline && is_stale(campaign)) {
            notice("stopping, as nothing new has turned up for %g s.",
                   campaign->options->stale_seconds);
            stats_end_time(&campaign->results.stats);
            deadline = now;
            set_ends(campaign, deadline, now - campaign->started);
        }
        budget->closing = now >= deadline;
        struct progress progress = stats_progress(&campaign->results.stats);
        if (now >= budget->hard_end || *campaign->options->stop ||
            (now >= deadline + QUIET_CLOSING_TIME && isfinite(budget->hard_end) &&
             is_quiet(&progress)))
            budget->stop = true;
        if (now >= committed + COMMIT_INTERVAL && !workers->failed) {
            commit(workers);
            committed = clock_now();
        }
        progress.defects = campaign->results.crashes.defects;
        listener->progress(listener->context, &progress);
        double pause = fmin(now + WATCH_STEP, budget->closing ? INFINITY : deadline) - clock_now();
        running -= wait_for(&workers->ended, pause);
    }
    listener->progress(listener->context, NULL);
}

struct start_watch {
    const atomic_bool *interrupted;
    double end;
    atomic_bool stop;
    sem_t begun;
};

static void *watch_start(void *argument)
{
    struct start_watch *watch = argument;
    do
        watch->stop = *watch->interrupted || clock_now() >= watch->end;
    while (!wait_for(&watch->begun, WATCH_STEP));
    return NULL;
}

bool workers_begin_in_time(struct campaign *campaign, struct error *error)
{
    const struct campaign_options *given = campaign->options;
    struct stats *stats = &campaign->results.stats;
    struct start_watch watch = {
        given->stop,
        .end = stats_finished(stats)
                   ? INFINITY
                   : fmax(stats->origin + stats->progress.time_budget, campaign->started) +
                         CLOSING_TIME};
    struct campaign_options options = *given;
    options.stop = &watch.stop;
    sem_init(&watch.begun, 0, 0);
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, watch_start, &watch);
    if (cause)
        return FAIL(error,
                    "cannot start a thread: %s.\nThe machine may be short of memory or processes.",
                    strerror(cause));
    campaign->options = &options;
    bool done = campaign_begin(campaign, NULL, error);
    campaign->options = given;
    sem_post(&watch.begun);
    pthread_join(thread, NULL);
    sem_destroy(&watch.begun);
    if (done || !watch.stop || *given->stop)
        return done;
    return FAIL(error, "the time was up during the start-up check, so nothing was tested.\n"
                       "Check that the program ends on the seed, and give it a larger --time.");
}

bool workers_run(struct campaign *campaign, const struct worker_task *task, struct error *error)
{
    struct workers workers = {campaign, task, cores_idle(), .error = error};
    sem_init(&workers.ended, 0, 0);
    struct budget *budget = &campaign->budget;
    struct stats *stats = &campaign->results.stats;
    double deadline = stats->origin + stats->progress.time_budget;
    budget->stop = *campaign->options->stop;
    budget->closing = stats_finished(stats);
    /* A campaign that has used its time is here only to minimize, which has limits of its own. */
    set_ends(campaign, budget->closing ? INFINITY : deadline, campaign->options->seconds);

    AUTO_FREE pthread_t *threads = memory_zeroed(campaign->workers, sizeof *threads);
    size_t running = 0;
    for (struct error refusal; running < campaign->workers; running++) {
        int cause = pthread_create(&threads[running], NULL, run_worker, &workers);
        if (cause) {
            error_format(&refusal, "cannot start worker %zu: %s.\nAsk for fewer with -j.",
                         running + 1, strerror(cause));
            fail(&workers, &refusal);
            break;
        }
    }
    watch(&workers, running, deadline);
    for (size_t i = 0; i < running; i++)
        pthread_join(threads[i], NULL);
    sem_destroy(&workers.ended);
    commit(&workers);
    return !workers.failed;
}

static bool minimize_all(struct fuzzer *fuzzer, void *shared, struct error *error)
{
    (void)shared;
    return minimizer_finish(fuzzer, error);
}

const struct worker_task task_minimize = {.run = minimize_all};
