#include "campaign/workers.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "campaign/cores.h"
#include "campaign/tunables.h"

#define WATCH_STEP 0.1

struct workers {
    struct campaign *job;
    enum verdict (*body)(struct worker *worker, struct error *error);
    void *shared;
    cpu_set_t idle_cores;
    sem_t ended;
    atomic_bool failed;
    struct error *error; /* the first failure's */
};

static void fail(struct workers *workers, const struct error *error)
{
    if (!atomic_exchange(&workers->failed, true))
        *workers->error = *error;
    *workers->job->options->stop = true;
}

struct sighting *worker_place(struct worker *worker, const struct identity *identity)
{
    struct sighting *place = table_find(&worker->by_id, table_key(identity->id));
    if (!place) {
        place = *LIST_APPEND(&worker->places) = memory_zeroed(1, sizeof *place);
        table_keep(&worker->by_id, table_key(identity->id), place);
    }
    if (!place->tally)
        place->tally = stats_find(&worker->job->stats, identity->id);
    return place;
}

static void *run_worker(void *argument)
{
    struct workers *workers = argument;
    struct campaign *job = workers->job;
    int claim = cores_pin(&workers->idle_cores);
    struct worker worker = {.job = job, .shared = workers->shared, .started = clock_now()};
    struct run_options options = job_run_options(job);
    runner_open(&worker.runner, &job->programs, job->options->stop, &options);

    struct error error;
    if (workers->body(&worker, &error) == VERDICT_FAILED)
        fail(workers, &error);
    stats_settle(&job->stats, &worker.work);

    runner_close(&worker.runner);
    LIST_EACH (place, &worker.places) {
        buffer_free(&(*place)->waiting_input);
        free(*place);
    }
    free(worker.places.items);
    free(worker.work.hits.items);
    table_free(&worker.by_id);
    file_close(&claim);
    sem_post(&workers->ended);
    return NULL;
}

static void watch(struct workers *workers, size_t running, double deadline)
{
    struct campaign *job = workers->job;
    const struct listener *listener = job->listener;
    for (double committed = clock_now(); running;) {
        double now = clock_now();
        job->closing = now >= deadline;
        if (now >= job->hard_end)
            *job->options->stop = true;
        if (now >= committed + COMMIT_INTERVAL && !workers->failed) {
            struct error error;
            if (!job_commit(job, &error))
                fail(workers, &error);
            committed = clock_now();
        }
        struct progress progress = stats_progress(&job->stats);
        listener->progress(listener->context, &progress);
        struct timespec wake =
            clock_timespec(fmin(now + WATCH_STEP, job->closing ? INFINITY : deadline));
        running -= !sem_clockwait(&workers->ended, CLOCK_MONOTONIC, &wake);
    }
    listener->progress(listener->context, NULL);
}

bool workers_run(struct campaign *job,
                 enum verdict (*body)(struct worker *worker, struct error *error), void *shared,
                 struct error *error)
{
    struct workers workers = {job, body, shared, cores_idle(), .error = error};
    sem_init(&workers.ended, 0, 0);
    double deadline = job->stats.origin + job->stats.progress.time_budget;
    job->closing = stats_finished(&job->stats);
    /* A campaign that has used its time is here only to minimize, which has limits of its own. */
    job->hard_end = job->closing ? INFINITY : fmax(deadline, clock_now()) + CLOSING_TIME;

    AUTO_FREE pthread_t *threads = memory_zeroed(job->workers, sizeof *threads);
    size_t running = 0;
    for (struct error refusal; running < job->workers; running++) {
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

    struct error last;
    if (!job_commit(job, &last))
        fail(&workers, &last);
    return !workers.failed;
}
