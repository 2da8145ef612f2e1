/* Diagnoses a fault that the processor raised. */
#pragma once

#include "triage/diagnosis.h"

bool fault_is_real(const struct stop *stop);
void fault_diagnose(struct diagnosis *diagnosis, struct table *images, const struct stop *stop,
                    bool whole);
/* Blames the function of frame `index` for overwriting its own frame. */
void fault_blame_smash(struct diagnosis *diagnosis, size_t index);
/* The roles of the runtime's frames above the program's first. */
unsigned fault_leading_roles(const struct stack *stack);
