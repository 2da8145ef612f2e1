/* Analyses entries of the corpus, within a share of the time. */
#pragma once

#include "campaign/guided_worker.h"

enum verdict study_if_due(struct explorer *explorer, struct error *error);
