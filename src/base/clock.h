/* Monotonic time, in seconds. */
#pragma once

#include <time.h>

double clock_now(void);
/* The reading of any POSIX clock, or a negative number if it has gone. */
double clock_read(clockid_t clock);
/* A signal may cut the sleep short. */
void clock_sleep(double seconds);
struct timespec clock_timespec(double seconds);
