#include "counters/probes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "process/maps.h"
#include "process/tracee.h"

/* Up to this distance every step closer counts, as a loop's next round does. Beyond, it takes a
 * quarter off. */
#define EXACT_DISTANCE 256
#define PLACEMENT_STEP 0x800000
#define AREA_SIZE sizeof(struct counter_area)

struct installer {
    struct probes *probes;
    pid_t pid;
    const cpu_registers *at;
    int64_t fd; /* of the area, in the process */
};

static int64_t remote(const struct installer *installer, struct remote_call call)
{
    return cpu_call(installer->pid, installer->at, call);
}

static bool make_area(struct installer *installer, uint64_t empty_name)
{
    installer->fd = remote(installer, (struct remote_call){SYS_memfd_create, {empty_name}});
    AUTO_CLOSE int own =
        open(proc_fd_path(installer->pid, (int)installer->fd).text, O_RDWR | O_CLOEXEC);
    if (own < 0 || ftruncate(own, AREA_SIZE))
        return false;
    void *area = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
    installer->probes->area = area == MAP_FAILED ? NULL : area;
    return installer->probes->area;
}

/* Maps the area with room for code above it, and returns where that room starts, or 0. */
static uint64_t make_room(struct installer *installer, uint64_t module_start, size_t size)
{
    uint64_t lowest = copy_lowest_place(module_start);
    for (uint64_t start = lowest; start + AREA_SIZE + size < lowest + COPY_PLACEMENT_RANGE;
         start += PLACEMENT_STEP) {
        struct remote_call room = {SYS_mmap,
                                   {start, AREA_SIZE + size, PROT_READ | PROT_EXEC,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE}};
        if (remote(installer, room) != (int64_t)start)
            continue;
        if (!installer->probes->area && !make_area(installer, start))
            return 0;
        struct remote_call area = {SYS_mmap,
                                   {start, AREA_SIZE, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_FIXED, (uint64_t)installer->fd}};
        if (remote(installer, area) != (int64_t)start)
            return 0;
        installer->probes->address = start;
        return start + AREA_SIZE;
    }
    return 0;
}

static void install_module(struct installer *installer, const struct module *mapped)
{
    const struct counted_module *module =
        counters_module(installer->probes->counters, mapped->path);
    if (!module)
        return;
    uint64_t bias = mapped->start - module->binary.first_address;
    uint64_t start = make_room(installer, mapped->start, module->copy.code.size);
    struct segment planted = copy_planted_code(&module->copy, &module->binary);
    AUTO_BUFFER code = {0};
    AUTO_FREE uint8_t *now = memory_zeroed(planted.size, 1);
    copy_place(&module->copy, start, bias, &code);
    if (!start || !planted.size || !tracee_write(installer->pid, start, code.data, code.size) ||
        tracee_read(installer->pid, bias + planted.address, now, planted.size) != planted.size) {
        log_fallback("uncounted-library", 0,
                     "the code of %s cannot be copied, so it has breakpoints only.", mapped->path);
        return;
    }
    copy_plant(&module->copy, planted, start, bias, now);
    tracee_write(installer->pid, bias + planted.address, now, planted.size);
}

bool probes_install(struct probes *probes, struct counters *counters, pid_t server,
                    const cpu_registers *at)
{
    *probes = (struct probes){.counters = counters, .is_dirty = true};
    struct installer installer = {probes, server, at, -1};
    AUTO_MAPS maps = {0};
    CLEANUP(layout_free) struct layout layout = {0};
    maps_read(&maps, server);
    layout_from_maps(&layout, &maps);
    for (size_t i = 0; i < layout.modules.count; i++)
        install_module(&installer, layout_in_load_order(&layout, i));
    if (installer.fd >= 0)
        remote(&installer, (struct remote_call){SYS_close, {(uint64_t)installer.fd}});
    HOLDING(&counters->lock);
    probes->counter_count = counters->seen.count;
    probes->comparison_count = counters->comparisons.count;
    return probes->address;
}

void probes_free(struct probes *probes)
{
    if (probes->area)
        munmap(probes->area, AREA_SIZE);
}

static bool is_watched(const struct counters *counters, const struct probed_comparison *comparison)
{
    const uint8_t *seen = counters->seen.items + comparison->edges;
    return comparison->edges && !(seen[0] && seen[1]) && !comparison->field.size;
}

static void set_modes(struct probes *probes)
{
    struct counters *counters = probes->counters;
    HOLDING(&counters->lock);
    probes->edition = counters->edition;
    for (size_t i = 0; i < probes->comparison_count; i++) {
        const struct probed_comparison *comparison = &counters->comparisons.items[i];
        uint64_t goal = counters->with_distances ? comparison->goal : 0;
        bool watched = is_watched(counters, comparison) && (goal || probes->is_logging);
        probes->area->modes[i] =
            (uint8_t)((watched ? MODE_WATCHED : 0) | (comparison->field.size ? MODE_FORCED : 0) |
                      (probes->is_logging ? MODE_LOGGED : 0));
        probes->area->goals[i] = goal;
    }
    probes->area->has_closer = false;
}

void probes_begin_batch(struct probes *probes, bool logs)
{
    struct counter_area *area = probes->area;
    if (!area)
        return;
    bool was_logging = probes->is_logging;
    probes->is_logging = logs;
    if (probes->is_dirty)
        memset(area->counts, 0, probes->counter_count);
    if (logs) {
        memset(area->logged, 0, probes->comparison_count);
        area->record_count = area->recent_count = area->string_count = 0;
    }
    if (logs != was_logging || area->has_closer || probes->edition != probes->counters->edition)
        set_modes(probes);
    probes->is_dirty = true;
}

static void judge_counts(struct probes *probes, struct progress_made *progress)
{
    struct counters *counters = probes->counters;
    struct counter_area *area = probes->area;
    for (size_t word = 0; 8 * word < probes->counter_count; word++) {
        size_t end = area->count_words[word] ? LESSER(8 * word + 8, probes->counter_count) : 0;
        for (size_t i = 8 * word; i < end; i++) {
            uint8_t bucket = counter_bucket(area->counts[i]), *seen = &counters->seen.items[i];
            if (bucket & ~*seen) {
                ++*(*seen ? &progress->counts : &progress->edges);
                counters->edition += !*seen;
                *seen |= counters->with_counts ? bucket : UINT8_MAX;
            }
            area->seen[i] = *seen;
        }
        area->count_words[word] = 0;
    }
}

static void judge_distances(struct probes *probes, struct progress_made *progress)
{
    struct counters *counters = probes->counters;
    const struct counter_area *area = probes->area;
    for (uint32_t i = 0; i < probes->comparison_count; i++) {
        if (!(area->modes[i] & MODE_CLOSER))
            continue;
        struct probed_comparison *comparison = &counters->comparisons.items[i];
        uint64_t distance = area->goals[i];
        if (distance >= comparison->goal || !is_watched(counters, comparison))
            continue;
        comparison->goal = distance <= EXACT_DISTANCE ? distance : distance - distance / 4;
        *LIST_APPEND(&progress->closer) = i;
    }
}

bool probes_judge(struct probes *probes, struct progress_made *progress)
{
    size_t before = progress->edges + progress->counts + progress->closer.count;
    probes->is_dirty = false;
    if (!counter_area_has_news(probes->area, probes->counter_count))
        return false;
    HOLDING(&probes->counters->lock);
    judge_counts(probes, progress);
    if (probes->area->has_closer)
        judge_distances(probes, progress);
    return progress->edges + progress->counts + progress->closer.count > before;
}
