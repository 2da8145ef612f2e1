#include "search/findings/checkers.h"

#include <stdlib.h>
#include <string.h>

/* A checked run may take this much more than a plain one. */
#define CHECKER_TIME_FACTOR 4
#define CHECKER_MEMORY_FACTOR 3

static struct checker *make_checker(const struct program *program, enum checker_kind kind)
{
    struct checker *checker = memory_zeroed(1, sizeof *checker);
    program_copy(&checker->program, program);
    checker->program.checker = kind;
    checker->profile.program = &checker->program;
    return checker;
}

static void free_checker(struct checker *checker)
{
    program_free(&checker->program);
    words_free(&checker->wrapper);
    free(checker->build);
    free(checker);
}

struct checker *checkers_add(struct checkers *checkers, const struct program *program,
                             enum checker_kind kind)
{
    return *LIST_APPEND(&checkers->list) = make_checker(program, kind);
}

void checkers_drop_last(struct checkers *checkers)
{
    free_checker(checkers->list.items[--checkers->list.count]);
}

void checkers_add_past_reads(struct checkers *checkers)
{
    const struct checker *whole = checkers->list.items[checkers->list.count - 1];
    struct checker *checker = checkers->past_reads = make_checker(&whole->program, CHECKER_HEAP);
    checker->program.ignores_reads = true;
    profile_set_executor(&checker->profile, whole->profile.allowed);
    profile_raise_limits(&checker->profile, whole->profile.seconds, whole->profile.memory);
}

void checkers_free(struct checkers *checkers)
{
    while (checkers->list.count)
        checkers_drop_last(checkers);
    free(checkers->list.items);
    if (checkers->past_reads)
        free_checker(checkers->past_reads);
    heap_close(&checkers->heap);
}

void runners_open(struct runners *runners, struct profile *plain, const struct checkers *checkers,
                  const atomic_bool *stop)
{
    *runners = (struct runners){
        checkers, stop, .checked = memory_zeroed(checkers->list.count + 1, sizeof(struct runner))};
    runner_open(&runners->plain, plain, stop);
}

void runners_close(struct runners *runners)
{
    for (size_t i = 0; runners->checked && i < runners->checkers->list.count; i++)
        runner_close(&runners->checked[i]);
    free(runners->checked);
    runner_close(&runners->past_reads);
    runner_close(&runners->plain);
}

static struct runner *make_ready(struct runners *runners, struct runner *runner,
                                 struct checker *checker)
{
    if (!runner->target)
        runner_open(runner, &checker->profile, runners->stop);
    /* Later seeds may have raised the limits. */
    profile_raise_limits(runner->profile, runners->plain.profile->seconds * CHECKER_TIME_FACTOR,
                         runners->plain.profile->memory * CHECKER_MEMORY_FACTOR);
    runner_refresh(runner);
    return runner;
}

struct runner *runners_at(struct runners *runners, size_t index)
{
    return make_ready(runners, &runners->checked[index], runners->checkers->list.items[index]);
}

struct runner *runners_past_reads(struct runners *runners)
{
    return make_ready(runners, &runners->past_reads, runners->checkers->past_reads);
}

/* If there are several of that kind, it prefers the one with that build. */
static struct runner *find(struct runners *runners, enum checker_kind kind, const char *build)
{
    if (kind == CHECKER_NONE)
        return &runners->plain;
    size_t count = runners->checkers->list.count, found = count;
    for (size_t i = count; i--;) {
        const struct checker *checker = runners->checkers->list.items[i];
        bool is_named = build && checker->build && !strcmp(build, checker->build);
        if (checker->program.checker == kind && (found == count || is_named))
            found = i;
    }
    return found < count ? runners_at(runners, found) : NULL;
}

struct runner *runners_find(struct runners *runners, enum checker_kind kind)
{
    return find(runners, kind, NULL);
}

struct runner *runners_for(struct runners *runners, const struct entry *entry)
{
    return entry->follows_read && runners->checkers->past_reads
               ? runners_past_reads(runners)
               : find(runners, entry->checker, entry->checked_with);
}
