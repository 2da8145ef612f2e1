/* The machine code of the probes. The code must lie just above a struct counter_area. */
#pragma once

#include "rewrite/copy.h"

/* The routines that probes call. They go at the start of the code. */
void x86_add_probe_stubs(struct buffer *code);
void x86_add_counter(struct buffer *code, uint32_t index, bool keeps_flags);
/* Sets the counter to 1, or the next one if the condition holds. */
void x86_add_choice(struct buffer *code, uint32_t index, unsigned condition);
/* The line's own instruction must follow at once. */
void x86_add_comparison(struct copy *copy, uint32_t index, const struct line *line);
/* The call must follow at once. */
void x86_add_string_comparison(struct buffer *code, uint32_t index, uint32_t ending);
