#include "campaign/fixup.h"

#include <string.h>

#include "base/clock.h"
#include "campaign/tunables.h"

void fixup_command(struct words *command, const char *script)
{
    words_add(command, "/bin/sh");
    words_add(command, "-c");
    if (strstr(script, "@@"))
        words_add(command, script);
    else
        words_add_format(command, "(%s\n) <'@@' >symfuzz-repaired && cat symfuzz-repaired >'@@'",
                         script);
}

enum verdict fixup_repair(struct runner *runner, const struct input *input, struct buffer *repaired,
                          struct error *error)
{
    struct run_options options = {.seconds = SEED_TIME_LIMIT, .memory = SEED_MEMORY_LIMIT};
    struct run run;
    if (!target_run(runner->fixer, input, &options, &run, error))
        return VERDICT_FAILED;
    if (run.end == RUN_CANCELLED)
        return VERDICT_CANCELLED;
    bool worked =
        run.end == RUN_EXITED && !run.status && target_read_input(runner->fixer, repaired);
    return worked ? VERDICT_FOUND : VERDICT_FINE;
}

/* Restores the differing bits numbered from `first`, at most `count`. Returns how many differed. */
static uint64_t restore_bits(struct buffer *input, const uint8_t *seed, uint64_t first,
                             uint64_t count)
{
    uint64_t number = 0;
    for (size_t at = 0; at < input->size; at++)
        for (unsigned left = input->data[at] ^ seed[at]; left; left &= left - 1, number++)
            if (number >= first && number - first < count)
                input->data[at] ^= (uint8_t)(left & -left);
    return number;
}

/* Gives VERDICT_FOUND if the repaired draft is new, of the same length, and shows the bug. */
static enum verdict try_draft(struct runner *runner, const struct input *draft,
                              const struct identity *bug, const struct buffer *before,
                              struct buffer *repaired, struct error *error)
{
    enum verdict verdict = fixup_repair(runner, draft, repaired, error);
    if (verdict != VERDICT_FOUND)
        return verdict;
    if (repaired->size != before->size || !memcmp(repaired->data, before->data, before->size))
        return VERDICT_FINE;
    struct input input = {repaired->data, repaired->size, .extension = draft->extension};
    struct outcome outcome;
    verdict = runner_try(runner, &input, EXECUTOR_SPAWN, runner->options.seconds, &outcome, error);
    return outcome.found && strcmp(outcome.identity.id, bug->id) != 0 ? VERDICT_FINE : verdict;
}

enum verdict fixup_minimize(struct runner *runner, const struct input *seed,
                            const struct identity *bug, double seconds, struct buffer *input,
                            struct error *error)
{
    /* The draft is kept unrepaired, so that the bits of a checksum never return to it. */
    AUTO_BUFFER kept = {0};
    AUTO_BUFFER draft = {0};
    AUTO_BUFFER repaired = {0};
    buffer_assign(&kept, input->data, input->size);
    double end = clock_now() + seconds;
    uint64_t differing = restore_bits(&kept, seed->data, 0, 0);
    for (uint64_t step = differing; step > 1;) {
        step = (step + 1) / 2;
        for (uint64_t first = 0; first < differing && clock_now() < end;) {
            buffer_assign(&draft, kept.data, kept.size);
            restore_bits(&draft, seed->data, first, step);
            struct input trial = {draft.data, draft.size, .extension = seed->extension};
            enum verdict verdict = try_draft(runner, &trial, bug, input, &repaired, error);
            if (verdict_halts(verdict))
                return verdict;
            if (verdict == VERDICT_FINE) {
                first += step;
                continue;
            }
            buffer_assign(&kept, draft.data, draft.size);
            buffer_assign(input, repaired.data, repaired.size);
            differing -= LESSER(step, differing - first);
        }
    }
    return VERDICT_FOUND;
}
