/* What the fuzzed program could forge: the tracer's events, and the files of its code. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "instrument/frontier.h"
#include "instrument/passes/bounds.h"
#include "instrument/passes/counters.h"
#include "instrument/words.h"
#include "parsers.h"
#include "store/map_file.h"
#include "taint/fault_trace.h"
#include "taint/graph.h"
#include "taint/model/model.h"
#include "taint/replay.h"
#include "triage/stacks/image.h"

enum {
    OPENING = 3, /* events */
    SAMPLED = 32 /* one of so many points gets the slow part */
};

static const uint8_t traced[] = "SIZE 12345 -7 \1\0\0\0\0\0\0\2\377\377 and a keyword";

static void check_map(struct replay *replay)
{
    CLEANUP(dependence_map_free) struct dependence_map map;
    predicate_to_map(&replay->predicate, SIZE_MAX, UINT64_MAX, &map);
    AUTO_BUFFER file = {0};
    map_file_encode(&map, &file);
    assert(map_file_check(&file, sizeof traced));
    struct bit_counts counts = {&(struct bit_count){3, 1}, 1, 1};
    assert(model_mean_dependence(&map, &counts) > 0.999);
}

static void check_watch(const struct buffer *events)
{
    AUTO_FAULT_TRACE trace = {.input_size = sizeof traced};
    const struct event *all = (const struct event *)events->data;
    /* The opening's other events do not belong in such a trace. */
    fault_trace_take(&trace, all, 1);
    fault_trace_take(&trace, all + OPENING, events->size / sizeof *all - OPENING);
    struct byte_range all_bytes = {0, sizeof traced};
    const struct choice *test =
        trace.is_damaged ? NULL : fault_trace_last_test(&trace, all_bytes, trace.fault.since_free);
    if (test)
        fault_trace_stretch(&trace, test);
}

void parse_trace(const uint8_t *data, size_t size)
{
    static const struct event opening[OPENING] = {
        {.kind = EVENT_PROCESS}, {.kind = EVENT_THREAD}, {.kind = EVENT_ENTER}};
    AUTO_BUFFER events = {0};
    buffer_append(&events, opening, sizeof opening);
    buffer_append(&events, data, size);
    check_watch(&events);
    CLEANUP(replay_free) struct replay replay;
    replay_init(&replay, &(struct replay_options){sizeof traced, size % 2, 1 << 20, MEGABYTE});
    replay_gather_traced(&replay, traced, sizeof traced);
    replay_events(&replay, (const struct event *)events.data, events.size / sizeof(struct event));
    check_map(&replay);

    CLEANUP(traced_operands_free) struct traced_operands operands;
    candidates_choose(&replay.candidates, &operands);
    LIST_EACH (hint, &operands.list)
        assert(hint->size && hint->offset + hint->size <= sizeof traced &&
               hint->value_start + hint->value_size <= operands.values.size);
}

static void take_word(void *context, const void *bytes, size_t size)
{
    buffer_assign(context, bytes, size);
}

/* As coverage, triage and the analysis each read it. */
void parse_module(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("module", 0);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", fd);
    struct stat status;
    if (!file_write_all(fd, data, size, 0) || fstat(fd, &status))
        abort();
    CLEANUP(image_free_all) struct table images = {0};
    struct image *image = image_get(&images, path);
    CLEANUP(module_close) struct code_module module;
    module_open(&module, path);
    CLEANUP(counters_free) struct counters counters = {0};
    CLEANUP(coverage_free) struct coverage coverage = {0};
    CLEANUP(bounds_close) struct bounds_checker bounds = {0};
    if (!counters_open(&counters, &coverage, &(struct error){0}) ||
        !bounds_open(&bounds, &counters.instrumentation, &(struct error){0}))
        abort();
    if (!instrumentation_wants(&counters.instrumentation, &module))
        return;
    struct overlay *overlay = overlay_make(&counters.instrumentation, &module, 1U << 30);
    LIST_EACH (function, &module.binary.functions.extents)
        overlay_enter(overlay, function->start);
    LIST_EACH (run, &bounds.runs)
        bounds_explain(&bounds, &module, 0, run->first, &(struct left_variable){0});
    AUTO_BLOCK_MAP map;
    block_map_make(&map, overlay->covered, true);

    AUTO_BUFFER word = {0};
    CLEANUP(code_free) struct code code = {0};
    size_t index = code_add_file(&code, path, status.st_ino);
    LIST_EACH (point, &map.blocks) {
        assert(binary_at(&image->binary, point->address).size);
        if ((size_t)(point - map.blocks.items) % SAMPLED != size % SAMPLED)
            continue;
        words_of_block((struct hit){overlay->covered, *point}, take_word, &word);
        image_place(image, point->address);
        graph_find_join(&code, code_locate(&code, index, point->address));
    }
}
