#include "report/reach.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "instrument/frontier.h"
#include "report/unreached.h"
#include "report/views/describe.h"
#include "report/views/json.h"
#include "triage/stacks/source.h"

/* Finding the blocks in this much code takes about a quarter of a second. A campaign that is ending
 * spends no more on code that never ran. */
#define DECODED_AT_END (4 * MEGABYTE)

enum {
    LISTED_PARTS = 20
};

struct namer {
    struct table images, sources;
};

struct part_behind {
    const struct code_module *module;
    struct guard guard;
};

struct parts_behind {
    struct part_behind *items;
    size_t count, capacity;
};

static void keep_name(void *names, uint64_t address, const char *name, unsigned line)
{
    (void)line;
    if (!table_find(names, address))
        table_keep(names, address, text_copy(name));
}

static int most_unreached_first(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    if (a->total - a->reached != b->total - b->reached)
        return a->total - a->reached > b->total - b->reached ? -1 : 1;
    return a->start < b->start ? -1 : 1;
}

static json_t *functions_json(const struct table *names, const struct tally *tallies, size_t count)
{
    json_t *functions = json_array();
    for (const struct tally *tally = tallies; tally < tallies + count; tally++)
        if (tally->total)
            json_array_append_new(functions, json_pack("{ss? sI sI sI}", "name",
                                                       table_find(names, tally->start), "offset",
                                                       (json_int_t)tally->start, "reached",
                                                       (json_int_t)tally->reached, "blocks",
                                                       (json_int_t)tally->total));
    return functions;
}

static json_t *place_json(struct namer *namer, const struct code_module *module, uint64_t address)
{
    const struct extent *function = functions_find(&module->binary.functions, address);
    struct step step = {image_get(&namer->images, module->path), address,
                        function ? function->start : address, .exact = true};
    CLEANUP(frames_free) struct frames frames = {0};
    source_add_frames(&frames, &namer->sources, &step);
    const struct frame *frame = frames.items;
    while (frame + 1 < frames.items + frames.count && frame_is_from_system_header(frame))
        frame++;
    AUTO_BUFFER text = {0};
    describe_frame(&text, frame);
    return json_pack("{ss sI ss? ss? so}", "text", buffer_text(&text), "offset",
                     (json_int_t)address, "function", frame->function, "file", frame->file, "line",
                     frame->line ? json_integer(frame->line) : json_null());
}

static char *describe_place(void *namer, const struct code_module *module, uint64_t address)
{
    json_auto_t *place = place_json(namer, module, address);
    return text_copy(json_string_value(json_object_get(place, "text")));
}

static json_t *module_json(struct namer *namer, const struct block_map *map,
                           const struct guards *guards, bool is_whole, bool with_functions)
{
    const struct code_module *module = map->module->code;
    const struct functions *functions = &module->binary.functions;
    AUTO_FREE struct tally *tallies = memory_zeroed(functions->extents.count + 1, sizeof *tallies);
    struct tally whole = {0};
    LIST_EACH (block, &map->blocks) {
        const struct extent *function = functions_find(functions, block->address);
        struct tally *tally = &tallies[function - functions->extents.items];
        bool is_reached = coverage_has((struct hit){map->module, *block});
        *tally = (struct tally){function->start, tally->reached + is_reached, tally->total + 1};
        whole = (struct tally){0, whole.reached + is_reached, whole.total + 1};
    }
    AUTO_FREE char *path = text_printable(module->path);
    json_t *object = json_pack("{ss ss sI so}", "name", file_base_name(path), "path", path,
                               "reached", (json_int_t)whole.reached, "blocks",
                               is_whole ? json_integer((json_int_t)whole.total) : json_null());
    struct table names = {0};
    size_t count = functions->extents.count;
    AUTO_TABLE starts = {0};
    for (size_t i = 0; i < count; i++)
        if (tallies[i].total)
            table_put(&starts, tallies[i].start, 0);
    source_each_function(&namer->sources, image_get(&namer->images, module->path), &starts,
                         keep_name, &names);
    qsort(tallies, count, sizeof *tallies, most_unreached_first);
    struct unreached_source source = {map, guards, &names, describe_place, namer};
    json_object_set_new(object, "unreached_blocks",
                        json_integer((json_int_t)(whole.total - whole.reached)));
    json_object_set_new(object, "unreached_functions",
                        unreached_functions(&source, tallies, count));
    if (with_functions)
        json_object_set_new(object, "functions", functions_json(&names, tallies, count));
    table_release(&names, free);
    return object;
}

static int largest_first(const void *left, const void *right)
{
    const struct guard *a = &((const struct part_behind *)left)->guard;
    const struct guard *b = &((const struct part_behind *)right)->guard;
    if (a->blocks != b->blocks)
        return a->blocks > b->blocks ? -1 : 1;
    return (a->target > b->target) - (a->target < b->target);
}

static void add_parts(struct parts_behind *parts, const struct block_map *map,
                      const struct guards *guards)
{
    LIST_EACH (guard, guards)
        if (guard->blocks)
            *LIST_APPEND(parts) = (struct part_behind){map->module->code, *guard};
}

/* It frees the parts. */
static json_t *unreached_json(struct namer *namer, struct parts_behind parts)
{
    json_t *list = json_array();
    if (!parts.items)
        return list;
    qsort(parts.items, parts.count, sizeof *parts.items, largest_first);
    parts.count = LESSER(parts.count, LISTED_PARTS);
    LIST_EACH (part, &parts) {
        AUTO_FREE char *name = text_printable(file_base_name(part->module->path));
        json_array_append_new(list, json_pack("{ss sI so so}", "module", name, "blocks",
                                              (json_int_t)part->guard.blocks, "guard",
                                              place_json(namer, part->module, part->guard.address),
                                              "start",
                                              place_json(namer, part->module, part->guard.target)));
    }
    free(parts.items);
    return list;
}

static bool has_run(const struct covered_module *module)
{
    for (size_t i = 0; i < module->code->binary.functions.extents.count; i++)
        if (module->entered[i])
            return true;
    return false;
}

json_t *reach_document(const struct coverage *coverage, bool with_functions)
{
    struct namer namer = {0};
    json_t *modules = json_array();
    struct parts_behind parts = {0};
    size_t room = with_functions ? SIZE_MAX : DECODED_AT_END, total = 0;
    LIST_EACH (module, &coverage->modules)
        total += (*module)->code->code.size;
    /* Where not all can be decoded, the time goes only to modules that ran, and is cut short. */
    bool is_large = total > room;
    room /= is_large ? 4 : 1;
    LIST_EACH (module, &coverage->modules) {
        /* The C library loads these to convert between character sets. */
        if (strstr((*module)->code->path, "/gconv/") || (is_large && !has_run(*module)))
            continue;
        size_t size = (*module)->code->code.size;
        bool is_whole = size <= room;
        room -= is_whole ? size : 0;
        AUTO_BLOCK_MAP map;
        block_map_make(&map, *module, is_whole);
        struct guards guards = {0};
        frontier_find(&guards, &map);
        if (map.blocks.count)
            json_array_append_new(modules,
                                  module_json(&namer, &map, &guards, is_whole, with_functions));
        add_parts(&parts, &map, &guards);
        free(guards.items);
    }
    json_t *document =
        json_pack("{so so}", "modules", modules, "unreached", unreached_json(&namer, parts));
    source_free_all(&namer.sources);
    image_free_all(&namer.images);
    return document;
}

bool reach_save(const char *folder, const struct coverage *coverage, struct error *error)
{
    json_auto_t *document = reach_document(coverage, false);
    return report_write_json(folder, REACH_FILE, document, error);
}

static long long number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* `own` is a list such as "demo 40%, libdemo.so 12%". Without one, every module is the program's.
 */
static bool is_own(const char *own, const char *name)
{
    AUTO_FREE char *list = text_format(", %s", own ? own : "");
    AUTO_FREE char *item = text_format(", %s ", name ? name : "");
    return !own || strstr(list, item);
}

json_t *reach_load(const char *folder, const char *own)
{
    json_auto_t *document = report_read_json(folder, REACH_FILE);
    json_auto_t *tested = report_read_json(folder, REACH_TESTED_FILE);
    json_t *modules = json_object_get(document, "modules"), *module, *function;
    if (!json_is_array(modules))
        return NULL;
    json_t *functions = json_array();
    double blocks = 0;
    size_t at, each;
    json_array_foreach (modules, at, module) {
        if (!is_own(own, text_at(module, "name")))
            continue;
        blocks += (double)number_at(module, "unreached_blocks");
        json_array_foreach (json_object_get(module, "unreached_functions"), each, function)
            if (text_at(function, "name") && text_at(function, "why") &&
                number_at(function, "unreached"))
                json_array_append(functions, function);
    }
    unreached_add_bytes(functions, tested);
    return json_pack("{so sf}", "functions", functions, "unreached_blocks", blocks);
}

void reach_add_bytes(json_t *document, const json_t *tested)
{
    json_t *module;
    size_t at;
    json_array_foreach (json_object_get(document, "modules"), at, module)
        unreached_add_bytes(json_object_get(module, "unreached_functions"), tested);
}

static void print_tally(const json_t *tally, FILE *out)
{
    long long reached = number_at(tally, "reached"), blocks = number_at(tally, "blocks");
    fprintf(out, "  %8lld of %-8lld %3lld%%  ", reached, blocks,
            100 * reached / GREATER(blocks, 1));
    fprintf(out, "%s\n", text_at(tally, "name"));
}

void reach_text(const json_t *document, FILE *out)
{
    size_t at;
    const json_t *modules = json_object_get(document, "modules"), *item;
    const json_t *unreached = json_object_get(document, "unreached");
    fprintf(out, "Blocks reached:\n");
    json_array_foreach (modules, at, item)
        print_tally(item, out);
    if (json_array_size(unreached))
        fprintf(out, "\nThe largest parts that were never reached:\n");
    json_array_foreach (unreached, at, item)
        fprintf(out, "  %8lld block%s from %s, behind the branch in %s\n",
                number_at(item, "blocks"), text_plural((uint64_t)number_at(item, "blocks")),
                text_at(json_object_get(item, "start"), "text"),
                text_at(json_object_get(item, "guard"), "text"));
    json_array_foreach (modules, at, item) {
        const json_t *functions = json_object_get(item, "unreached_functions"), *function;
        size_t each;
        if (json_array_size(functions))
            fprintf(out,
                    "\nWhere most of the %lld unreached blocks of %s are (--json lists every "
                    "function):\n",
                    number_at(item, "unreached_blocks"), text_at(item, "name"));
        json_array_foreach (functions, each, function)
            fprintf(out, "  %8lld in %s. %s\n", number_at(function, "unreached"),
                    text_at(function, "name"), text_at(function, "why"));
    }
}
