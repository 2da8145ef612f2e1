#include "instrument/passes/probes.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

bool probes_open(struct probes *probes, struct counters *counters, struct error *error)
{
    HOLDING(&counters->instrumentation.lock);
    *probes = (struct probes){counters, .is_dirty = true};
    probes->area =
        instrumentation_extend(&counters->instrumentation, sizeof *probes->area, &probes->offset);
    return probes->area || FAIL(error, "cannot make room for counters: %s", strerror(errno));
}

void probes_free(struct probes *probes)
{
    table_free(&probes->goals);
    if (!probes->area)
        return;
    madvise(probes->area, sizeof *probes->area, MADV_REMOVE);
    munmap(probes->area, sizeof *probes->area);
}

static bool is_watched(const struct counters *counters, const struct probed_comparison *comparison)
{
    const uint8_t *seen = counters->seen.items + comparison->edges;
    return comparison->edges && !(seen[0] && seen[1]) && !comparison->field.size;
}

/* The counters' lock must be held. */
static void set_modes(struct probes *probes, size_t first)
{
    const struct counters *counters = probes->counters;
    for (size_t i = first; i < probes->comparison_count; i++) {
        const struct probed_comparison *comparison = &counters->comparisons.items[i];
        uint64_t goal = counters->with_distances ? comparison->goal : 0, own = UINT64_MAX;
        bool is_open = is_watched(counters, comparison);
        if (is_open && !probes->is_logging && table_get(&probes->goals, i, &own))
            goal = LESSER(goal, own);
        unsigned mode = (is_open && (goal || probes->is_logging) ? MODE_WATCHED : 0U) |
                        (comparison->field.size ? MODE_FORCED : 0U);
        bool has_cases = comparison->form.kind == COMPARED_WITH_CASES;
        if (probes->is_logging && !mode && has_cases)
            mode = MODE_WATCHED | MODE_FOR_SOLVER;
        if (probes->is_logging && (mode || !comparison->is_test))
            mode |= MODE_LOGGED | (comparison->is_test ? MODE_FOR_SOLVER : 0U);
        probes->area->modes[i] = (uint8_t)mode;
        probes->area->goals[i] = is_open ? goal : 0;
    }
}

/* What ran in another worker's new copies before now cannot be put down to any one input. */
void probes_catch_up(struct probes *probes)
{
    struct counters *counters = probes->counters;
    if (!probes->area)
        return;
    HOLDING(&counters->lock);
    size_t known = probes->counter_count, first = probes->comparison_count;
    probes->counter_count = counters->seen.count;
    probes->comparison_count = counters->comparisons.count;
    probes->area->counter_count = (uint32_t)probes->counter_count;
    memset(probes->area->counts + known, 0, probes->counter_count - known);
    memcpy(probes->area->seen + known, counters->seen.items + known, probes->counter_count - known);
    set_modes(probes, first);
}

void probes_begin_chunk(struct probes *probes, enum recording recording)
{
    struct counter_area *area = probes->area;
    bool logs = recording == RECORD_SIDES;
    if (!area)
        return;
    area->keeps_counts = recording != RECORD_NEWS;
    bool was_logging = probes->is_logging;
    probes->is_logging = logs;
    probes_catch_up(probes);
    if (probes->is_dirty)
        memset(area->counts, 0, probes->counter_count);
    if (logs) {
        memset(area->logged, 0, probes->comparison_count);
        area->record_count = area->recent_count = area->string_count = 0;
    }
    if (logs != was_logging || area->has_closer || probes->edition != probes->counters->edition) {
        HOLDING(&probes->counters->lock);
        probes->edition = probes->counters->edition;
        area->has_closer = false;
        set_modes(probes, 0);
    }
    probes->is_dirty = true;
}

/* The next counter from `index` on that the run touched, or the number of counters. */
static size_t next_counted(const struct probes *probes, size_t index)
{
    const struct counter_area *area = probes->area;
    while (index < probes->counter_count && !area->counts[index])
        index += index % 8 || area->count_words[index / 8] ? 1 : 8;
    return LESSER(index, probes->counter_count);
}

static bool is_closer(const struct probes *probes, size_t index)
{
    const struct probed_comparison *comparison = &probes->counters->comparisons.items[index];
    return probes->area->modes[index] & MODE_CLOSER &&
           probes->area->goals[index] < comparison->goal &&
           is_watched(probes->counters, comparison);
}

struct progress_made probes_take_news(struct probes *probes)
{
    struct progress_made progress = {0};
    struct counters *counters = probes->counters;
    struct counter_area *area = probes->area;
    probes->is_dirty = false;
    if (!counter_area_has_news(area))
        return progress;
    HOLDING(&counters->lock);
    for (size_t i = 0; (i = next_counted(probes, i)) < probes->counter_count; i++) {
        uint8_t bucket = counter_bucket(area->counts[i]),
                seen = area->seen[i] | counters->seen.items[i];
        if (bucket & ~seen)
            ++*(seen ? &progress.counts : &progress.edges);
        area->seen[i] = counters->with_counts ? seen | bucket : UINT8_MAX;
        area->counts[i] = 0;
    }
    for (size_t i = 0; area->has_closer && i < probes->comparison_count; i++) {
        if (is_closer(probes, i)) {
            table_put(&probes->goals, i, area->goals[i]);
            progress.closer++;
        }
    }
    return progress;
}

void probes_list_features(const struct probes *probes, struct features *features)
{
    struct counters *counters = probes->counters;
    const struct counter_area *area = probes->area;
    HOLDING(&counters->lock);
    for (size_t i = 0; (i = next_counted(probes, i)) < probes->counter_count; i++) {
        uint64_t bucket = (uint64_t)__builtin_ffs(counter_bucket(area->counts[i]));
        LIST_APPEND(features)->id = counters->counted.items[i];
        if (counters->with_counts && bucket)
            LIST_APPEND(features)->id = feature_in_bucket(counters->counted.items[i], bucket);
    }
    for (size_t i = 0; area->has_closer && i < probes->comparison_count; i++) {
        const struct probed_comparison *comparison = &counters->comparisons.items[i];
        if (is_closer(probes, i))
            *LIST_APPEND(features) = (struct feature){
                feature_id(comparison->module, TAG_DISTANCE, comparison->address), area->goals[i]};
    }
}

/* Counters that were added since an earlier run are zero, and must not change the hash. */
uint64_t probes_path(const struct probes *probes)
{
    size_t size = probes->counter_count;
    while (size && !probes->area->counts[size - 1])
        size--;
    return XXH3_64bits(probes->area->counts, size);
}
