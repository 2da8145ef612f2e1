#include "heap/checks.h"

#include <stdlib.h>

#include "heap/x86_64.h"

/* A function with a frame pointer starts by setting it up, perhaps after a mark for its entry. */
#define PROLOGUE_LENGTH 3

static void choose(void *context, struct lines *lines)
{
    (void)context;
    bool saved_frame = false, has_frame = false;
    LIST_EACH (line, lines) {
        struct anatomy *anatomy = &line->anatomy;
        bool is_local =
            has_frame && anatomy->access_count == 1 && anatomy->accesses->base == REGISTER_FRAME;
        line->has_probe = anatomy->access_count && !is_local;
        has_frame |= saved_frame && anatomy->sets_frame && line < lines->items + PROLOGUE_LENGTH;
        saved_frame = anatomy->saves_frame;
    }
}

static void add_checks(void *context, const struct lines *lines, const struct line *line)
{
    (void)lines;
    struct checked_copy *checked = context;
    struct buffer *code = &checked->copy.code;
    for (size_t i = 0; i < line->anatomy.access_count; i++) {
        x86_add_check(code, &line->anatomy.accesses[i]);
        *LIST_APPEND(&checked->sites) =
            (struct check_site){{(uint32_t)line->instruction->address, (uint32_t)code->size},
                                line->anatomy.accesses[i]};
    }
}

void checks_make(struct checked_copy *checked, const struct binary *binary, uint64_t end)
{
    x86_add_stubs(&checked->copy.code);
    copy_make(&checked->copy, binary, end, &(struct prober){checked, choose, add_checks, NULL});
}

static int against_site(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key, own = ((const struct check_site *)item)->point.offset;
    return (offset > own) - (offset < own);
}

const struct check_site *checks_find(const struct checked_copy *checked, uint64_t offset)
{
    if (!checked->sites.count)
        return NULL;
    return bsearch(&offset, checked->sites.items, checked->sites.count,
                   sizeof *checked->sites.items, against_site);
}

void checks_free(struct checked_copy *checked)
{
    copy_free(&checked->copy);
    free(checked->sites.items);
}
