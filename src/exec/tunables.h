/* The numbers that shape a run, each with its reason. Times are in seconds. */
#pragma once

#include "base/limits.h"

/* Above what pipelines and thread pools need on the largest machines. */
#define MOST_PROCESSES 128
#define MOST_THREADS 2048
/* After the first process ends, those it started have this long to finish or crash. */
#define STRAGGLER_TIME 0.02
/* Faults that the program's own handlers took: only the latest can have ended it. */
#define CAUGHT_LIMIT 4
/* Looks at a hang: enough that some fall outside each callee of its loop. */
#define SAMPLE_LIMIT 32
/* For a tool that runs such a program to write out what it holds, once told to end. */
#define WRAPPER_CLOSING_TIME 2.0

/* Start-up happens once for a fork server, so it may take much longer than a run. */
#define FORK_SERVER_START_TIME 10.0
/* Threads used while starting often end just after the program opens its input. */
#define FORK_SERVER_SETTLE_TIME 0.2
/* Each file extension needs its own processes; this many sets stay alive for each executor. */
#define ENGINES_PER_EXECUTOR 16
