/* The numbers that shape a run, each with its reason. Times are in seconds. */
#pragma once

#include "base/tunables.h"

/* How often a run's time and memory are checked. A program can touch about 10 MB in this time. */
#define TICK 0.004
/* What a run may write to one file, unless the campaign finds that the seed needs more. */
#define DEFAULT_FILE_LIMIT (256 * MEGABYTE)
/* Above what pipelines and thread pools need on the largest machines. */
#define MOST_PROCESSES 128
#define MOST_THREADS 2048
/* After the first process ends, those it started have this long to finish or crash. */
#define STRAGGLER_TIME 0.02
/* Deep enough to show the cycle in runaway recursion with large frames. */
#define STACK_COPY_LIMIT ((size_t)512 * 1024)
/* Faults that the program's own handlers took: only the latest can have ended it. */
#define CAUGHT_LIMIT 4
/* Looks at a hang: enough that some fall outside each callee of its loop. */
#define SAMPLE_LIMIT 32
/* A windowed program is done when nothing has moved for this many ticks. One that has yet to read
 * its input gets longer, in case a timer is to start it. */
#define IDLE_LOOKS 2
#define IDLE_LOOKS_UNREAD 250
/* For a tool that runs such a program to write out what it holds, once told to end. */
#define WRAPPER_CLOSING_TIME 2.0

/* Start-up happens once for a fork server, so it may take much longer than a run. */
#define TEMPLATE_START_TIME 10.0
/* Threads used while starting often end just after the program opens its input. */
#define TEMPLATE_SETTLE_TIME 0.2
/* Each file extension needs its own processes; this many sets stay alive for each executor. */
#define ENGINES_PER_EXECUTOR 16
/* What stopping a snapshot's process to look at its clock costs. */
#define SNAPSHOT_LOOK_COST 20e-6
#define SNAPSHOT_SHORTEST_TICK 125e-6
/* A batch's inputs should stay in the processor's cache. */
#define SNAPSHOT_BATCH_BYTES ((size_t)256 * 1024)
/* A new process now and then bounds whatever leaks from run to run unnoticed. */
#define SNAPSHOT_LIFETIME 10.0
/* Runs that a snapshot cannot do are repeated by the fork server. It is given up once there have
 * been this many and they outnumber the rest three to one. */
#define SNAPSHOT_PATIENCE 8

/* A trap that only crashes and hangs spring is given up after this many of them. */
#define TRAP_MISSES 16
/* What springing a trap adds to the program's own processor time, with room to spare. */
#define TRAP_COST 20e-6

/* Each survey can find the files that the last one's files led to. */
#define SURVEY_ROUNDS 24
