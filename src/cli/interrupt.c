#include "cli/interrupt.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

static atomic_bool stop; /* a signal handler can reach nothing else */

static void on_signal(int signal)
{
    if (signal != SIGPIPE && signal != SIGXFSZ)
        stop = true;
}

atomic_bool *interrupt_catch(void)
{
    /* The last two only make a write fail, with a message. They are not set to be ignored, since
     * the program under test would inherit that. */
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction old, action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
        bool under_nohup =
            signals[i] == SIGHUP && !sigaction(SIGHUP, NULL, &old) && old.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(signals[i], &action, NULL);
    }
    return &stop;
}
