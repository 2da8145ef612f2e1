/* Which kinds of confinement this kernel grants this user. */
#pragma once

/* Says what is missing and what follows from that, if anything is. */
void protection_warn(void);
