/* What replaying a saved input showed. */
#pragma once

#include <stdio.h>

#include "report/known.h"
#include "store/entry.h"

/* Prints one line. `now` has no kind if the input did no harm. Returns whether the input shows a
 * bug that is not known. */
bool retrial_print(const struct entry *entry, const struct finding *now, const struct known *known,
                   FILE *out);
