#include "campaign/discovery/samples.h"

#include <math.h>
#include <stdlib.h>

#include "base/table.h"
#include "campaign/seeds/seed_files.h"

enum {
    MOST_SAMPLES = 6,
    /* A file must reach this many blocks that junk does not, and a further one must add one in so
     * many to those of the first. */
    LEAST_BLOCKS = 3,
    LEAST_GAIN = 25,
    /* A file of this size counts for half, as mutants of large files are slow and wide of the mark.
     */
    LARGE_SIZE = 100 * 1024,
    /* The search ends when so many files in a row have not bettered one that was accepted. */
    PATIENCE = 300,
    /* Each extension takes a new sandbox, so only the first files are run under their own. */
    NAMED_FILES = 40
};

/* A file that takes this much longer than an empty one counts for half. */
#define SLOW_SECONDS 0.01

struct entrant {
    const struct shelved_file *file;
    struct buffer bytes;
    struct trial trial;
    double seconds; /* beyond those of an empty file */
};

static void mark_junk(struct trials *trials, const struct words *command, const char *extension)
{
    static const char *const junk[] = {"",
                                       "\x93\x07\xe1\xfe\x81\x1c\xd9\xa4\x93\x07\xe1\xfe\x81\x1c"};
    for (size_t i = 0; i < COUNT_OF(junk); i++) {
        AUTO_BUFFER bytes = {0};
        for (int copies = 0; copies < 64; copies++)
            buffer_printf(&bytes, "%s", junk[i]);
        AUTO_TRIAL trial = trials_run(
            trials, command, &(struct input){bytes.data, bytes.size, .extension = extension});
        /* A program that takes anything has no code that only turns files down. */
        if (!i || trial.status)
            trials_mark(trials, &trial);
    }
}

/* A file that the program accepts is worth more than one that leads to its error messages. */
static double worth(const struct entrant *entrant, size_t blocks)
{
    return (double)blocks * (entrant->trial.status ? 0.3 : 1) /
           (1 + (double)entrant->bytes.size / LARGE_SIZE) / (1 + entrant->seconds / SLOW_SECONDS);
}

static double time_beyond_empty(struct trials *trials, const struct words *command,
                                const struct input *input)
{
    struct input empty = {input->data, .extension = input->extension};
    double seconds = trials_time(trials, command, input);
    return seconds < SLOW_SECONDS / 4 ? 0 : fmax(0, seconds - trials_time(trials, command, &empty));
}

/* Each extension takes processes of its own, so a sample takes the first one's if that does as
 * well. */
static const char *choose_extension(struct trials *trials, const struct words *command,
                                    const struct entrant *entrant, const struct seeds *samples)
{
    if (!samples->count)
        return entrant->file->extension;
    const char *first = samples->items->record.extension;
    AUTO_TRIAL trial =
        trials_run(trials, command,
                   &(struct input){entrant->bytes.data, entrant->bytes.size, .extension = first});
    return trial.status == entrant->trial.status &&
                   trial.blocks.count >= entrant->trial.blocks.count
               ? first
               : entrant->file->extension;
}

static void keep(const struct entrant *entrant, const char *extension, struct seeds *samples)
{
    const struct shelved_file *file = entrant->file;
    AUTO_FREE char *name = text_format("%s%s", file->path, file->is_packed ? " (unpacked)" : "");
    AUTO_FREE char *own = text_copy(extension); /* it may lie in the list, which moves */
    struct buffer bytes = {0};
    buffer_assign(&bytes, entrant->bytes.data, entrant->bytes.size);
    seeds_add(samples, name, own, &bytes);
}

void samples_choose(struct trials *trials, const struct words *command,
                    const struct library *library, const char *extension, struct seeds *samples)
{
    seeds_free(samples);
    mark_junk(trials, command, extension ? extension : "");
    LIST(struct entrant) entrants = {0};
    double most = 0;
    size_t last_better = SIZE_MAX - PATIENCE;
    for (size_t i = 0; i < library->count && i < last_better + PATIENCE && trials_go_on(trials);
         i++) {
        struct entrant entrant = {.file = &library->items[i]};
        bool is_named = !extension && i < NAMED_FILES;
        trials->executor = is_named ? EXECUTOR_SPAWN : EXECUTOR_FORK;
        if (!library_read(entrant.file, &entrant.bytes)) {
            buffer_free(&entrant.bytes);
            continue;
        }
        struct input input = {entrant.bytes.data, entrant.bytes.size,
                              is_named    ? entrant.file->extension
                              : extension ? extension
                                          : "",
                              .path = entrant.file->path};
        entrant.trial = trials_run(trials, command, &input);
        if (!entrant.trial.status && worth(&entrant, entrant.trial.blocks.count) >= most / 4)
            entrant.seconds = time_beyond_empty(trials, command, &input);
        double own = worth(&entrant, entrant.trial.blocks.count);
        if (entrant.trial.status < 0 || entrant.trial.blocks.count < LEAST_BLOCKS ||
            own < most / 4) {
            buffer_free(&entrant.bytes);
            trial_free(&entrant.trial);
            continue;
        }
        if (own > most && !entrant.trial.status)
            last_better = i;
        most = GREATER(most, own);
        *LIST_APPEND(&entrants) = entrant;
    }
    trials->executor = EXECUTOR_SPAWN;
    AUTO_TABLE reached = {0};
    bool is_any_accepted = false;
    while (samples->count < MOST_SAMPLES) {
        const struct entrant *best = NULL;
        double best_gain = most / LEAST_GAIN;
        LIST_EACH (entrant, &entrants) {
            size_t news = 0;
            LIST_EACH (hit, &entrant->trial.blocks)
                news += !table_get(&reached, hit_feature(*hit), NULL);
            if (news >= LEAST_BLOCKS && worth(entrant, news) > best_gain) {
                best_gain = worth(entrant, news);
                best = entrant;
            }
        }
        if (!best)
            break;
        LIST_EACH (hit, &best->trial.blocks)
            table_put(&reached, hit_feature(*hit), 0);
        keep(best, extension ? extension : choose_extension(trials, command, best, samples),
             samples);
        is_any_accepted |= !best->trial.status;
    }
    /* Files that are all turned down may be of the wrong kind, and lead away from the right one. */
    if (samples->count && !is_any_accepted)
        seeds_add_line(samples, extension ? extension : "");
    LIST_EACH (entrant, &entrants) {
        buffer_free(&entrant->bytes);
        trial_free(&entrant->trial);
    }
    free(entrants.items);
}
