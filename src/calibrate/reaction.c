#include "calibrate/reaction.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/table.h"
#include "mutate/mutant.h"
#include "strategy/tunables.h"

/* Flips stop at this many, or this much time, or once this share of them has been accepted. */
#define FLIP_COUNT 64
#define FLIP_TIME 1.0
#define FLIPS_ACCEPTED 0.25

enum {
    JUNK_KINDS = 2,
    LONGEST_JUNK = 4096,
    KEPT_OUTPUT = 4096,
    SHOWN_LINES = 6
};

static const char *packing_of(const struct input *seed)
{
    static const struct {
        const char *name, *magic;
    } formats[] = {{"gzip", "\x1f\x8b\x08"}, {"bzip2", "BZh"},
                   {"xz", "\xfd\x37zXZ"},    {"zstd", "\x28\xb5\x2f\xfd"},
                   {"lz4", "\x04\x22M\x18"}, {"lzip", "LZIP"},
                   {"zip", "PK\x03\x04"},    {"7z", "7z\xbc\xaf"},
                   {"PNG", "\x89PNG"},       {"Ogg", "OggS"},
                   {"RAR", "Rar!"}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (seed->size > strlen(formats[i].magic) &&
            !memcmp(seed->data, formats[i].magic, strlen(formats[i].magic)))
            return formats[i].name;
    return NULL;
}

static struct input make_junk(struct buffer *bytes, const struct input *seed, bool as_text)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz  \n";
    struct rng rng = rng_stream(UINT64_MAX, as_text);
    buffer_resize(bytes, LESSER(seed->size, LONGEST_JUNK));
    for (size_t i = 0; i < bytes->size; i++)
        bytes->data[i] = as_text ? (uint8_t)letters[rng_below(&rng, sizeof letters - 1)]
                                 : (uint8_t)rng_below(&rng, 256);
    return (struct input){bytes->data, bytes->size, .extension = seed->extension};
}

/* Stands for the words of the output, without those that may quote the input: all but plain ones.
 */
static uint64_t digest_message(const struct buffer *output)
{
    static const char marks[] = ".,:;!";
    AUTO_BUFFER kept = {0};
    for (size_t at = 0, end; at < output->size; at = end + 1) {
        bool is_plain = true;
        for (end = at; end < output->size && !isspace(output->data[end]); end++)
            is_plain &= isalpha(output->data[end]) ||
                        (output->data[end] && strchr(marks, output->data[end]));
        if (is_plain)
            buffer_append(&kept, output->data + at, end - at);
    }
    return kept.size ? table_key(buffer_text(&kept)) : 0;
}

/* Junk may hang the program, and the user's own limit may be very long. */
static struct run_options options_of(const struct reaction_request *request)
{
    struct run_options options = request->runner->options;
    options.seconds = fmax(request->seconds, LEAST_TIME_LIMIT);
    return options;
}

/* `status` is -1 unless the run exits. */
static bool hear(const struct reaction_request *request, const struct input *input, int *status,
                 struct buffer *output, struct error *error)
{
    struct run_options options = options_of(request);
    options.executor = EXECUTOR_SPAWN;
    options.keep_stdout = true;
    struct run run;
    if (!target_run(request->runner->target, input, &options, &run, error))
        return false;
    *status = run.end == RUN_EXITED ? run.status : -1;
    target_output(request->runner->target, KEPT_OUTPUT, output);
    return run.end != RUN_CANCELLED || error_cancel(error);
}

/* Adds the input's blocks to the table, and counts those that were not in it. */
static bool add_blocks(const struct reaction_request *request, const struct input *input,
                       struct table *blocks, uint64_t *all, uint64_t *added, struct error *error)
{
    struct run_options options = options_of(request);
    options.coverage = request->coverage;
    options.request.thorough = true;
    struct run run;
    if (!target_run(request->runner->target, input, &options, &run, error))
        return false;
    size_t before = blocks->count;
    for (size_t i = 0; i < run.hit_count; i++)
        table_put(blocks, (uintptr_t)&run.hits[i].module->seen[run.hits[i].block], 0);
    *all = run.hit_count;
    *added = blocks->count - before;
    return true;
}

static bool compare_with_junk(const struct reaction_request *request, struct evidence *evidence,
                              struct error *error)
{
    AUTO_BUFFER output = {0};
    AUTO_BUFFER bytes = {0};
    AUTO_BUFFER lines = {0};
    AUTO_TABLE blocks = {0};
    int status;
    if (!hear(request, request->seed, &status, &output, error))
        return false;
    uint64_t message = digest_message(&output), ignored;
    text_last_lines(&lines, output.data, output.size, SHOWN_LINES);
    evidence->output = lines.size && request->status ? buffer_take(&lines) : NULL;
    evidence->is_harness = strstr(buffer_text(&output), LIBFUZZER_NOTE) != NULL;
    evidence->junk_status = UINT8_MAX + 1;
    for (int kind = 0; kind < JUNK_KINDS; kind++) {
        struct input junk = make_junk(&bytes, request->seed, kind);
        if (!hear(request, &junk, &status, &output, error))
            return false;
        if (status >= 0 && evidence->junk_status != evidence->seed_status)
            evidence->junk_status = (uint64_t)status;
        if (status != request->status)
            continue;
        evidence->same_message |= message && message == digest_message(&output);
        if (request->coverage && !add_blocks(request, &junk, &blocks, &ignored, &ignored, error))
            return false;
    }
    return !blocks.count || add_blocks(request, request->seed, &blocks, &evidence->seed_blocks,
                                       &evidence->own_blocks, error);
}

static bool try_flips(const struct reaction_request *request, struct evidence *evidence,
                      struct error *error)
{
    const struct input *seed = request->seed;
    CLEANUP(mutant_free) struct mutant mutant = {0};
    double end = clock_now() + FLIP_TIME;
    for (unsigned accepted = 0; evidence->flips < FLIP_COUNT && clock_now() < end;) {
        struct rng rng = rng_stream(UINT64_MAX, evidence->flips++);
        mutant_make(&mutant, seed->data, seed->size, 1, &rng);
        struct input input = {mutant.bytes.data, seed->size, .extension = seed->extension};
        struct outcome outcome;
        if (!runner_try(request->runner, &input, request->runner->options.executor,
                        request->seconds, &outcome, error))
            return false;
        if (outcome.end == RUN_EXITED && outcome.status != request->status && !outcome.found)
            evidence->rejected_flips++;
        else if (++accepted > FLIPS_ACCEPTED * fmin(FLIP_COUNT, FLIP_TIME / outcome.seconds))
            break;
    }
    return true;
}

bool reaction_probe(const struct reaction_request *request, struct evidence *evidence,
                    struct error *error)
{
    evidence->is_probed = true;
    evidence->seed_status = (uint64_t)request->status;
    if (!compare_with_junk(request, evidence, error))
        return false;
    if (request->is_repaired)
        return true;
    const char *packing = packing_of(request->seed);
    evidence->packing = packing ? text_copy(packing) : NULL;
    if (!try_flips(request, evidence, error))
        return false;
    if (evidence_suggests_checksum(evidence))
        (request->learns_repairs ? notice : log_warning)(
            "the program rejected %u of %u inputs that differ from the seed in one bit.\n"
            "It may be verifying a checksum or unpacking a compressed stream%s",
            (unsigned)evidence->rejected_flips, (unsigned)evidence->flips,
            request->learns_repairs ? ". The verdict will say if mutants got past that."
                                    : ", which few mutants will pass. Turn that off, or repair "
                                      "each mutant with --fixup COMMAND.");
    return true;
}
