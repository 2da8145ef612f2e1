#include "campaign/discovery/discovery.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "campaign/discovery/explore.h"
#include "campaign/discovery/forms.h"
#include "campaign/discovery/members.h"
#include "campaign/discovery/samples.h"
#include "campaign/seeds/seed_files.h"
#include "campaign/startup/dry_run.h"
#include "exec/sandbox/protection.h"
#include "exec/sandbox/variation.h"
#include "runtime/spy/protocol.h"
#include "search/strategies/tunables.h"
#include "store/store.h"

/* Each step may take a share of --time, between two numbers of seconds. Most end well before. */
static const struct allowance {
    double share, least, most;
} for_command = {0.15, 10, 30}, for_library = {0.03, 4, 8}, for_samples = {0.1, 4, 20},
  for_options = {0.15, 5, 60};

#define LIKELY_FILES 4

static const struct input nothing = {(const uint8_t *)"", .extension = ""};

struct discovery {
    struct campaign_options *options;
    struct seeds samples;
    struct help help;
    size_t options_at;
    bool has_listened, chose_command;
};

static void discovery_free(struct discovery *discovery)
{
    seeds_free(&discovery->samples);
    help_free(&discovery->help);
}

static double seconds_for(const struct discovery *discovery, struct allowance allowance)
{
    double all = discovery->options->seconds > 0 ? discovery->options->seconds : INFINITY;
    return fmin(allowance.most, fmax(allowance.least, all * allowance.share));
}

static bool is_guided(const struct settings *settings)
{
    return settings->strategy ? !strcmp(settings->strategy, "auto") : settings->ratio_high == 0;
}

/* From here on, every run of the campaign is confined as a guess. */
static bool begin_guessing(struct settings *settings, struct error *error)
{
    CLEANUP(programs_free) struct programs programs = {0};
    unsigned granted;
    settings->is_guessed = programs_init(&programs, settings, NULL, error) &&
                           protection_find(&granted, error) &&
                           protection_check_guess(&programs.program, granted, error);
    return settings->is_guessed;
}

/* Asks the command's first `count` words for help, and baits them for the spy. */
static void listen_to(struct discovery *discovery, struct trials *trials, size_t count)
{
    static const char *const words[] = {"-" SPY_BAIT, "--" SPY_BAIT, SPY_BAIT,
                                        "--help",     "-h",          NULL};
    const struct words *command = &discovery->options->settings.command;
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        AUTO_WORDS asking = {0};
        for (size_t at = 0; at < count; at++)
            words_add(&asking, command->items[at]);
        if (words[i])
            words_add(&asking, words[i]);
        if (!i) { /* so that libraries in a home folder come into view */
            AUTO_SURVEY survey;
            trials_survey(trials, &asking, &nothing, &survey);
        }
        bool is_bait = words[i] && strstr(words[i], SPY_BAIT);
        trials_listen(trials, &asking, is_bait, &nothing, &text);
        /* Some programs count their arguments before they look at any. */
        words_add(&asking, "@@");
        if (is_bait)
            trials_listen(trials, &asking, true, &nothing, &text);
    }
    /* The page of a program with subcommands has the options of them all. */
    if (!discovery->has_listened)
        library_read_manual(command->items[0], &text);
    help_read(&discovery->help, text.data, text.size);
    discovery->has_listened = true;
}

static void find_samples(struct discovery *discovery, struct trials *trials,
                         const struct library *library, const struct words *command,
                         const char *extension)
{
    trials_allow(trials, seconds_for(discovery, for_samples));
    samples_choose(trials, command, library, extension, &discovery->samples);
}

static void gather(struct discovery *discovery, const struct trials *trials,
                   struct library *library)
{
    library_gather(library, trials->programs.program.path, &discovery->help,
                   clock_now() + seconds_for(discovery, for_library));
}

static void improve(struct discovery *discovery, struct trials *trials, const struct seed *sample,
                    enum hunt_goal goal, struct form *form)
{
    trials_allow(trials, seconds_for(discovery, for_command));
    forms_improve(trials, discovery->options->settings.command.items[0], &discovery->help, sample,
                  goal, form);
}

static bool blame_program(struct discovery *discovery, struct trials *trials, struct error *error)
{
    const struct words *command = &discovery->options->settings.command;
    AUTO_BUFFER output = {0};
    error_format(error,
                 "%s read no file with any command that %s tried.\nIf it does read one, give the "
                 "whole command, with @@ for the file.",
                 command->items[0], trials_go_on(trials) ? "was" : "there was time for and was");
    trials_listen(trials, command, false, &nothing, &output);
    dry_run_add_output(error, output.data, output.size);
    return false;
}

static void rename_samples(struct discovery *discovery, const char *extension)
{
    AUTO_SEEDS given = discovery->samples;
    discovery->samples = (struct seeds){0};
    LIST_EACH (seed, &given)
        seeds_add(&discovery->samples, seed->record.name, extension, &seed->bytes);
    words_free(&discovery->options->inputs);
}

static void improve_by_file(struct discovery *discovery, struct trials *trials,
                            const struct shelved_file *file, enum hunt_goal goal, struct form *form)
{
    AUTO_SEEDS one = {0};
    AUTO_BUFFER bytes = {0};
    if (!library_read(file, &bytes))
        return;
    seeds_add(&one, file->path, file->extension, &bytes);
    improve(discovery, trials, one.items, goal, form);
}

/* A command is needed to tell good samples, and a good sample to tell the best command. */
static void find_both(struct discovery *discovery, struct trials *trials, struct form *form)
{
    AUTO_LIBRARY library = {0};
    AUTO_SEEDS line = {0};
    seeds_add_line(&line, "");
    improve(discovery, trials, line.items, HUNT_READER, form);
    if (!form->command.count)
        return;
    gather(discovery, trials, &library);
    /* A subcommand that takes a line of text is seldom the main one. */
    if (library.count && form->options_at > 1 && form->is_accepted)
        improve_by_file(discovery, trials, library.items, HUNT_ACCEPTED, form);
    find_samples(discovery, trials, &library, &form->command, form->extension);
    AUTO_FREE char *first = text_command_line(&form->command);
    const struct seeds *samples = &discovery->samples;
    if (samples->count)
        improve(discovery, trials, samples->items, HUNT_PLAINLY, form);
    /* While the program turns every file down, a likely one tells more than one that gets far. */
    for (size_t i = 0; i < LESSER(library.count, LIKELY_FILES) && !form->is_accepted; i++)
        improve_by_file(discovery, trials, &library.items[i], HUNT_PLAINLY, form);
    if (samples->count && (!form->is_accepted || form->options_at > 1))
        improve(discovery, trials, samples->items, HUNT_ACCEPTED, form);
    AUTO_FREE char *second = text_command_line(&form->command);
    if (strcmp(first, second) != 0)
        find_samples(discovery, trials, &library, &form->command, form->extension);
}

static bool find_command(struct discovery *discovery, struct error *error)
{
    struct settings *settings = &discovery->options->settings;
    struct seeds *samples = &discovery->samples;
    AUTO_TRIALS trials = {0};
    AUTO_FORM form = {0};
    if (!trials_open(&trials, settings, discovery->options->stop, error))
        return false;
    notice("looking for the way in which %s takes a file.", settings->command.items[0]);
    listen_to(discovery, &trials, 1);
    if (samples->count) {
        improve(discovery, &trials, samples->items, HUNT_ACCEPTED, &form);
    } else {
        find_both(discovery, &trials, &form);
    }
    if (!trials_check(&trials, error))
        return false;
    if (!form.command.count)
        return blame_program(discovery, &trials, error);
    if (!samples->count)
        seeds_add_line(samples, form.extension ? form.extension : "");
    else if (form.extension)
        rename_samples(discovery, form.extension);
    words_free(&settings->command);
    words_add_all(&settings->command, &form.command);
    discovery->options_at = form.options_at;
    discovery->chose_command = true;
    AUTO_FREE char *line = text_command_line(&form.command);
    notice("the command is: %s%s%s%s", line,
           words_contain(&form.command, "@@") || strstr(line, "@@") ? ""
                                                                    : "\nIt reads standard input.",
           form.extension ? "\nThe file's name must end in " : "",
           form.extension ? form.extension : "");
    return true;
}

/* The command is the user's, so this guesses nothing. */
static bool find_samples_only(struct discovery *discovery, struct error *error)
{
    const struct settings *settings = &discovery->options->settings;
    AUTO_TRIALS trials = {0};
    AUTO_LIBRARY library = {0};
    AUTO_BUFFER manual = {0};
    if (!trials_open(&trials, settings, discovery->options->stop, error))
        return false;
    library_read_manual(settings->command.items[0], &manual);
    help_read(&discovery->help, manual.data, manual.size);
    gather(discovery, &trials, &library);
    /* A survey gives the runs the files of the user's that they need. */
    AUTO_SURVEY survey;
    trials_survey(&trials, &settings->command, &nothing, &survey);
    find_samples(discovery, &trials, &library, &settings->command, NULL);
    if (!discovery->samples.count)
        seeds_add_line(&discovery->samples, "");
    return trials_check(&trials, error);
}

/* Whether the program alone reads the sample on standard input. If that cannot be told, the
 * start-up check is left to say why. */
static bool works_as_written(const struct discovery *discovery)
{
    const struct campaign_options *options = discovery->options;
    AUTO_TRIALS trials = {0};
    AUTO_SURVEY survey = {0};
    struct error for_later;
    if (!trials_open(&trials, &options->settings, options->stop, &for_later))
        return true;
    trials.run_seconds = dry_run_limits(&options->settings).seconds;
    struct input input = seed_input(discovery->samples.items);
    trials_survey(&trials, &options->settings.command, &input, &survey);
    return survey.read_input || trials.has_failed;
}

static bool is_made_up(const struct seed *sample)
{
    return !strcmp(sample->record.name, MADE_UP_SEED);
}

static bool is_name_alone(const struct settings *settings)
{
    return settings->command.count == 1 && !settings->input_name;
}

static bool find(struct discovery *discovery, struct error *error)
{
    struct campaign_options *options = discovery->options;
    struct seeds *samples = &discovery->samples;
    bool has_inputs = options->inputs.count;
    if (is_name_alone(&options->settings) && !(has_inputs && works_as_written(discovery))) {
        if (begin_guessing(&options->settings, error)) {
            if (!find_command(discovery, error))
                return false;
        } else if (has_inputs) { /* the start-up check says what else may be wrong */
            notice("%s", error->text);
        } else {
            return false;
        }
    } else if (!has_inputs && !find_samples_only(discovery, error)) {
        return false;
    }
    if (options->inputs.count)
        return true;
    LIST_EACH (sample, samples)
        if (!has_inputs && !is_made_up(sample))
            notice("taking a sample from %s.", sample->record.name);
    if (is_made_up(samples->items))
        log_warning("no file on this machine suits the program, so it starts from a line of text.\n"
                    "A sample, given with -i, would reach more.");
    seeds_add_all(&options->found, samples);
    return true;
}

static void add_tagged(struct campaign_options *options, const struct seeds *samples, size_t most,
                       uint64_t set)
{
    for (size_t i = 0; i < LESSER(samples->count, most); i++) {
        const struct seed *sample = &samples->items[i];
        AUTO_FREE char *extension = variation_tag(sample->record.extension, set);
        AUTO_BUFFER bytes = {0};
        buffer_assign(&bytes, sample->bytes.data, sample->bytes.size);
        if (strlen(extension) < EXTENSION_SIZE)
            seeds_add(&options->found, sample->record.name, extension, &bytes);
    }
}

/* Options follow the program that reads the input, and its subcommand if it has one. */
static size_t place_options(const struct discovery *discovery, const struct program *program)
{
    size_t at = program_reader_index(program) + 1;
    const struct words *command = &discovery->options->settings.command;
    if (at < command->count && !fnmatch("[a-z]*([a-z0-9-])", command->items[at], FNM_EXTMATCH))
        at++;
    return at;
}

static bool explore(struct discovery *discovery, struct error *error)
{
    struct campaign_options *options = discovery->options;
    struct settings *settings = &options->settings;
    AUTO_TRIALS trials = {0};
    if (!trials_open(&trials, settings, options->stop, error))
        return false;
    AUTO_SURVEY survey;
    struct input input = seed_input(discovery->samples.items);
    trials_survey(&trials, &settings->command, &input, &survey);
    /* The start-up check tells of the first. No option does much with a file that is turned down.
     */
    if (!survey.read_input || (survey.status && is_made_up(discovery->samples.items)))
        return trials_check(&trials, error);
    size_t at = discovery->chose_command ? discovery->options_at
                                         : place_options(discovery, &trials.programs.program);
    if (!discovery->has_listened || at > 1) {
        help_free(&discovery->help);
        discovery->help = (struct help){0};
        discovery->has_listened = false;
        listen_to(discovery, &trials, at);
    }
    if (at == 1)
        help_take_verbs_as_flags(&discovery->help);
    size_t count = discovery->help.flags.count;
    notice("trying %zu option%s.", count, text_plural(count));
    struct command_lines lines = {0};
    trials_allow(&trials, seconds_for(discovery, for_options));
    explore_options(&trials, &settings->command, at, &discovery->help, &discovery->samples,
                    &settings->variations, &lines);
    LIST_EACH (set, &lines) {
        add_tagged(options, &discovery->samples, set == lines.items ? FEW_SEEDS : TRIED_SAMPLES,
                   *set);
        AUTO_FREE char *tag = variation_tag("", *set);
        AUTO_INVOCATION invocation =
            invocation_make(&settings->variations, &settings->command, NULL, tag);
        AUTO_FREE char *line = text_command_line(&invocation.command);
        notice("also fuzzing: %s", line);
    }
    if (!lines.count)
        notice("no option leads to more code that depends on the input.");
    free(lines.items);
    return trials_check(&trials, error);
}

static bool load_inputs(struct discovery *discovery, struct error *error)
{
    const struct campaign_options *options = discovery->options;
    return !options->inputs.count ||
           seeds_peek(&discovery->samples, &options->inputs, FEW_SEEDS, error);
}

bool discovery_find(struct campaign_options *options, struct error *error)
{
    CLEANUP(discovery_free) struct discovery discovery = {.options = options};
    return load_inputs(&discovery, error) && find(&discovery, error);
}

/* Takes over what was found for the folder's campaign. Returns whether that is all. */
static bool adopt(struct campaign_options *options)
{
    AUTO_RECORD record = {0};
    struct error for_later;
    struct settings *settings = &options->settings;
    const struct settings *stored = &record.settings;
    if (!store_read(options->folder, &record, &for_later) || !record.seeds.count ||
        !stored->command.count)
        return false;
    bool asks_for_more = options->explores_options || options->also.count;
    if (!stored->variations.count && !stored->is_guessed)
        return !asks_for_more;
    if (stored->is_foreign) /* the same must be found again */
        return false;
    if (is_name_alone(settings) && stored->is_guessed && !stored->has_mask &&
        !strcmp(file_base_name(*settings->command.items), file_base_name(*stored->command.items)))
        for (size_t i = 1; i < stored->command.count; i++)
            words_add(&settings->command, stored->command.items[i]);
    settings->is_guessed = stored->is_guessed;
    words_add_all(&settings->variations, &stored->variations);
    if (stored->variations.count)
        words_add_all(&settings->companions, &stored->companions);
    if (asks_for_more)
        notice("%s keeps the options and files that it has chosen to vary.", options->folder);
    return true;
}

bool discovery_check_shards(const struct campaign_options *options, struct error *error)
{
    return options->needs_no_seed || (options->inputs.count && !options->explores_options) ||
           FAIL(error, "shards must all run the same thing, so they cannot each find their own "
                       "command, samples or options.\nRun one campaign first, and give the shards "
                       "its command, with -i FOLDER/seeds.");
}

bool discovery_complete(struct campaign_options *options, struct error *error)
{
    struct settings *settings = &options->settings;
    double start = clock_now();
    CLEANUP(discovery_free) struct discovery discovery = {.options = options};
    if (options->needs_no_seed || adopt(options))
        return true;
    if ((options->explores_options || options->also.count) && !is_guided(settings))
        return FAIL(error,
                    "--explore-options and --also go only with the auto strategy.\nLeave out "
                    "-r and --strategy.");
    if ((options->shards || options->sync) && !discovery_check_shards(options, error))
        return false;
    if (!load_inputs(&discovery, error) || (options->inputs.count && !discovery.samples.count))
        return true; /* the campaign says what is wrong with them */
    if ((options->explores_options && !begin_guessing(settings, error)) || !find(&discovery, error))
        return false;
    const struct seed *sample = discovery.samples.items;
    bool varies = is_guided(settings);
    if (varies && (options->also.count || members_are_likely(sample)) &&
        !members_find(options, sample, error))
        return false;
    if (varies && settings->is_guessed && !options->shards && !options->sync &&
        !explore(&discovery, error))
        return false;
    options->discovery_seconds = clock_now() - start;
    return true;
}
