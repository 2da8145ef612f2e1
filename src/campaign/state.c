#include "campaign/state.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "campaign/cores.h"
#include "campaign/tunables.h"

static const struct part *own_part(const struct record *record)
{
    return record_find_part(record, record->settings.part);
}

/* The subcommand that these are the settings of. */
static const char *kind_of(const struct settings *settings)
{
    const char *name = settings->strategy;
    return strcmp(name, STRATEGY_TRIAGE) != 0 && strcmp(name, strategy_sweep.name) != 0 ? "fuzz"
                                                                                        : name;
}

/* Runs are numbered within one stream of mutants, so a folder keeps to its own. */
static bool check_same_stream(const struct campaign *job, const struct part *part,
                              struct error *error)
{
    const struct campaign_options *options = job->options;
    const struct settings *stored = &job->record.settings;
    if (strcmp(kind_of(stored), kind_of(&job->settings)) != 0)
        return FAIL(error,
                    "%s holds the results of \"symfuzz %s\".\nChoose another folder with -o.",
                    options->folder, kind_of(stored));
    if (part->shard != GREATER(options->shard, 1) || part->shards != GREATER(options->shards, 1))
        return FAIL(
            error,
            "%s holds shard %" PRIu64 "/%" PRIu64 " of its campaign.\n"
            "Give the same --shard to resume it, or give each shard its own folder with -o.",
            options->folder, part->shard, part->shards);
    if (options->rng_seed_given && stored->rng_seed != job->settings.rng_seed)
        return FAIL(error,
                    "%s was started with --rng-seed %" PRIu64 ".\n"
                    "Leave the option out to resume it, or choose another folder with -o.",
                    options->folder, stored->rng_seed);
    return true;
}

static bool resume(struct campaign *job, struct error *error)
{
    const struct settings *stored = &job->record.settings;
    const struct part *part = own_part(&job->record);
    if (part && !check_same_stream(job, part, error))
        return false;
    bool same = settings_same_target(stored, &job->settings, error);
    if (!same && !job->options->carry_over)
        return FAIL(error,
                    "cannot resume %s: %s.\nAdd --carry-over to go on with its seeds and bugs, or "
                    "choose another folder with -o.",
                    job->options->folder, error->text);
    if (part) {
        job->settings.rng_seed = stored->rng_seed;
        settings_set(&job->settings.part, stored->part);
    }
    if (same) {
        job->run_seconds = stored->run_seconds;
        job->run_memory = stored->run_memory;
    }
    size_t had = job->record.seeds.count;
    seeds_adopt(&job->seeds, job->options->folder, &job->record);
    if (!same || !stored->analysis_digest ||
        strcmp(stored->analysis_digest, job->analyst.digest) != 0)
        LIST_EACH (seed, &job->seeds) {
            seed->record.analysis = SEED_NOT_ANALYSED;
            seed->record.mean_dependence = 0;
        }
    job->unchanged = same && part && had == job->seeds.count;
    return true;
}

bool job_open(struct campaign *job, const struct settings *wanted, struct error *error)
{
    const struct campaign_options *options = job->options;
    if (!programs_init(&job->programs, wanted, options->analysis.plain_build, error))
        return false;
    settings_copy(&job->settings, wanted);
    settings_set(&job->settings.home, job->programs.program.home);
    settings_set(&job->settings.program_digest, job->programs.digest);
    settings_set(&job->settings.analysis_digest, job->analyst.digest);
    if (!store_open(&job->store, options->folder, &job->record, error) ||
        (job->record.settings.command.count && !resume(job, error)))
        return false;

    if (wanted->run_seconds > 0)
        job->run_seconds = wanted->run_seconds;
    if (wanted->run_memory)
        job->run_memory = wanted->run_memory;
    job->workers = options->workers ? options->workers : cores_usable();
    job->executor = EXECUTOR_COUNT - 1;
    job->automatic = true;
    for (enum executor executor = 0; options->executor && executor < EXECUTOR_COUNT; executor++)
        if (!strcmp(options->executor, executor_names[executor])) {
            job->executor = executor;
            job->automatic = false;
        }
    return true;
}

/* Parts get the same key just when they try the same mutants. */
static void name_part(const struct campaign *job, struct part *part)
{
    const struct settings *settings = &job->settings;
    AUTO_BUFFER stream = {0};
    buffer_printf(&stream, "%s %a %a %" PRIu64 " %" PRIu64 " %s", settings->strategy,
                  settings->ratio_low, settings->ratio_high, settings->rng_seed, part->shards,
                  settings->program_digest);
    LIST_EACH (seed, &job->seeds)
        buffer_printf(&stream, " %s", seed->record.digest);
    names_digest(part->family, stream.data, stream.size, "");
    names_digest(part->key, &part->shard, sizeof part->shard, part->family);
}

void job_open_stats(struct campaign *job, uint64_t run_budget)
{
    const struct campaign_options *options = job->options;
    struct part blank = {.shard = GREATER(options->shard, 1),
                         .shards = GREATER(options->shards, 1)};
    const struct part *stored = own_part(&job->record);
    if (stored) {
        memcpy(blank.key, stored->key, sizeof blank.key);
        memcpy(blank.family, stored->family, sizeof blank.family);
    } else {
        name_part(job, &blank);
        settings_set(&job->settings.part, blank.key);
    }
    job->first_index = blank.shard - 1;
    job->stride = blank.shards;
    struct progress budget = {.run_budget = run_budget,
                              .time_budget = options->seconds > 0 ? options->seconds : INFINITY};
    stats_open(&job->stats, &job->store, &job->record, job->programs.digest, &blank, &budget,
               job->started);
}

static void write_settings(struct campaign *job)
{
    settings_set(&job->settings.executor, executor_names[job->executor]);
    job->settings.run_seconds = job->run_seconds;
    job->settings.run_memory = job->run_memory;
    settings_write(&job->settings, &job->store.database);
}

bool job_begin(struct campaign *job, struct error *error)
{
    LIST_EACH (seed, &job->seeds)
        if (!store_has_seed(&job->store, &seed->record) &&
            !store_save_seed(&job->store, &seed->record, &seed->bytes, error))
            return false;
    store_begin(&job->store);
    write_settings(job);
    LIST_EACH (seed, &job->seeds)
        seed_record_write(&seed->record, &job->store.database);
    return stats_commit(&job->stats, error);
}

void job_close(struct campaign *job)
{
    turns_close(&job->turns);
    expedition_close(&job->expedition);
    stats_close(&job->stats);
    store_close(&job->store);
    record_free(&job->record);
    settings_free(&job->settings);
    seeds_free(&job->seeds);
    analyst_free(&job->analyst);
    programs_free(&job->programs);
}

struct run_options job_run_options(struct campaign *job)
{
    return (struct run_options){
        .executor = job->executor, .seconds = job->run_seconds, .memory = job->run_memory};
}

double job_short_limit(struct campaign *job, double cost)
{
    /* Costs were measured on the first executor, and say little about a slower one. */
    if (job->exact || job->executor != job->first_executor)
        return job->run_seconds;
    return fmin(job->run_seconds, fmax(LEAST_SHORT_LIMIT, cost * LIMIT_FACTOR));
}

void job_raise_limits(struct campaign *job, double seconds, size_t memory)
{
    const struct settings *given = &job->options->settings;
    double old_seconds = job->run_seconds;
    while (given->run_seconds == 0 && old_seconds < seconds &&
           !atomic_compare_exchange_weak(&job->run_seconds, &old_seconds, seconds))
        ;
    size_t old_memory = job->run_memory;
    while (!given->run_memory && old_memory < memory &&
           !atomic_compare_exchange_weak(&job->run_memory, &old_memory, memory))
        ;
}

void job_drop_executor(struct campaign *job, enum executor from, const char *reason)
{
    if (atomic_compare_exchange_strong(&job->executor, &from, from - 1))
        notice("going on with the %s executor in place of %s: %s", executor_names[from - 1],
               executor_names[from], reason);
}

bool job_commit(struct campaign *job, struct error *error)
{
    const struct settings *settings = &job->settings;
    stats_lock_store(&job->stats);
    store_begin(&job->store);
    if (strcmp(settings->executor, executor_names[job->executor]) != 0 ||
        settings->run_seconds != job->run_seconds || settings->run_memory != job->run_memory)
        write_settings(job);
    turns_write(&job->turns, &job->seeds, &job->store.database);
    expedition_write(&job->expedition, job->stats.part.key, &job->store.database);
    stats_note_coverage(&job->stats, job->expedition.coverage.seen);
    bool saved = stats_commit(&job->stats, error);
    stats_unlock_store(&job->stats);
    return saved;
}

uint64_t job_random_seed(void)
{
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) != sizeof seed)
        seed = (uint64_t)(clock_read(CLOCK_REALTIME) * 1e6) << 16;
    return seed >> 16;
}
