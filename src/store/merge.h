/* Joins campaigns of one program. The result depends neither on their order nor on repeats. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Adds the campaigns to `folder`, which may be new. One is in memory at a time. */
bool merge_campaigns(const char *folder, const struct words *campaigns, struct error *error);
