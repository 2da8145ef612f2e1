/* Measures runs per second on one input: a bare spawn loop, each executor, and the fastest with
 * coverage on, taking turns.
 *
 *     bench-executors SECONDS ROUNDS INPUT PROGRAM ARGS...
 *
 * Prints one line for each round and contender: its name and rate, or "refused" and the reason. */
#include <assert.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "driver.h"
#include "sandbox/scratch.h"

/* No tracing, confinement, limits or cleaning: start it and wait, in a folder in memory. */
static double bare_rate(const struct program *program, const struct input *input, double seconds)
{
    struct error error;
    struct scratch scratch;
    require(scratch_make(&scratch, &error), error.text);
    AUTO_FREE char *path = text_format("%s/input%s", scratch.path, input->extension);
    require(file_save(path, input->data, input->size, false, &error), error.text);
    AUTO_WORDS arguments = {0};
    LIST_EACH (word, &program->command) {
        AUTO_FREE char *filled = text_replace(*word, "@@", path);
        words_add(&arguments, filled);
    }
    assert(arguments.items);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, path, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

    require(!chdir(scratch.path), "cannot enter the scratch folder");
    double start = clock_now(), runs = 0;
    for (pid_t pid; clock_now() - start < seconds &&
                    !posix_spawn(&pid, program->path, &actions, NULL, arguments.items, environ);
         runs++)
        waitpid(pid, NULL, 0);
    double rate = runs / (clock_now() - start);
    require(!chdir(program->home), "cannot go back to the first folder");
    posix_spawn_file_actions_destroy(&actions);
    scratch_remove(&scratch);
    return rate;
}

static double executor_rate(struct target *target, const struct input *input,
                            const struct run_options *options, double seconds)
{
    struct input inputs[BATCH];
    struct run results[BATCH];
    struct error error;
    for (size_t i = 0; i < BATCH; i++)
        inputs[i] = *input;
    double start = clock_now(), runs = 0, elapsed;
    do {
        size_t count = runs < BATCH ? 1 : BATCH;
        count = target_run_batch(target, inputs, count, options, results, &error);
        require(count, error.text);
        for (size_t i = 0; i < count; i++)
            require(results[i].end == RUN_EXITED && !results[i].status,
                    "the input did not run cleanly");
        mark_hits(options, &results[count - 1]);
        runs += (double)count;
        elapsed = clock_now() - start;
    } while (elapsed < seconds);
    return runs / elapsed;
}

int main(int count, char **words)
{
    require(count > 4, "usage: bench-executors SECONDS ROUNDS INPUT PROGRAM ARGS...");
    double seconds = strtod(words[1], NULL);
    struct driver driver;
    driver_open(&driver, words + 3);
    struct run_options options = driver.options;
    struct coverage coverage = {.with_edges = true};
    for (long round = strtol(words[2], NULL, 10); round > 0; round--) {
        printf("bare %f\n", bare_rate(&driver.program, &driver.input, seconds));
        for (options.executor = 0; options.executor < EXECUTOR_COUNT; options.executor++) {
            executor_rate(driver.target, &driver.input, &options, 0); /* starts it, untimed */
            double rate = executor_rate(driver.target, &driver.input, &options, seconds);
            const char *name = executor_names[options.executor];
            const char *refusal = target_setback(driver.target, options.executor)->reason;
            if (refusal)
                printf("%s refused %s\n", name, refusal);
            else
                printf("%s %f\n", name, rate);
        }
        struct run_options covered = driver.options;
        covered.executor = EXECUTOR_SNAPSHOT;
        covered.coverage = &coverage;
        executor_rate(driver.target, &driver.input, &covered, 0);
        printf("covered %f\n", executor_rate(driver.target, &driver.input, &covered, seconds));
    }
    driver_close(&driver);
    coverage_free(&coverage);
    return 0;
}
