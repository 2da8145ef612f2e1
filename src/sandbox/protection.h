/* Which layers of confinement this machine allows. */
#pragma once

#include "base/error.h"

/* As LAUNCHER_HAS_* bits, found by trying. It fails if no program could be run at all. */
bool protection_find(unsigned *granted, struct error *error);
/* Tells the user what is missing. */
void protection_warn(void);
