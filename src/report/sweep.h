/* Bugs and crashes against ratio. */
#pragma once

#include "store/record.h"

struct sweep_point {
    double ratio;
    uint64_t flips, runs, crashes, bugs;
};

/* Empty for a campaign that is not a sweep. */
struct sweep {
    LIST(struct sweep_point) points; /* ascending */
    struct sweep_point analysed;     /* its ratio is 0 if there is none */
    struct sweep_point best;         /* of `points`, the first with the most bugs */
};

void sweep_collect(struct sweep *sweep, const struct record *record);
/* The analysed ratio's bugs over the best ratio's. Negative if there is nothing to compare. */
double sweep_share(const struct sweep *sweep);
void sweep_table(const struct sweep *sweep, struct buffer *out);
/* As SVG. */
void sweep_plot(const struct sweep *sweep, struct buffer *out);
