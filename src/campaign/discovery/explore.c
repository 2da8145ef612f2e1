#include "campaign/discovery/explore.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/table.h"
#include "exec/sandbox/variation.h"
#include "runtime/spy/protocol.h"

enum {
    MOST_VALUES = 12,
    MOST_PARTNERS = 4,
    MOST_TRIED_LINES = 12,
    /* Options with which the sample fails must reach more than an error message. */
    LEAST_FAILING_GAIN = 20,
    MOST_LINES = 6, /* each takes processes of its own in every worker */
    LEAST_GAIN = 2  /* in blocks */
};

/* An option may join a line if that loses no more than this share of what it gains. */
#define BEARABLE_LOSS 0.25
/* A line must add this share to all the blocks so far, to be worth its processes. */
#define LEAST_LINE_GAIN 0.01
/* The share of the time for trying options alone. */
#define ALONE_SHARE 0.7

struct option_trial {
    struct words row; /* a table with just this option, and any that it needs */
    const struct flag *flag;
    struct trial trial;
    size_t reach; /* blocks of a run that failed */
    bool is_used;
};

struct exploration {
    struct trials *trials;
    const struct words *command;
    const struct seeds *samples;
    size_t following; /* words after the options */
    int status;       /* of the plain command on the first sample */
    size_t reach;     /* of the latest run */
    bool has_failed;  /* the first sample, in the latest trial */
    LIST(struct option_trial) options;
};

static struct invocation with_rows(const struct exploration *exploration, const struct words *rows)
{
    AUTO_FREE char *all = variation_tag("", (UINT64_C(1) << rows->count) - 1);
    return invocation_make(rows, exploration->command, NULL, all);
}

/* Gives the blocks of all the samples that are tried, or a status of -1 if the options are no good.
 * With `is_new`, what an empty file reaches is marked first. */
static struct trial try_rows(struct exploration *exploration, const struct words *rows, bool is_new)
{
    struct trials *trials = exploration->trials;
    AUTO_INVOCATION invocation = with_rows(exploration, rows);
    AUTO_TABLE listed = {0};
    struct trial all = {0};
    for (size_t i = 0; i < LESSER(exploration->samples->count, TRIED_SAMPLES); i++) {
        struct input input = seed_input(&exploration->samples->items[i]);
        AUTO_TRIAL trial = trials_run(trials, &invocation.command, &input);
        if (trial.crashed && rows->count) {
            AUTO_FREE char *line = text_command_line(&invocation.command);
            log_fallback("crashing-option", 3,
                         "leaving out \"%s\", which crashes on a valid sample.", line);
        }
        exploration->reach = trial.blocks.count;
        if (!rows->count && !i)
            exploration->status = trial.status;
        bool fails = !i && trial.status && trial.status != exploration->status;
        exploration->has_failed = i ? exploration->has_failed : fails;
        if (is_new && !i && trial.blocks.count >= (fails ? LEAST_FAILING_GAIN : 1)) {
            AUTO_TRIAL empty =
                trials_run(trials, &invocation.command,
                           &(struct input){input.data, .extension = input.extension});
            trials_mark(trials, &empty);
        }
        if (trial.status < 0 || (fails && is_new && trial_news(&trial) < LEAST_FAILING_GAIN)) {
            all.status = -1;
            break;
        }
        LIST_EACH (hit, &trial.blocks) {
            if (!coverage_has(*hit) && !table_get(&listed, hit_feature(*hit), NULL))
                *LIST_APPEND(&all.blocks) = *hit;
            table_put(&listed, hit_feature(*hit), 0);
        }
    }
    return all;
}

static struct words make_row(const struct exploration *exploration, const struct flag *flag,
                             const char *value)
{
    struct words row = {0};
    bool joins = value && flag->is_joined;
    AUTO_FREE char *word = text_format("%s%s%s", flag->name, joins ? "=" : "", joins ? value : "");
    variation_add_option(&row, exploration->following, word, joins ? NULL : value);
    return row;
}

/* Returns whether the program accepts it. */
static bool try_option(struct exploration *exploration, const struct flag *flag, const char *value)
{
    if (!trials_go_on(exploration->trials))
        return false;
    struct option_trial option = {make_row(exploration, flag, value), .flag = flag};
    option.trial = try_rows(exploration, &option.row, true);
    option.reach = exploration->reach;
    *LIST_APPEND(&exploration->options) = option;
    return !option.trial.status;
}

static void try_values(struct exploration *exploration, const struct flag *flag)
{
    static const char *const usual[] = {"1", "100", "2", "out"};
    AUTO_WORDS values = {0};
    AUTO_WORDS row = make_row(exploration, flag, SPY_BAIT);
    AUTO_INVOCATION baited = with_rows(exploration, &row);
    AUTO_BUFFER output = {0};
    struct input input = seed_input(exploration->samples->items);
    trials_listen(exploration->trials, &baited.command, true, &input, &output);
    help_read_compared(&values, output.data, output.size);
    LIST_EACH (value, &flag->values)
        if (!words_contain(&values, *value))
            words_add(&values, *value);
    size_t accepted = 0;
    for (size_t i = 0; i < LESSER(values.count, MOST_VALUES); i++)
        accepted += try_option(exploration, flag, values.items[i]);
    /* If a number changes nothing, another is unlikely to. */
    for (size_t i = 0; !accepted && i < COUNT_OF(usual); i++)
        if (try_option(exploration, flag, usual[i]) && i &&
            !exploration->options.items[exploration->options.count - 1].trial.blocks.count)
            break;
}

/* Switches are cheap to try, so they all come before any value. */
static void try_alone(struct exploration *exploration, const struct help *help)
{
    LIST(const struct flag *) valued = {0};
    LIST_EACH (flag, &help->flags)
        if (!words_contain(exploration->command, flag->name) &&
            (flag->kind == FLAG_VALUED ||
             ((!try_option(exploration, flag, NULL) || flag->values.count || flag->is_joined) &&
              flag->kind == FLAG_UNKNOWN)))
            *LIST_APPEND(&valued) = flag;
    LIST_EACH (flag, &valued)
        if (trials_go_on(exploration->trials))
            try_values(exploration, *flag);
    free(valued.items);
}

static size_t count_absent(const struct trial *trial, const struct trial *from)
{
    AUTO_TABLE present = {0};
    LIST_EACH (hit, &from->blocks)
        table_put(&present, hit_feature(*hit), 0);
    size_t count = 0;
    LIST_EACH (hit, &trial->blocks)
        count += !coverage_has(*hit) && !table_get(&present, hit_feature(*hit), NULL);
    return count;
}

/* The index of the flag's best trial, or SIZE_MAX. One that was accepted is better than any other.
 */
static size_t best_trial(const struct exploration *exploration, const struct flag *flag)
{
    size_t best = SIZE_MAX, most = 0;
    LIST_EACH (option, &exploration->options) {
        size_t worth =
            option->trial.status ? 1 + option->reach : UINT32_MAX + trial_news(&option->trial);
        if (option->flag == flag && worth > most) {
            most = worth;
            best = (size_t)(option - exploration->options.items);
        }
    }
    return best;
}

/* Gives how many there are: the accepted options that reach most, one for each flag. */
static size_t find_partners(const struct exploration *exploration, const struct help *help,
                            size_t partners[MOST_PARTNERS + 1])
{
    const struct option_trial *options = exploration->options.items;
    size_t count = 0;
    LIST_EACH (flag, &help->flags) {
        size_t best = best_trial(exploration, flag), at = count;
        size_t gain =
            best == SIZE_MAX || options[best].trial.status ? 0 : trial_news(&options[best].trial);
        if (!gain)
            continue;
        for (; at && trial_news(&options[partners[at - 1]].trial) < gain; at--)
            partners[at] = partners[at - 1];
        partners[at] = best;
        count = LESSER(count + 1, MOST_PARTNERS);
    }
    return count;
}

/* An option that is refused alone may be accepted with another, as a format may need an encoding.
 */
static void try_with_partners(struct exploration *exploration, const struct help *help)
{
    size_t partners[MOST_PARTNERS + 1], count = find_partners(exploration, help, partners);
    for (size_t i = 0; i < count; i++) {
        LIST_EACH (flag, &help->flags) {
            size_t best = best_trial(exploration, flag);
            if (best == SIZE_MAX || !exploration->options.items[best].trial.status ||
                !trials_go_on(exploration->trials))
                continue;
            struct option_trial pair = {.flag = flag};
            words_add_all(&pair.row, &exploration->options.items[best].row);
            words_add_all(&pair.row, &exploration->options.items[partners[i]].row);
            pair.trial = try_rows(exploration, &pair.row, true);
            /* The partner may simply have overruled it. */
            if (count_absent(&pair.trial, &exploration->options.items[partners[i]].trial) <
                LEAST_GAIN)
                pair.trial.status = -1;
            *LIST_APPEND(&exploration->options) = pair;
        }
    }
}

/* The option that would add most to the line, of those not yet `offered` to it; or NULL. */
static struct option_trial *best_addition(const struct exploration *exploration,
                                          const struct trial *line, bool *offered)
{
    struct option_trial *best = NULL;
    size_t most = LEAST_GAIN - 1;
    LIST_EACH (option, &exploration->options) {
        bool *is_out = &offered[option - exploration->options.items];
        size_t gain = *is_out || option->is_used || option->trial.status
                          ? 0
                          : count_absent(&option->trial, line);
        *is_out |= gain < LEAST_GAIN;
        if (gain > most) {
            most = gain;
            best = option;
        }
    }
    if (best)
        offered[best - exploration->options.items] = true;
    return best;
}

/* Keeps the line if it is worth it. Returns whether there was anything to build one from. */
static bool build_line(struct exploration *exploration, struct words *table,
                       struct command_lines *lines)
{
    AUTO_FREE bool *offered = memory_zeroed(exploration->options.count + 1, sizeof *offered);
    AUTO_WORDS rows = {0};
    AUTO_TRIAL line = {0};
    bool is_cut_short = false; /* by the sample's failure, so mutants may get much further */
    for (struct option_trial *option; table->count + rows.count + 2 <= MOST_VARIATIONS &&
                                      (!rows.count || trials_go_on(exploration->trials)) &&
                                      (option = best_addition(exploration, &line, offered));) {
        AUTO_WORDS more = {0};
        words_add_all(&more, &rows);
        words_add_all(&more, &option->row);
        AUTO_TRIAL joined = try_rows(exploration, &more, false);
        size_t gain = count_absent(&joined, &line);
        if (joined.status || gain < LEAST_GAIN || 2 * gain < count_absent(&option->trial, &line) ||
            (double)count_absent(&line, &joined) > BEARABLE_LOSS * (double)gain)
            continue;
        struct trial before = line;
        line = joined;
        joined = before;
        option->is_used = true;
        is_cut_short = exploration->has_failed;
        words_add_all(&rows, &option->row);
        LIST_EACH (other, &exploration->options)
            offered[other - exploration->options.items] |= other->flag == option->flag;
    }
    if (!rows.count)
        return false;
    if (is_cut_short ||
        (double)trial_news(&line) >= LEAST_LINE_GAIN * (double)exploration->trials->coverage.seen) {
        *LIST_APPEND(lines) = ((UINT64_C(1) << rows.count) - 1) << table->count;
        words_add_all(table, &rows);
    }
    trials_mark(exploration->trials, &line);
    return true;
}

static bool any_reaches_more(const struct exploration *exploration)
{
    LIST_EACH (option, &exploration->options)
        if (!option->trial.status && trial_news(&option->trial) >= LEAST_GAIN)
            return true;
    return false;
}

void explore_options(struct trials *trials, const struct words *command, size_t at,
                     const struct help *help, const struct seeds *samples, struct words *table,
                     struct command_lines *lines)
{
    struct exploration exploration = {trials, command, samples, .following = command->count - at};
    double end = trials->deadline, seconds = end - clock_now();
    trials_allow(trials, seconds * ALONE_SHARE);
    AUTO_TRIAL plain = try_rows(&exploration, &(struct words){0}, true);
    trials_mark(trials, &plain);
    if (!plain.status)
        try_alone(&exploration, help);
    if (!plain.status && exploration.following && !any_reaches_more(&exploration)) {
        exploration.following = 0;
        try_alone(&exploration, help);
    }
    if (!trials_go_on(trials) && !trials->has_failed && !*trials->stop)
        log_fallback("untried-options", 1,
                     "there was no time to try every option. A new campaign with a longer --time "
                     "tries more.");
    try_with_partners(&exploration, help);
    trials->deadline = GREATER(end, clock_now() + seconds * (1 - ALONE_SHARE));
    for (size_t tried = 0; tried < MOST_TRIED_LINES && lines->count < MOST_LINES; tried++)
        if (!build_line(&exploration, table, lines))
            break;
    LIST_EACH (option, &exploration.options) {
        words_free(&option->row);
        trial_free(&option->trial);
    }
    free(exploration.options.items);
}
