#include "coverage/frontier.h"

#include <stdlib.h>

#include "binary/listing.h"

/* Owners of a block, besides a guard's index plus one. */
#define UNOWNED 0
#define SHARED SIZE_MAX

struct link {
    size_t to, next; /* `next` is the source's next link plus one, or 0 */
};

struct graph {
    const struct covered_module *module;
    struct guards *guards;
    size_t *first_link, *owners; /* for each block */
    bool *is_entered;            /* some direct link leads to it */
    LIST(struct link) links;     /* between unreached blocks */
    LIST(size_t) pending;
};

size_t frontier_block_at(const struct covered_module *module, uint64_t address)
{
    const struct block *blocks = module->blocks.items;
    const struct extent *function = functions_find(&module->binary.functions, address);
    size_t low = 0;
    for (size_t high = module->blocks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (blocks[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low && blocks[low - 1].target)
        low--;
    return function && low && blocks[low - 1].address >= function->start ? low - 1 : SIZE_MAX;
}

static void claim(struct graph *graph, size_t block, size_t owner)
{
    size_t *present = &graph->owners[block];
    if (*present == owner || *present == SHARED)
        return;
    *present = *present == UNOWNED ? owner : SHARED;
    *LIST_APPEND(&graph->pending) = block;
}

static void join(struct graph *graph, size_t from, const struct instruction *by, uint64_t target)
{
    const struct covered_module *module = graph->module;
    size_t to = frontier_block_at(module, target);
    if (to == SIZE_MAX || module->blocks.items[to].address != target)
        return;
    graph->is_entered[to] = true;
    if (module->seen[to])
        return;
    if (!module->seen[from]) {
        *LIST_APPEND(&graph->links) = (struct link){to, graph->first_link[from]};
        graph->first_link[from] = graph->links.count;
    } else if (by->kind == INSTRUCTION_BRANCH || (by->kind == INSTRUCTION_JUMP && !by->target)) {
        /* Otherwise the run has ended on the way, as in a call of exit. */
        *LIST_APPEND(graph->guards) = (struct guard){by->address, target, 0};
        claim(graph, to, graph->guards->count);
    }
}

static void add_function(struct graph *graph, const struct listing *listing, size_t first)
{
    const struct covered_module *module = graph->module;
    const struct instruction *table = NULL;
    size_t block = first;
    LIST_EACH (step, listing) {
        block = frontier_block_at(module, step->address);
        if (block == SIZE_MAX) /* functions overlap here */
            return;
        if (step->target)
            join(graph, block, step, step->target);
        if (listing_runs_on(step) && step + 1 < listing->items + listing->count)
            join(graph, block, step, step->next);
        if (step->kind == INSTRUCTION_JUMP && !step->target && !step->slot && !table)
            table = step;
    }
    for (size_t at = first + 1; table && at <= block; at++)
        if (!graph->is_entered[at] && !module->blocks.items[at].target)
            join(graph, frontier_block_at(module, table->address), table,
                 module->blocks.items[at].address);
}

void frontier_find(struct guards *guards, const struct covered_module *module)
{
    size_t count = module->blocks.count;
    AUTO_FREE size_t *first_link = memory_zeroed(count + 1, sizeof *first_link);
    AUTO_FREE size_t *owners = memory_zeroed(count + 1, sizeof *owners);
    AUTO_FREE bool *is_entered = memory_zeroed(count + 1, sizeof *is_entered);
    struct graph graph = {module, guards, first_link, owners, .is_entered = is_entered};
    AUTO_LISTING listing = {0};
    LIST_EACH (function, &module->binary.functions.extents) {
        size_t first = frontier_block_at(module, function->start);
        if (first != SIZE_MAX && listing_read(&listing, &module->binary, *function))
            add_function(&graph, &listing, first);
    }
    while (graph.pending.count) {
        size_t block = graph.pending.items[--graph.pending.count];
        for (size_t at = first_link[block]; at && graph.links.items;
             at = graph.links.items[at - 1].next)
            claim(&graph, graph.links.items[at - 1].to, owners[block]);
    }
    for (size_t block = 0; guards->items && block < count; block++)
        if (owners[block] != UNOWNED && owners[block] != SHARED)
            guards->items[owners[block] - 1].blocks++;
    free(graph.links.items);
    free(graph.pending.items);
}
