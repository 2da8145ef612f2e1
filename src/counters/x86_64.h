/* The machine code of the probes. The code must lie just above a struct counter_area. */
#pragma once

#include "rewrite/copy.h"

/* The routine that comparisons' probes call. It goes at the start of the code. */
void x86_add_comparison_stub(struct buffer *code);
void x86_add_counter(struct buffer *code, uint32_t index, bool keeps_flags);
/* The line's own instruction must follow at once. */
void x86_add_comparison(struct copy *copy, uint32_t index, const struct line *line);
