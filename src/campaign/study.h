/* Analyses members of the corpus, within a share of the time. */
#pragma once

#include "campaign/explorer.h"

enum verdict study_if_due(struct explorer *explorer, struct error *error);
