#include "search/findings/crashes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "search/findings/fewest_options.h"
#include "search/strategies/strategy.h"

/* A crash that is confirmed as another this many times running is taken to be that one. */
#define ALIAS_AGREEMENTS 3

/* What one worker knows of an identity that its runs have shown. */
struct sighting {
    struct crash_record *record; /* what it counts as, once that is settled */
    uint64_t times;              /* that it was met */
    uint64_t hits;               /* that were counted to it with no need to confirm */
    uint64_t misses;             /* times that it was met and not confirmed */
    uint64_t strays;             /* times that it was put down to a smashed stack */
    bool always_strays;          /* so it need not be confirmed again to be put down to that */
    bool was_refused;            /* it has been put down to our own limits */
    struct crash_record *candidate;
    unsigned agreements; /* confirmations running that gave the candidate */
};

static struct sighting *find_sighting(struct crashes *crashes, const struct identity *seen)
{
    struct sighting *sighting = table_find(&crashes->sightings, table_key(seen->id));
    if (!sighting) {
        sighting = memory_zeroed(1, sizeof *sighting);
        table_keep(&crashes->sightings, table_key(seen->id), sighting);
    }
    if (!sighting->record)
        sighting->record = crash_table_find(&crashes->results->crashes, seen->id);
    return sighting;
}

bool crashes_know(struct crashes *crashes, const struct identity *seen)
{
    return find_sighting(crashes, seen)->record;
}

uint64_t crashes_count(struct crashes *crashes, const struct identity *seen)
{
    return find_sighting(crashes, seen)->times;
}

static void count_hit(struct crashes *crashes, const struct testcase *testcase,
                      struct crash_record *record)
{
    if (testcase->counts)
        *LIST_APPEND(&crashes->work.hits) = record;
}

/* Counts a hit of a confirmed finding, which another worker may have saved meanwhile. */
static struct crash_record *save(struct crashes *crashes, struct entry *entry,
                                 const struct testcase *testcase, struct error *error)
{
    const struct seed *seed = testcase->seed;
    snprintf(entry->seed, sizeof entry->seed, "%s", seed ? seed->record.digest : "");
    entry->source = text_copy(testcase->source);
    AUTO_BUFFER input = {0};
    buffer_assign(&input, testcase->input.data, testcase->input.size);
    bool is_new;
    struct crash_record *record =
        results_add(crashes->results, entry, &input, seed ? &seed->bytes : NULL, &crashes->work,
                    &is_new, error);
    if (record && is_new)
        crashes->new_bugs += record->identity.class == FINDING_CRASH;
    else if (record)
        count_hit(crashes, testcase, record);
    return record;
}

/* A hang is stopped at many places within its loop, and each is worth confirming only once. */
static void learn_alias(struct crashes *crashes, struct sighting *sighting,
                        const struct identity *seen, struct crash_record *record)
{
    sighting->agreements = sighting->candidate == record ? sighting->agreements + 1 : 1;
    sighting->candidate = record;
    if (seen->class != record->identity.class || !strcmp(seen->id, record->identity.id) ||
        (seen->class == FINDING_CRASH && sighting->agreements < ALIAS_AGREEMENTS))
        return;
    log_decision("runs that show %s now count as %s, which they give in a fresh process.", seen->id,
                 record->identity.id);
    crash_table_alias(&crashes->results->crashes, seen->id, record);
}

/* An overflow that changes only part of a return address or a frame pointer can crash anywhere,
 * with its callers lost. Such crashes count as the smashed stack's while they are rare beside it.
 * That depends on the order of finds, so it is only for a strategy whose runs do too. */
static struct crash_record *count_as_stray(struct crashes *crashes, struct sighting *sighting,
                                           const struct testcase *testcase)
{
    struct crash_record *smash =
        sighting && crashes->guided
            ? crash_table_find_smash(&crashes->results->crashes, sighting->strays)
            : NULL;
    if (smash) {
        log_decision("a crash with its callers lost counts as the smashed stack %s.",
                     smash->identity.id);
        sighting->strays++;
        count_hit(crashes, testcase, smash);
    }
    return smash;
}

static void note_unconfirmed(struct sighting *sighting, const struct identity *seen,
                             bool was_refused)
{
    sighting->misses++;
    sighting->was_refused |= was_refused;
    if (seen->class == FINDING_CRASH && !sighting->was_refused)
        log_fallback("unconfirmed-crash", 0,
                     "a crash under the fast executor did not come again in a fresh process.");
}

bool crashes_add(struct crashes *crashes, struct runner *runner, const struct testcase *testcase,
                 const struct identity *seen, const char *cause, struct crash_record **found,
                 struct error *error)
{
    struct sighting *sighting = seen ? find_sighting(crashes, seen) : NULL;
    *found = sighting ? sighting->record : NULL;
    if (sighting)
        sighting->times++;
    if (*found) {
        if (seen->class == FINDING_CRASH)
            crashes->rarity += strategy_rarity(++sighting->hits + 1);
        count_hit(crashes, testcase, *found);
        return true;
    }
    if (sighting && sighting->always_strays &&
        (*found = count_as_stray(crashes, sighting, testcase)))
        return true;
    /* Against the clock, what keeps failing to be confirmed is tried ever more rarely. */
    bool worth_trying = !sighting || crashes->exact || seen->class == FINDING_HANG ||
                        !(sighting->misses & (sighting->misses - 1));
    CLEANUP(entry_free) struct entry entry = {0};
    const struct finding *finding = &entry.finding;
    if (worth_trying &&
        !triage_confirm(runner->triage, &testcase->input, seen, &entry.finding, error))
        return false;
    const struct profile *profile = runner->profile;
    entry.checker = profile->program->checker;
    if (!finding->kind || (entry.checker && finding->identity.class != FINDING_CRASH)) {
        if (sighting)
            note_unconfirmed(sighting, seen, finding->refused);
        return true;
    }
    if (finding->is_adrift && finding->identity.class == FINDING_CRASH &&
        (*found = count_as_stray(crashes, sighting, testcase))) {
        /* The same id with a sure cause would be a second smashed stack. */
        sighting->always_strays = strcmp(finding->kind, "smashed-stack") != 0;
        return true;
    }
    bool is_absurd;
    if (!fewest_options(runner, testcase, seen ? seen : &finding->identity, entry.extension,
                        &is_absurd, error))
        return false;
    if (is_absurd) {
        log_fallback(
            "absurd-option", 0,
            "an error that a valid seed shows under a guessed value of an option is not reported.");
        if (sighting)
            note_unconfirmed(sighting, seen, true);
        return true;
    }
    entry.checked_with = profile->build ? text_printable(profile->build) : NULL;
    snprintf(entry.cause, sizeof entry.cause, "%s", cause);
    entry.follows_read = profile->program->ignores_reads;
    *found = save(crashes, &entry, testcase, error);
    if (*found && sighting)
        learn_alias(crashes, sighting, seen, *found);
    return *found;
}

void crashes_settle(struct crashes *crashes)
{
    stats_settle(&crashes->results->stats, &crashes->work);
}

void crashes_free(struct crashes *crashes)
{
    table_release(&crashes->sightings, free);
    free(crashes->work.hits.items);
}
