/* Lets the user stop a job in good order. */
#pragma once

#include <stdatomic.h>

/* From now on SIGINT, SIGTERM and SIGHUP set the flag that this returns. */
atomic_bool *interrupt_catch(void);
