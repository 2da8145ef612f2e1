#include "counters/counters.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/table.h"
#include "binary/runtime.h"
#include "counters/string_calls.h"
#include "counters/x86_64.h"

/* Copying this much code takes about half a second. */
#define COUNTED_CODE (4 * MEGABYTE)
/* How far ahead the use of flags is looked for, in instructions. */
#define FLAG_REACH 24
#define MOST_FAILURES 32

struct planner {
    struct counters *counters;
    struct copy *copy;
    const struct binary *binary;
    const struct table *string_slots;
    uint64_t module;
    bool has_table;          /* the function at hand makes a computed jump */
    const struct line *user; /* of the latest comparison's result, or NULL */
};

static const struct line *after(const struct lines *lines, const struct line *line)
{
    return line + 1 < lines->items + lines->count ? line + 1 : NULL;
}

static bool needs_flags(const struct lines *lines, const struct line *line)
{
    for (int i = 0; line && i < FLAG_REACH && !line->anatomy.reads_flags; i++) {
        enum instruction_kind kind = line->instruction->kind;
        if (line->anatomy.sets_flags || kind == INSTRUCTION_CALL || kind == INSTRUCTION_RETURN)
            return false;
        line = kind == INSTRUCTION_JUMP ? line->target : after(lines, line);
    }
    return true;
}

/* The first that reads the flags of a comparison, or NULL. */
static const struct line *user_of(const struct lines *lines, const struct line *line)
{
    for (int i = 0; (line = after(lines, line)) && i < FLAG_REACH; i++) {
        if (line->anatomy.reads_flags)
            return line;
        if (line->anatomy.sets_flags || line->instruction->kind > INSTRUCTION_PADDING)
            break;
    }
    return NULL;
}

/* The start of the function, or what may be a case of a switch. */
static bool is_counted_start(const struct planner *planner, const struct lines *lines,
                             const struct line *line)
{
    if (line == lines->items)
        return true;
    if (!planner->has_table || line->instruction->is_filler)
        return false;
    while (--line > lines->items && line->instruction->is_filler)
        continue;
    return !listing_runs_on(line->instruction);
}

static uint32_t string_ending(const struct planner *planner, const struct line *line)
{
    return string_call_ending(planner->string_slots, planner->binary, line->instruction);
}

static void choose(void *context, struct lines *lines)
{
    struct planner *planner = context;
    const struct counters *counters = planner->counters;
    if (counters->seen.count + 3 * lines->count > MOST_COUNTERS ||
        counters->comparisons.count + lines->count > MOST_COMPARISONS)
        return;
    planner->has_table = false;
    planner->user = NULL;
    LIST_EACH (line, lines)
        planner->has_table |= line->instruction->kind == INSTRUCTION_JUMP &&
                              !line->instruction->target && !line->instruction->slot;
    LIST_EACH (line, lines)
        line->has_probe = line->instruction->kind == INSTRUCTION_BRANCH ||
                          line->anatomy.compared->access.size || line->anatomy.is_choice ||
                          string_ending(planner, line) || is_counted_start(planner, lines, line);
}

static void add_counter(struct planner *planner, bool keeps_flags)
{
    struct counters *counters = planner->counters;
    x86_add_counter(&planner->copy->code, (uint32_t)counters->seen.count, keeps_flags);
    *LIST_APPEND(&counters->seen) = 0;
}

/* Returns its index. */
static uint32_t list_comparison(struct planner *planner, uint64_t address)
{
    *LIST_APPEND(&planner->counters->comparisons) =
        (struct probed_comparison){planner->module, (uint32_t)address, .goal = UINT64_MAX};
    return (uint32_t)planner->counters->comparisons.count - 1;
}

/* The next two counters are for the ways that the line can go. */
static void begin_ways(struct planner *planner, const struct line *line)
{
    struct counters *counters = planner->counters;
    if (line == planner->user)
        counters->comparisons.items[counters->comparisons.count - 1].edges =
            (uint32_t)counters->seen.count;
}

static void add_before(void *context, const struct lines *lines, const struct line *line)
{
    struct planner *planner = context;
    struct counters *counters = planner->counters;
    struct buffer *code = &planner->copy->code;
    if (is_counted_start(planner, lines, line))
        add_counter(planner, needs_flags(lines, line));
    if (line->anatomy.is_choice) {
        begin_ways(planner, line);
        x86_add_choice(code, (uint32_t)counters->seen.count, line->anatomy.condition);
        *LIST_APPEND(&counters->seen) = 0;
        *LIST_APPEND(&counters->seen) = 0;
    }
    uint32_t ending = string_ending(planner, line);
    if (ending)
        x86_add_string_comparison(code, list_comparison(planner, line->instruction->next), ending);
    const struct line *user = line->anatomy.compared->access.size ? user_of(lines, line) : NULL;
    if (!user)
        return;
    x86_add_comparison(planner->copy, list_comparison(planner, user->instruction->address), line);
    planner->user = user;
}

static void add_edge(void *context, const struct lines *lines, const struct line *branch,
                     bool is_taken)
{
    struct planner *planner = context;
    if (is_taken)
        begin_ways(planner, branch);
    add_counter(planner, needs_flags(lines, is_taken ? branch->target : after(lines, branch)));
}

static struct counted_module *read_module(struct counters *counters, const char *path)
{
    struct counted_module *module = memory_zeroed(1, sizeof *module);
    module->path = text_copy(path);
    binary_open(&module->binary, path);
    size_t size = functions_size(&module->binary.functions, UINT64_MAX);
    if (counters->code_size + size > COUNTED_CODE) {
        log_fallback("uncounted-library", 0,
                     "there is too much code to count in all of it, so %s has breakpoints only.",
                     path);
        return module;
    }
    counters->code_size += size;
    AUTO_TABLE string_slots = {0};
    string_calls_find(&string_slots, &module->binary);
    struct planner planner = {counters, &module->copy, &module->binary, &string_slots,
                              .module = table_key(file_base_name(path))};
    x86_add_probe_stubs(&module->copy.code);
    copy_make(&module->copy, &module->binary, UINT64_MAX,
              &(struct prober){&planner, choose, add_before, add_edge});
    counters->edition++;
    return module;
}

const struct counted_module *counters_module(struct counters *counters, const char *path)
{
    /* An interpreter's counts follow the script, and say next to nothing about the input. */
    const char *name = file_base_name(path);
    if (path[0] != '/' || runtime_is_module(name) || runtime_is_interpreter(name))
        return NULL;
    HOLDING(&counters->lock);
    const struct counted_module *found = NULL;
    LIST_EACH (module, &counters->modules)
        found = strcmp((*module)->path, path) ? found : *module;
    if (!found)
        found = *LIST_APPEND(&counters->modules) = read_module(counters, path);
    return found->copy.jumps.count ? found : NULL;
}

bool counters_force(struct counters *counters, uint64_t module, uint64_t address,
                    struct number_field field)
{
    HOLDING(&counters->lock);
    LIST_EACH (comparison, &counters->comparisons) {
        if (comparison->module != module || comparison->address != address ||
            comparison->field.size || comparison->is_given_up)
            continue;
        comparison->field = field;
        counters->forced++;
        counters->edition++;
        return true;
    }
    return false;
}

struct number_field counters_forced_field(struct counters *counters, uint64_t index)
{
    HOLDING(&counters->lock);
    return index < counters->comparisons.count ? counters->comparisons.items[index].field
                                               : (struct number_field){0};
}

void counters_note_repair(struct counters *counters, uint64_t index, bool worked)
{
    HOLDING(&counters->lock);
    struct probed_comparison *comparison = &counters->comparisons.items[index];
    comparison->failures = worked ? comparison->failures / 2 : comparison->failures + 1;
    if (comparison->failures < MOST_FAILURES || comparison->is_given_up)
        return;
    log_fallback("unrepaired-check", 0,
                 "a check is no longer skipped, as no input could be made to pass it.");
    comparison->field.size = 0;
    comparison->is_given_up = true;
    counters->forced--;
    counters->edition++;
}

void counters_free(struct counters *counters)
{
    LIST_EACH (slot, &counters->modules) {
        struct counted_module *module = *slot;
        binary_close(&module->binary);
        copy_free(&module->copy);
        free(module->path);
        free(module);
    }
    free(counters->modules.items);
    free(counters->seen.items);
    free(counters->comparisons.items);
}
