/* The numbers that shape a campaign, each with its reason. Times are in seconds. */
#pragma once

#define MEGABYTE ((size_t)1 << 20)

/* A bit's position in a seed must fit 32 bits. Seeds are held in memory. */
#define MAX_SEED_SIZE (256 * MEGABYTE)
#define MAX_SEED_COUNT 100000
#define MAX_SEED_TOTAL (4096 * MEGABYTE)

/* Triage. Five frames tell bugs apart without splitting one by every path that leads to it. */
#define HASHED_FRAMES 5
/* An abort passes through up to this many frames of a C library that could not be told apart. */
#define ABORT_FRAMES 7
/* A suspected hang is known by this many functions until it is confirmed. */
#define SUSPECT_FRAMES 2
/* Half of these see a recursion of 64 calls go round twice. */
#define UNWOUND_FRAMES 256
#define REPORTED_FRAMES 24
#define REPORTED_LINES 10
/* More would make a signature depend on which calls the compiler turns into jumps. */
#define SIGNATURE_FUNCTIONS 3
/* Holds a sanitizer's whole report. */
#define REPORT_OUTPUT_SIZE 65536
/* Linux maps nothing below this, so an access there is a null pointer plus a field's offset. */
#define NULL_PAGE_SIZE 65536
/* A fault this close to the stack pointer is the stack failing to grow. */
#define STACK_REACH 65536
/* Stacks whose meaning took a rerun to learn. The memo starts afresh when it holds this many. */
#define REMEMBERED_STACKS 32768
/* Twenty runs see a crash that comes one time in five, 99 times in 100. */
#define CONFIRM_RUNS 5
#define CONFIRM_MOST_RUNS 20
/* Each costs the whole long limit. Runs beyond CONFIRM_RUNS also stop after that much time. */
#define CONFIRM_MOST_TIMEOUTS 2
/* Once a crash has been timed, runs that should show it again get this many times as long. */
#define CRASH_TIME_FACTOR 4
/* A run that is merely slow should end within the long limit. */
#define LONG_LIMIT_FACTOR 10
#define LONG_LIMIT_LEAST 1.0
/* Householder's chance of wrongly concluding that more bits are needed. */
#define MINIMIZE_DOUBT 0.001
/* Lists of bits take 8 bytes for each. Beyond this many, whole blocks are restored first. */
#define MINIMIZE_MOST_BITS ((size_t)4 << 20)
/* This many changed bytes of a seed tell more than a file that has been shrunk; more do not. */
#define NEAR_SEED_BYTES 16
/* Plain runs that must all crash when a result from the fast executor has proved fragile. */
#define MINIMIZE_PLAIN_RUNS 3

/* Strategies. zzuf's default ratio, and the top of the widest span that the paper gives it. A small
 * seed still gets up to RANGE_TOP_FLIPS. */
#define DEFAULT_RATIO 0.004
#define RANGE_TOP_RATIO 0.02
#define RANGE_TOP_FLIPS 32
/* A large seed whose bytes are mostly unread calls for flipping most of them. Making a mutant with
 * more flips than this would take longer than running it. */
#define MOST_ANALYSED_FLIPS 1048576.0
/* With more seeds than this, each gets a block of mutants in turn, so that fuzzing goes on between
 * analyses. */
#define FEW_SEEDS 16
#define MUTANTS_PER_ANALYSED_SEED 256

/* The campaign folder. A commit waits for the disk, so it is rare; a kill loses this much. */
#define COMMIT_INTERVAL 1.0
#define DATABASE_PATIENCE 60 /* for a reader or a commit on a slow network disk */
#define LOCK_PATIENCE 1.0    /* for the processes of a killed campaign to go */
#define MAX_LISTED_CHANGES 32
#define MAX_SHARDS 1000000
#define MAX_RUNS (1ULL << 48) /* out of reach, yet sums of such counts do not overflow */
#define MAX_SWEEP_STEPS 10000
#define MAX_WORKERS 1024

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

/* The auto strategy. Finding the blocks in this much code takes about a second, so more is covered
 * only where the analysis sees it handle the input. */
#define COVERED_CODE (16 * MEGABYTE)
#define CORPUS_BYTES (1024 * MEGABYTE)
/* Enough that a new member is soon drawn, even from thousands. */
#define CORPUS_CONTESTANTS 16
/* One member and one stage at a time: long enough to spread the cost of choosing and of a batch. */
#define FORAY_TIME 0.003
/* Room for one mutant to overflow a 16-bit count. */
#define MOST_GROWTH ((size_t)80 * 1024)
/* A mutant has 1, 2, 4 and so on edits: a few, or at most one for every so many bytes. */
#define EDIT_DEPTHS 8
#define FEW_EDITS 4
#define BYTES_PER_EDIT 4
/* Up to this many, more edits make more crashes for the same new code, so they get more time. */
#define MANY_EDITS 32
/* The top of the ladder of flips, as a multiple of the analysed number. */
#define LADDER_TOP 16
/* A new bug counts as this many inputs that reach new code. */
#define BUG_REWARD 20
/* The scheduler credits each stage with this many average finds, forgets over at least this long,
 * and gives a stage that finds nothing this much of an average one's time. */
#define SCHEDULE_PRIOR 4
#define SCHEDULE_MEMORY 5.0
#define SCHEDULE_FLOOR 0.15
/* A new member is trimmed back toward its parent's size, or a quarter of that if it is large. Each
 * try springs a trap for each witness. */
#define TRIM_LARGE ((size_t)16 * 1024)
#define TRIM_SLACK 64
#define TRIM_TRIES 12
#define TRIM_WITNESSES 16
/* The share of time for running seeds and others' finds while there are some left. */
#define INTAKE_SHARE 0.5
#define SYNC_INTERVAL 2.0
/* Analyses get a share of all time, and more of the time since the last find. They wait for this
 * many runs, or at the start for a second. With --runs they may take most of the time. */
#define STUDY_SHARE 0.1
#define STUDY_SHARE_WHEN_STUCK 0.4
#define STUDY_RUNS 2000
#define STUDY_SHARE_OF_RUNS 0.7

/* report.html holds the maps of the first FEW_SEEDS analysed seeds, up to this size with their
 * bytes. It is rewritten this often, unless that would take more than a hundredth of the time. */
#define PAGE_MAP_BYTES (16 * MEGABYTE)
#define PAGE_INTERVAL 30.0
/* Coverage is noted each time that the campaign is this much older, which bounds the timeline. */
#define TIMELINE_GROWTH 1.05
/* The display calls a campaign stuck after this long, and half its time, without a find. */
#define ADVICE_AFTER 60.0
#define SLOW_RATE 20
