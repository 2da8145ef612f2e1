/* The numbers that shape a campaign, each with its reason. Times are in seconds. */
#pragma once

#include "strategy/tunables.h"

/* A commit waits for the disk, so it is rare; a kill loses this much. */
#define COMMIT_INTERVAL 1.0

/* Limits for one run. A seed's first run gets far more than any seed worth fuzzing needs. */
#define SEED_TIME_LIMIT 10.0
#define SEED_MEMORY_LIMIT (4096 * MEGABYTE)
/* Mutants get a multiple of what their seed used, which leaves room for larger dimensions. */
#define LIMIT_FACTOR 10
#define LEAST_TIME_LIMIT 0.1
#define LEAST_MEMORY_LIMIT (512 * MEGABYTE)
/* With no seed to measure. */
#define BLIND_TIME_LIMIT 1.0
#define BLIND_MEMORY_LIMIT (2048 * MEGABYTE)
/* Without --runs a mutant first gets LIMIT_FACTOR times its seed's cost on the fast executor, but
 * no less than the jitter of a timer and a few page faults. */
#define LEAST_SHORT_LIMIT 0.0005
/* While the runs that it stops take more than this share of the time, it shrinks by up to this
 * much, over about this long. */
#define CUT_SHARE 0.1
#define MOST_IMPATIENCE 0.7
#define IMPATIENCE_TIME 0.3
/* The share of time for runs stopped by that: at places never tried in full, and at the rest. */
#define NEW_SUSPECT_SHARE 0.05
#define OLD_SUSPECT_SHARE 0.03
#define FREE_SUSPECT_PLACES 4 /* tried in any campaign, however short or busy the machine */
#define HANG_SHARE 0.05       /* for confirming those that outlast the full limit too */
/* How much of the time still to come those shares may draw on. */
#define SUSPECT_ADVANCE 30.0
#define SUSPECT_BYTES (32 * MEGABYTE) /* of inputs that wait, in one worker */

/* The start-up check: each of its two experiments stops at this many inputs, or this much time. */
#define PROBE_COUNT 64
#define PROBE_TIME 0.2
/* A checksum is suspected if this share of at least this many single flips is rejected. */
#define CHECKSUM_REJECTED 0.95
#define CHECKSUM_LEAST_PROBES 16
/* When this many seeds fail one after another, the fault is the command's. */
#define STARTUP_SEED_TRIES 32
/* Later comparisons with spawn take this share of the time. An executor is dropped once this many
 * of them, and this share, have failed. */
#define AUDIT_SHARE 0.005
#define AUDIT_STRIKES 3
#define AUDIT_TOLERANCE 0.02

/* One analysis, in a campaign and on its own. Most programs need under a second. */
#define FUZZ_ANALYSIS_TIME 5.0
#define ANALYZE_TIME 60.0
#define ANALYSIS_MEMORY (2048 * MEGABYTE)
/* After this many failures and no success, other seeds are not tried. */
#define ANALYSIS_TRIES 3

/* A batch spreads the cost of a hand-over, yet must stay in cache and let a worker stop soon. */
#define BATCH_INPUTS 128
#define BATCH_BYTES (2 * MEGABYTE)
#define BATCH_TIME 0.02

/* The longest turn at minimizing one crash. */
#define MINIMIZE_TIME 10.0
/* The shares of time beyond which first turns wait, and later ones. */
#define MINIMIZE_SHARE 0.3
#define POLISH_SHARE 0.08
/* A turn ends in a confirmation, and must be worth that. Each is this much longer than the last. */
#define LEAST_TURN_TIME 0.03
#define LEAST_TURN_RUNS 100
#define TURN_GROWTH 3
/* After --time, for finds that are being confirmed or minimized. */
#define CLOSING_TIME 1.0
/* A crash that is confirmed as another this many times running is taken to be that one. */
#define ALIAS_AGREEMENTS 3
/* Crashes at one place count as strays of a smashed stack up to this many, and one more for every
 * so many hits of that. A commoner one has a cause of its own. */
#define FREE_STRAYS 16
#define HITS_PER_STRAY 4
/* Replay tries a bug that did not always reproduce this many times more before calling it fixed. */
#define REPLAY_ROUNDS 10

#define CORPUS_BYTES (1024 * MEGABYTE)
/* A new entry is trimmed back toward its parent's size, or a quarter of that if it is large. Each
 * try springs a trap for each witness. */
#define TRIM_LARGE ((size_t)16 * 1024)
#define TRIM_SLACK 64
#define TRIM_TRIES 12
#define TRIM_BLOCKS 16
/* The share of time for running seeds and others' finds while there are some left. */
#define IMPORT_SHARE 0.5
#define SYNC_INTERVAL 2.0
/* Analyses get a share of all time, and more of the time since the last find. They wait for this
 * many runs, or at the start for a second. With --runs they may take most of the time. */
#define TAINT_SHARE 0.1
#define TAINT_SHARE_WHEN_STUCK 0.4
#define TAINT_RUNS 2000
#define TAINT_SHARE_OF_RUNS 0.7

/* Coverage is noted each time that the campaign is this much older, which bounds the timeline. */
#define TIMELINE_GROWTH 1.05
