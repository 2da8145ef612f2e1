#include "campaign/crew.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "campaign/cores.h"
#include "campaign/tunables.h"

#define WATCH_STEP 0.1

struct crew {
    struct job *job;
    enum verdict (*body)(struct worker *worker, struct error *error);
    void *shared;
    cpu_set_t idle_cores;
    sem_t ended;
    atomic_bool failed;
    struct error *error; /* the first failure's */
};

static void fail(struct crew *crew, const struct error *error)
{
    if (!atomic_exchange(&crew->failed, true))
        *crew->error = *error;
    *crew->job->options->stop = true;
}

struct place *worker_place(struct worker *worker, const struct identity *identity)
{
    struct place *place = table_find(&worker->by_id, table_key(identity->id));
    if (!place) {
        place = *LIST_APPEND(&worker->places) = memory_zeroed(1, sizeof *place);
        table_keep(&worker->by_id, table_key(identity->id), place);
    }
    if (!place->tally)
        place->tally = ledger_find(&worker->job->ledger, identity->id);
    return place;
}

static void *run_worker(void *argument)
{
    struct crew *crew = argument;
    struct job *job = crew->job;
    int claim = cores_pin(&crew->idle_cores);
    struct worker worker = {.job = job, .shared = crew->shared, .started = clock_now()};
    struct run_options options = job_run_options(job);
    runner_open(&worker.runner, &job->subject, job->options->stop, &options);

    struct error error;
    if (crew->body(&worker, &error) == VERDICT_FAILED)
        fail(crew, &error);
    ledger_settle(&job->ledger, &worker.work);

    runner_close(&worker.runner);
    LIST_EACH (place, &worker.places) {
        buffer_free(&(*place)->waiting_input);
        free(*place);
    }
    free(worker.places.items);
    free(worker.work.hits.items);
    table_free(&worker.by_id);
    file_close(&claim);
    sem_post(&crew->ended);
    return NULL;
}

static void watch(struct crew *crew, size_t running, double deadline)
{
    struct job *job = crew->job;
    const struct observer *observer = job->observer;
    for (double committed = clock_now(); running;) {
        double now = clock_now();
        job->closing = now >= deadline;
        if (now >= job->hard_end)
            *job->options->stop = true;
        if (now >= committed + COMMIT_INTERVAL && !crew->failed) {
            struct error error;
            if (!job_commit(job, &error))
                fail(crew, &error);
            committed = clock_now();
        }
        struct progress progress = ledger_progress(&job->ledger);
        observer->progress(observer->context, &progress);
        struct timespec wake =
            clock_timespec(fmin(now + WATCH_STEP, job->closing ? INFINITY : deadline));
        running -= !sem_clockwait(&crew->ended, CLOCK_MONOTONIC, &wake);
    }
    observer->progress(observer->context, NULL);
}

bool crew_run(struct job *job, enum verdict (*body)(struct worker *worker, struct error *error),
              void *shared, struct error *error)
{
    struct crew crew = {job, body, shared, cores_idle(), .error = error};
    sem_init(&crew.ended, 0, 0);
    double deadline = job->ledger.origin + job->ledger.progress.time_budget;
    job->closing = ledger_finished(&job->ledger);
    /* A campaign that has used its time is here only to minimize, which has limits of its own. */
    job->hard_end = job->closing ? INFINITY : fmax(deadline, clock_now()) + CLOSING_TIME;

    AUTO_FREE pthread_t *threads = memory_zeroed(job->workers, sizeof *threads);
    size_t running = 0;
    for (struct error refusal; running < job->workers; running++) {
        int cause = pthread_create(&threads[running], NULL, run_worker, &crew);
        if (cause) {
            error_format(&refusal, "cannot start worker %zu: %s.\nAsk for fewer with -j.",
                         running + 1, strerror(cause));
            fail(&crew, &refusal);
            break;
        }
    }
    watch(&crew, running, deadline);
    for (size_t i = 0; i < running; i++)
        pthread_join(threads[i], NULL);
    sem_destroy(&crew.ended);

    struct error last;
    if (!job_commit(job, &last))
        fail(&crew, &last);
    return !crew.failed;
}
