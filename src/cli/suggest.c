#include "cli/suggest.h"

#include <string.h>

#include "base/text.h"

enum {
    LONGEST = 32
};

/* Edits that turn one into the other, a swap of neighbours being one edit. */
static size_t edit_distance(const char *a, size_t m, const char *b, size_t n)
{
    size_t cost[LONGEST + 1][LONGEST + 1] = {0};
    for (size_t i = 0; i <= m; i++)
        for (size_t j = 0; j <= n; j++) {
            size_t best = i + j;
            if (i && j)
                best = LESSER(LESSER(cost[i - 1][j], cost[i][j - 1]) + 1,
                              cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = LESSER(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[m][n];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    const char *typed = suggestion->typed + strspn(suggestion->typed, "-");
    const char *bare = name + strspn(name, "-");
    size_t typed_length = strlen(typed), length = strlen(bare);
    if (typed_length > LONGEST || length > LONGEST)
        return;
    bool begins = LESSER(typed_length, length) >= 3 &&
                  (text_starts_with(bare, typed) || text_starts_with(typed, bare));
    size_t distance = edit_distance(typed, typed_length, bare, length);
    if ((begins || distance <= length / 3) &&
        (!suggestion->best || distance < suggestion->distance))
        *suggestion = (struct suggestion){suggestion->typed, name, distance};
}
