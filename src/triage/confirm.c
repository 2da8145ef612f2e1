/* Decides, in fresh processes, what an input really does. */
#include <stdlib.h>

#include "base/clock.h"
#include "triage/describe.h"
#include "triage/examine.h"
#include "triage/identity.h"

struct inquiry {
    struct triage *triage;
    const struct input *input;
    struct error *error;
    struct diagnosis *diagnosis; /* of the latest run */
    struct buffer output;
    LIST(struct finding) findings; /* one for each identity; `crashes` counts plain runs */
    unsigned tries, timeouts;
    double slowest_crash; /* or 0 */
    double started;
};

static void inquiry_free(struct inquiry *inquiry)
{
    LIST_EACH (finding, &inquiry->findings)
        finding_free(finding);
    free(inquiry->findings.items);
    free(inquiry->diagnosis);
    buffer_free(&inquiry->output);
}

static struct finding *find(struct inquiry *inquiry, const struct identity *identity)
{
    LIST_EACH (finding, &inquiry->findings) {
        if (identity && identity_equal(&finding->identity, identity))
            return finding;
    }
    return NULL;
}

static struct finding *commonest(struct inquiry *inquiry)
{
    struct finding *best = NULL;
    LIST_EACH (finding, &inquiry->findings) {
        if (!best || finding->crashes > best->crashes)
            best = finding;
    }
    return best;
}

/* Makes one run and tallies it. A run that a limit ends counts only if it is `sampled`. */
static enum verdict try_once(struct inquiry *inquiry, bool plain, bool sampled)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    struct run_options options = examine_options(inquiry->triage, plain);
    options.sample = sampled;
    options.keep_stdout = !sampled; /* a loop may print without end */
    /* An input that crashes in one layout of memory often hangs in another. */
    if (inquiry->slowest_crash > 0)
        options.seconds =
            LESSER(options.seconds, GREATER(inquiry->triage->options->seconds,
                                            inquiry->slowest_crash * CRASH_TIME_FACTOR));
    double start = clock_now();
    enum verdict verdict = examine(inquiry->triage, inquiry->input, &options, diagnosis,
                                   &inquiry->output, inquiry->error);
    inquiry->tries += plain;
    if (verdict != VERDICT_FOUND)
        return verdict;
    if (diagnosis->by_limit && !sampled) {
        inquiry->timeouts++;
        return VERDICT_FINE;
    }
    if (diagnosis->identity.class == FINDING_CRASH)
        inquiry->slowest_crash = GREATER(inquiry->slowest_crash, clock_now() - start);
    struct finding *finding = find(inquiry, &diagnosis->identity);
    unsigned crashes = finding ? finding->crashes : 0;
    /* The first plain run is the one to describe: it is what the user will see. */
    if (crashes == 0) {
        finding = finding ? finding : LIST_APPEND(&inquiry->findings);
        finding_free(finding);
        describe_finding(finding, &inquiry->triage->sources, diagnosis, &inquiry->output);
    }
    finding->crashes = crashes + plain;
    return VERDICT_FOUND;
}

static bool has_enough(struct inquiry *inquiry)
{
    const struct finding *best = commonest(inquiry);
    bool unanimous = best && best->crashes == inquiry->tries;
    bool dear = clock_now() - inquiry->started >
                CONFIRM_MOST_TIMEOUTS * examine_options(inquiry->triage, true).seconds;
    return inquiry->timeouts >= CONFIRM_MOST_TIMEOUTS ||
           inquiry->tries >= (unanimous || dear ? CONFIRM_RUNS : CONFIRM_MOST_RUNS);
}

/* The bug that was seen, or else the steady run's, unless plain runs mostly show another. */
static struct finding *choose(struct inquiry *inquiry, const struct identity *seen)
{
    struct finding *best = commonest(inquiry), *expected = find(inquiry, seen);
    if (!best)
        return NULL;
    expected = expected ? expected : inquiry->findings.items;
    return expected->crashes == 0 && 2 * best->crashes > inquiry->tries ? best : expected;
}

static enum executor seen_by(const struct triage *triage, const struct identity *seen)
{
    return identity_equal(&triage->latest.identity, seen) ? triage->latest_executor
                                                          : triage->options->executor;
}

/* A fresh process crashed once, during fuzzing, and that run is all there is to describe. */
static struct finding *recall(struct inquiry *inquiry, const struct identity *seen)
{
    struct triage *triage = inquiry->triage;
    struct diagnosis *diagnosis = inquiry->diagnosis;
    *diagnosis = triage->latest;
    if (!identity_equal(&diagnosis->identity, seen))
        *diagnosis = (struct diagnosis){.identity = *seen, .kind = KIND_UNKNOWN};
    struct finding *finding = LIST_APPEND(&inquiry->findings);
    describe_finding(finding, &triage->sources, diagnosis, &(struct buffer){0});
    return finding;
}

static enum verdict hand_over(struct finding *chosen, unsigned tries, struct finding *finding)
{
    if (!chosen)
        return VERDICT_FINE;
    *finding = *chosen;
    finding->tries = tries;
    *chosen = (struct finding){0};
    return VERDICT_FOUND;
}

enum verdict triage_confirm(struct triage *triage, const struct input *input,
                            const struct identity *seen, struct finding *finding,
                            struct error *error)
{
    CLEANUP(inquiry_free)
    struct inquiry inquiry = {.triage = triage,
                              .input = input,
                              .error = error,
                              .started = clock_now(),
                              .diagnosis = memory_zeroed(1, sizeof(struct diagnosis))};
    bool crashed = seen && seen->class == FINDING_CRASH;
    enum verdict verdict;
    if (!crashed) {
        verdict = try_once(&inquiry, true, true);
        if (verdict_halts(verdict) || (verdict == VERDICT_FINE && seen))
            return verdict;
        if (verdict == VERDICT_FOUND && inquiry.diagnosis->by_limit)
            return hand_over(commonest(&inquiry), inquiry.tries, finding);
    }

    verdict = try_once(&inquiry, false, false);
    struct identity steady = inquiry.diagnosis->identity;
    const struct identity *expected = !crashed && verdict == VERDICT_FOUND ? &steady : seen;
    while (!verdict_halts(verdict) && !has_enough(&inquiry))
        verdict = try_once(&inquiry, true, false);
    for (unsigned run = 1; run < CONFIRM_RUNS && !verdict_halts(verdict) &&
                           !inquiry.findings.count && !inquiry.timeouts;
         run++)
        verdict = try_once(&inquiry, false, false);
    if (verdict_halts(verdict))
        return verdict;

    struct finding *chosen = choose(&inquiry, expected);
    if (!chosen && crashed && seen_by(triage, seen) != EXECUTOR_SNAPSHOT)
        chosen = recall(&inquiry, seen);
    return hand_over(chosen, inquiry.tries, finding);
}
