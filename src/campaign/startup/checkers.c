#include "campaign/startup/checkers.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "binary/runtime.h"
#include "campaign/startup/dry_run.h"
#include "campaign/startup/probe.h"
#include "instrument/passes/heap.h"
#include "triage/messages/message.h"

/* Starting Valgrind takes about this long, and it slows a program by about this much. */
#define MEMCHECK_START_TIME 0.5
#define MEMCHECK_SLOWNESS 30
#define MEMCHECK_STATUS 97
/* A checker that takes this long to start is not started again just to be timed. */
#define SLOW_START 0.4
#define MOST_BUILDS 8 /* each new entry goes to all of them */

static bool is_asked(const struct checker_request *request, const char *name)
{
    return words_contain(&request->settings->with, name);
}

/* An instruction that leaves its variable on a valid input may be meant to, and would hide all that
 * comes after it. Returns whether there was one. */
static bool excuse(const struct checker *checker)
{
    struct heap_checker *heap = checker->program.heap;
    const char *variable = heap ? bounds_excuse_latest(&heap->bounds) : NULL;
    if (variable)
        log_fallback(
            "excused-access", BOUNDS_EXCUSES,
            "on the seed already, an access goes outside %s. That instruction is not checked.\n"
            "To see where it is, give the seed to \"symfuzz check\".",
            variable);
    return variable;
}

/* Runs the sample in a fresh process, and sets the checker's limits, executor and cost. */
static bool try_sample(struct checker *checker, const struct checker_request *request,
                       struct outcome *outcome, struct error *error)
{
    struct profile *profile = &checker->profile;
    profile->build = checker->build;
    profile_set_executor(profile, request->plain->allowed);
    profile_raise_limits(profile, request->plain->seconds, request->plain->memory);
    AUTO_RUNNER runner;
    runner_open(&runner, profile, request->stop);
    runner.options.memory = SEED_MEMORY_LIMIT;
    double start = clock_now();
    double seconds = request->seed_run ? SEED_TIME_LIMIT : request->plain->seconds;
    if (!runner_try(&runner, request->sample, EXECUTOR_SPAWN, seconds, outcome, error))
        return false;
    while (request->seed_run && outcome->identity.objected && excuse(checker))
        if (!runner_try(&runner, request->sample, EXECUTOR_SPAWN, seconds, outcome, error))
            return false;
    checker->cost = outcome->seconds;
    if (!request->seed_run)
        return true;
    if (outcome->identity.objected) {
        memcpy(checker->seed_error, outcome->identity.id, ID_SIZE);
        log_warning(
            "the %s profile objects to the seed already. That is listed as a bug, and hides any "
            "later error in the same run.",
            checker_names[checker->program.checker]);
    }
    profile_fit_limits(profile, outcome->seconds, outcome->memory);
    runner_refresh(&runner);
    return outcome->end == RUN_TIMED_OUT || clock_now() - start > SLOW_START ||
           probe_cost(&runner, request->sample, &checker->cost, error);
}

static bool substitute(struct checker *checker, const char *build, struct error *error)
{
    struct program *program = &checker->program;
    AUTO_WORDS command = {0};
    words_add(&command, build);
    CLEANUP(program_free) struct program found;
    if (!program_init(&found, &command, program->home, error))
        return FAIL(error, "cannot use %s for --check-with: %s", build, error->text);
    checker->build = text_copy(found.path);
    size_t at = program_reader_index(program);
    settings_set(&program->command.items[at], found.path);
    if (!at) {
        settings_set(&program->path, found.path);
        program->harness = found.harness;
    }
    program->sanitized = program->lazy_binding = false;
    return true;
}

static bool add_build(struct checkers *checkers, const struct checker_request *request,
                      const char *build, struct error *error)
{
    struct checker *checker = checkers_add(checkers, request->plain->program, CHECKER_SANITIZER);
    struct run_options limits =
        request->seed_run ? dry_run_limits(&(struct settings){0}) : profile_options(request->plain);
    AUTO_SURVEY survey = {0};
    struct outcome outcome;
    if (!substitute(checker, build, error) ||
        !dry_run_survey(&checker->program, request->sample, &limits, request->stop, &survey,
                        error) ||
        !dry_run_check_reading(&checker->program, &survey, error) ||
        !try_sample(checker, request, &outcome, error))
        return false;
    if (request->seed_run && !outcome.identity.objected &&
        (outcome.end != RUN_EXITED || outcome.status != request->seed_run->status)) {
        error_format(error,
                     "%s does not end on the seed as the plain build does.\n"
                     "Give --check-with a build of the same source, with a sanitizer.",
                     build);
        dry_run_add_output(error, survey.output.data, survey.output.size);
        return false;
    }
    return true;
}

/* As in "perl @@", where the input is the script. */
static bool fuzzes_interpreter(const struct words *command)
{
    size_t script = 1;
    while (script < command->count && *command->items[script] == '-')
        script++;
    return runtime_is_interpreter(file_base_name(*command->items)) &&
           (script == command->count || strstr(command->items[script], "@@"));
}

/* `obstacle` is NULL if it was added. */
static bool add_heap_checker(struct checkers *checkers, const struct checker_request *request,
                             const char **obstacle, struct error *error)
{
    const struct program *plain = request->plain->program;
    struct checker *checker = checkers_add(checkers, plain, CHECKER_HEAP);
    checker->program.heap = &checkers->heap;
    struct outcome outcome;
    bool with_bounds = !words_contain(request->without, "bounds-check");
    if (!heap_open(&checkers->heap, error) ||
        (with_bounds &&
         !bounds_open(&checkers->heap.bounds, &checkers->heap.instrumentation, error)))
        return false;
    checkers->heap.skips_interpreter = !fuzzes_interpreter(&plain->command);
    if (!try_sample(checker, request, &outcome, error))
        return false;
    *obstacle = heap_obstacle(&checkers->heap, plain->reader ? plain->reader : "");
    if (!*obstacle && request->seed_run && !outcome.found &&
        (outcome.end != RUN_EXITED || outcome.status != request->seed_run->status))
        *obstacle = "it ends differently under the checker";
    if (!*obstacle) {
        const struct code_module *reader =
            with_bounds && plain->reader ? modules_find(plain->reader) : NULL;
        if (reader && !bounds_has_debug_information(&checkers->heap.bounds, reader))
            log_fallback("no-debug-information", 0, "%s has no debug information.", reader->name);
        checkers_add_past_reads(checkers);
        return true;
    }
    checkers_drop_last(checkers);
    log_fallback("no-heap-check", 1,
                 "the heap checker is off for this program, since %s. Only "
                 "errors that crash it will be found.\nA build with ASan, named with --check-with, "
                 "shows the others.",
                 *obstacle);
    return true;
}

/* `any` is set if some build is to search for leaks. */
static bool add_leak_searches(struct checkers *checkers, const struct checker_request *request,
                              bool *any, struct error *error)
{
    size_t count = checkers->list.count;
    for (size_t i = 0; i <= count; i++) {
        const struct checker *base = i < count ? checkers->list.items[i] : NULL;
        const struct program *program = base ? &base->program : request->plain->program;
        if (!program->sanitized || !(program->wants_leaks || is_asked(request, "leaks")))
            continue;
        struct checker *checker = checkers_add(checkers, program, CHECKER_LEAKS);
        struct outcome outcome;
        settings_set(&checker->build, base ? base->build : NULL);
        if (!try_sample(checker, request, &outcome, error))
            return false;
        profile_set_executor(&checker->profile, LESSER(checker->profile.allowed, EXECUTOR_FORK));
        *any = true;
    }
    return true;
}

/* It is not tried on the sample, which would cost every campaign half a second. */
static bool add_memcheck(struct checkers *checkers, const struct checker_request *request,
                         bool finds_leaks, struct error *error)
{
    static const char *const options[] = {"-q",
                                          "--vgdb=no",
                                          "--trace-children=yes",
                                          "--read-inline-info=no",
                                          "--show-mismatched-frees=no",
                                          "--exit-on-first-error=yes",
                                          "--errors-for-leak-kinds=definite",
                                          "--show-leak-kinds=definite",
                                          "--command-line-only=yes",
                                          "--keep-debuginfo=no"};
    const struct program *plain = request->plain->program;
    AUTO_WORDS command = {0};
    words_add(&command, "valgrind");
    CLEANUP(program_free) struct program valgrind = {0};
    if (plain->sanitized || plain->is_32_bit)
        error_format(error, "it cannot run a 32-bit program, or one with a sanitizer.");
    if (plain->sanitized || plain->is_32_bit || !program_init(&valgrind, &command, NULL, error)) {
        if (checkers->wants_memcheck)
            return FAIL(error, "--with needs Valgrind's Memcheck here, but %s", error->text);
        log_fallback("no-memcheck", 0, "going on without Memcheck: %s", error->text);
        return true;
    }
    struct checker *checker = checkers_add(checkers, plain, CHECKER_MEMCHECK);
    struct words *wrapper = &checker->wrapper;
    words_add(wrapper, valgrind.path);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        words_add(wrapper, options[i]);
    words_add(wrapper, "--error-markers=" MEMCHECK_BEGIN "," MEMCHECK_END);
    words_add_format(wrapper, "--error-exitcode=%d", MEMCHECK_STATUS);
    words_add_format(wrapper, "--leak-check=%s", finds_leaks ? "full" : "no");
    words_add_format(wrapper, "--undef-value-errors=%s",
                     is_asked(request, "uninitialized") ? "yes" : "no");
    memset(checker->program.crash_exit, 0, sizeof checker->program.crash_exit);
    checker->program.crash_exit[MEMCHECK_STATUS] = true;
    checker->program.panic_status = 0;
    checker->profile.wrapper = wrapper;
    checker->cost = MEMCHECK_START_TIME +
                    (request->seed_run ? request->seed_run->seconds * MEMCHECK_SLOWNESS : 0);
    profile_fit_limits(&checker->profile, checker->cost, 0);
    return true;
}

bool checkers_calibrate(struct checkers *checkers, const struct checker_request *request,
                        struct error *error)
{
    const struct words *builds = &request->settings->check_with;
    if (builds->count > MOST_BUILDS)
        return FAIL(error, "that is too many builds to check with.\nGive --check-with at most %d.",
                    MOST_BUILDS);
    LIST_EACH (build, builds)
        if (!add_build(checkers, request, *build, error))
            return false;
    const char *obstacle = "";
    if ((request->is_default || is_asked(request, "heap-check")) &&
        !words_contain(request->without, "heap-check") && !request->plain->program->sanitized &&
        !add_heap_checker(checkers, request, &obstacle, error))
        return false;
    bool has_leak_search = false;
    if (!add_leak_searches(checkers, request, &has_leak_search, error))
        return false;
    bool finds_leaks = is_asked(request, "leaks") && !has_leak_search;
    checkers->wants_memcheck = finds_leaks || is_asked(request, "uninitialized");
    bool can_confirm =
        !obstacle && !checkers->heap.has_static && !words_contain(request->without, "memcheck");
    return !(checkers->wants_memcheck || can_confirm) ||
           add_memcheck(checkers, request, finds_leaks, error);
}
