/* Functions of Valgrind's core that its headers for tools leave out. */
#pragma once

#include "tracer/tool.h"

/* Moves a descriptor to where the program can neither see nor close it. It closes on exec. */
Int VG_(safe_fd)(Int fd);
Int VG_(fcntl)(Int fd, Int command, Addr argument);
