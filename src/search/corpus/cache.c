/* The bodies of entries: read from the disk when they are needed, and dropped when memory is full.
 */
#include <stdlib.h>
#include <string.h>

#include "mutate/repair/unpack.h"
#include "search/corpus/corpus.h"
#include "store/input_folder.h"

/* The one to drop is the least lately used of this many. */
#define DROP_CONTESTANTS 8

static void grow(struct corpus *corpus, struct corpus_entry *entry, size_t size)
{
    entry->body->memory += size;
    corpus->cache_size += size;
}

void corpus_drop_body(struct corpus *corpus, struct corpus_entry *entry)
{
    struct entry_body *body = entry->body;
    if (!body)
        return;
    struct corpus_entry *last = corpus->cached.items[--corpus->cached.count];
    corpus->cached.items[last->body->cached_at = body->cached_at] = last;
    corpus->cache_size -= body->memory;
    /* The sums that it learned are lost with it. Its analysis is stored, and will show them again.
     */
    entry->analysed &= !body->repairs;
    buffer_free(&body->bytes);
    buffer_free(&body->file);
    LIST_EACH (repairs, &body->all_repairs) {
        free((*repairs)->items);
        free(*repairs);
    }
    free(body->all_repairs.items);
    if (body->operands)
        operands_free((struct operands *)body->operands);
    free((void *)body->operands);
    taint_release(body->taint);
    free(body);
    entry->body = NULL;
}

static void make_room(struct corpus *corpus)
{
    struct rng rng = rng_stream(corpus->uses, 0);
    while (corpus->cache_size > corpus->cache_limit) {
        struct corpus_entry *oldest = NULL;
        for (int i = 0; i < DROP_CONTESTANTS; i++) {
            struct corpus_entry *entry =
                corpus->cached.items[rng_below(&rng, corpus->cached.count)];
            if (!entry->pins && (!oldest || entry->body->used_at < oldest->body->used_at))
                oldest = entry;
        }
        if (!oldest)
            return;
        corpus_drop_body(corpus, oldest);
    }
}

void corpus_give_body(struct corpus *corpus, struct corpus_entry *entry, const struct buffer *file,
                      const struct contents *contents)
{
    struct entry_body *body = entry->body = memory_zeroed(1, sizeof *body);
    body->cached_at = corpus->cached.count;
    body->used_at = ++corpus->uses;
    *LIST_APPEND(&corpus->cached) = entry;
    const struct buffer *bytes = contents ? &contents->bytes : file;
    buffer_assign(&body->bytes, bytes->data, bytes->size);
    if (contents) {
        buffer_assign(&body->file, file->data, file->size);
        corpus_set_repairs(corpus, entry, &contents->repairs);
    }
    grow(corpus, entry, sizeof *body + body->bytes.capacity + body->file.capacity);
    make_room(corpus);
}

static bool read_file(const struct corpus *corpus, const struct entry_facts *facts,
                      struct buffer *file)
{
    AUTO_FREE char *name = corpus_file_name(corpus, facts);
    if (input_folder_get(corpus->folder, name, file) && file->size == facts->size)
        return true;
    log_fallback("unreadable-file", 1, "going on without %s/%s: it has gone, or has changed.",
                 corpus->folder, name);
    return false;
}

bool corpus_pin(struct corpus *corpus, struct corpus_entry *entry)
{
    if (entry->body) {
        entry->pins++;
        entry->body->used_at = ++corpus->uses;
        return true;
    }
    AUTO_BUFFER file = {0};
    if (!read_file(corpus, &entry->facts, &file)) {
        if (corpus->entries.count > 1) {
            corpus_retire(corpus, entry);
            return false;
        }
        const struct buffer *seed = &corpus->seeds->items[entry->facts.seed].bytes;
        buffer_assign(&file, seed->data, seed->size);
    }
    AUTO_CONTENTS contents = {0};
    if (entry->facts.is_packed)
        unpack(&contents, file.data, file.size, !*entry->facts.parent);
    entry->pins++;
    corpus_give_body(corpus, entry, &file, contents.repairs.count ? &contents : NULL);
    return true;
}

void corpus_unpin(struct corpus *corpus, struct corpus_entry *entry)
{
    if (--entry->pins || !entry->is_retired)
        return;
    corpus_drop_body(corpus, entry);
    free(entry->features.items);
    free(entry);
}

struct corpus_entry *corpus_lend(struct corpus *corpus, const struct corpus_entry *parent,
                                 const struct buffer *bytes)
{
    struct corpus_entry *entry = memory_zeroed(1, sizeof *entry);
    *entry = (struct corpus_entry){parent->facts, .pins = 1, .is_retired = true};
    corpus_give_body(corpus, entry, bytes, NULL);
    return entry;
}

void corpus_set_repairs(struct corpus *corpus, struct corpus_entry *entry,
                        const struct repairs *repairs)
{
    struct repairs *copy = *LIST_APPEND(&entry->body->all_repairs) = memory_zeroed(1, sizeof *copy);
    repairs_assign(copy, repairs);
    grow(corpus, entry, copy->capacity * sizeof *copy->items);
    entry->body->repairs = copy;
}

bool corpus_set_operands(struct corpus *corpus, struct corpus_entry *entry,
                         const struct operands *operands)
{
    if (entry->body->operands || !operands_count(operands))
        return false;
    struct operands *copy = memory_zeroed(1, sizeof *copy);
    operands_copy(copy, operands);
    grow(corpus, entry,
         copy->numbers.capacity * sizeof(struct operand_pair) +
             copy->strings.capacity * sizeof(struct spelling_pair));
    entry->body->operands = copy;
    return true;
}

void corpus_set_taint(struct corpus *corpus, struct corpus_entry *entry, struct taint *taint)
{
    taint_release(entry->body->taint);
    entry->body->taint = taint_hold(taint);
    entry->body->is_own_taint = true;
    grow(corpus, entry, taint_memory(taint));
    struct corpus_entry *former = corpus->with_lengths;
    if (taint->lengths.count && !entry->is_retired)
        (corpus->with_lengths = entry)->pins++;
    else if (former == entry)
        corpus->with_lengths = NULL;
    else
        return;
    if (former)
        corpus_unpin(corpus, former);
}

void corpus_add_hints(struct corpus *corpus, struct corpus_entry *entry, struct taint *taint)
{
    if (!taint->traced.list.count)
        return;
    entry->pins++;
    *LIST_APPEND(&corpus->hinted) = (struct pending_hints){entry, taint_hold(taint), 0};
}
