/* Between the fuzzer and the launcher, a process that confines itself once and then starts the
 * program whenever it is asked to:
 *
 *     launcher SCRATCH FILE_LIMIT SOCKETS INPUT_PATH WRITABLE... -- EXECUTABLE ARGV0 ARGUMENTS...
 *
 * It sends one byte of LAUNCHER_HAS_* bits, then reads one byte of LAUNCH_* bits for each run. The
 * first variable of its environment is the one that binds every symbol at once. Unless INPUT_PATH
 * is empty, it is to lead to the file of the same name in the run's folder. */
#pragma once

/* Made by the launcher inside SCRATCH. */
#define LAUNCHER_RUN_FOLDER "run"
#define LAUNCHER_SPARE_FOLDER "spare"
/* As SOCKETS, lets the program reach an X server. */
#define LAUNCHER_LOCAL_SOCKETS "local"

enum {
    LAUNCHER_CONTROL_FD = 4,
    /* A run's folder holds this many files of the greatest size, besides the input. */
    LAUNCHER_FULL_FILES = 4,
    LAUNCHER_MOST_FILES = 10000
};

enum {
    LAUNCHER_HAS_NAMESPACES = 1,
    LAUNCHER_HAS_LANDLOCK = 2,
    LAUNCHER_HAS_SECCOMP = 4,
    LAUNCHER_HAS_INPUT_PATH = 8,
    LAUNCHER_HAS_FIXED_ADDRESSES = 16,
    LAUNCHER_HAS_GUARDED_CHANGES = 32, /* see confine_changes */
    LAUNCHER_HAS_FIRST_LANDLOCK = 64   /* which allows no rename between folders */
};

enum {
    LAUNCH_RANDOM_ADDRESSES = 1,
    LAUNCH_LAZY_BINDING = 2,
    LAUNCH_KEEP_STDOUT = 4
};

/* The filter hands some calls to the tracer, with one of these marks. */
enum {
    LAUNCHER_SIGNAL_TO_ID = 0x5f01, /* the arguments are an id and the signal */
    LAUNCHER_SIGNAL_TO_THREAD,      /* a process, one of its threads and the signal */
    LAUNCHER_EXEC,
    LAUNCHER_UNTRACED_CLONE, /* these three are how LeakSanitizer stops the program's threads */
    LAUNCHER_PTRACE,
    LAUNCHER_WAIT_FOR_THREAD,
    LAUNCHER_REGAIN_ROOT, /* it sets a user or group id to 0 */
    /* It changes the file that its first arguments name. */
    LAUNCHER_CHANGE_PATH,
    LAUNCHER_CHANGE_FD,
    LAUNCHER_CHANGE_AT
};
