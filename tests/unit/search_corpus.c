#include "scratch_folder.h"
#include "search/corpus/corpus_index.h"
#include "store/input_folder.h"
#include "store/store.h"

enum {
    FEATURES = 300,
    INPUTS = 1500,
    CACHE_LIMIT = 20000
};

static struct seed seed = {.record = {"0123456789abcdef", .extension = ".x"}};
static const struct seeds seeds = {&seed, 1, 1};

/* What each input does, and the reference: all that any input has done. */
static struct inputs {
    struct features of[INPUTS];
    uint64_t least[FEATURES]; /* distance; UINT64_MAX if no input has the feature */
} inputs;

static uint64_t id_of(size_t index)
{
    static const uint64_t tags[] = {TAG_BLOCK, TAG_DISTANCE, TAG_COUNTER, TAG_COUNTER + 3};
    return tags[index % COUNT_OF(tags)] << 32 | index;
}

static int status_of(uint32_t number)
{
    return (int)((number + 256) % 257) - 1;
}

/* An input starts with its number. */
static void add_input(struct corpus *corpus, uint32_t number, struct rng *rng)
{
    struct features *features = &inputs.of[number];
    for (size_t i = 0; i < FEATURES; i++)
        if (!rng_below(rng, 2 + i * i / 100))
            *LIST_APPEND(features) = (struct feature){
                id_of(i), feature_tag(id_of(i)) == TAG_DISTANCE ? rng_below(rng, 1000) : 0};
    bool is_new = false;
    LIST_EACH (feature, features) {
        uint64_t *least = &inputs.least[(uint32_t)feature->id];
        is_new |= feature->distance < *least;
        *least = LESSER(*least, feature->distance);
    }
    struct progress_made progress = corpus_judge(corpus, features);
    assert_int_equal(progress.edges || progress.counts || progress.closer, is_new);
    AUTO_BUFFER bytes = {0};
    buffer_resize(&bytes, sizeof number + rng_below(rng, 2000));
    memcpy(memset(bytes.data, 0, bytes.size), &number, sizeof number);
    struct entry_facts facts = {
        .size = bytes.size, .cost = 1 + rng_unit(rng), .effort = 1, .status = status_of(number)};
    names_digest(facts.digest, bytes.data, bytes.size, ".x");
    AUTO_FREE char *name = corpus_file_name(corpus, &facts);
    if (!is_new)
        return;
    assert_true(input_folder_put(corpus->folder, name, &bytes, &(struct error){0}));
    struct corpus_entry *entry = corpus_add(corpus, &facts, features);
    corpus_give_body(corpus, entry, &bytes, NULL);
    corpus_unpin(corpus, entry);
}

/* The files alone must do all that any input has done. */
static void assert_nothing_is_lost(struct corpus *corpus)
{
    AUTO_WORDS names = {0};
    input_folder_list(corpus->folder, &names);
    assert_int_equal(names.count, corpus->entries.count);
    uint64_t least[FEATURES];
    memset(least, 0xff, sizeof least);
    LIST_EACH (entry, &corpus->entries) {
        uint32_t number;
        assert_true(corpus_pin(corpus, *entry));
        memcpy(&number, (*entry)->body->bytes.data, sizeof number);
        corpus_unpin(corpus, *entry);
        assert_int_equal((*entry)->facts.status, status_of(number));
        assert_in_range(corpus->cache_size, 1, 2 * CACHE_LIMIT);
        LIST_EACH (feature, &inputs.of[number])
            least[(uint32_t)feature->id] = LESSER(least[(uint32_t)feature->id], feature->distance);
    }
    assert_memory_equal(least, inputs.least, sizeof least);
}

static void reopen(struct corpus *corpus, struct store *store, const char *build, size_t *waiting)
{
    struct error error;
    store_begin(store);
    corpus_save(corpus, "one", &store->database);
    assert_true(store_commit(store, &error));
    corpus_free(corpus);
    *corpus = (struct corpus){"out/corpus", &seeds, .cache_limit = CACHE_LIMIT};
    CLEANUP(corpus_files_close) struct corpus_files files = {0};
    assert_true(corpus_files_open(&files, "out", NULL, &error));
    corpus_load(corpus, &files, build, &store->database);
    *waiting = files.waiting.count;
}

static void retiring_and_resuming_lose_no_feature(void **state)
{
    (void)state;
    CLEANUP(corpus_free) struct corpus corpus = {"out/corpus", &seeds, .cache_limit = CACHE_LIMIT};
    CLEANUP(store_close) struct store store;
    AUTO_RECORD record = {0};
    assert_true(store_open(&store, "out", &record, &(struct error){0}));
    memset(inputs.least, 0xff, sizeof inputs.least);
    struct rng rng = rng_stream(1, 0);
    size_t waiting, retired = 0;
    for (uint32_t number = 0; number < INPUTS; number++) {
        add_input(&corpus, number, &rng);
        if (number % 100 != 99)
            continue;
        assert_nothing_is_lost(&corpus);
        retired += corpus.added - corpus.entries.count;
        size_t features = corpus.features.count;
        reopen(&corpus, &store, "one", &waiting);
        assert_int_equal(waiting, 0);
        assert_int_equal(corpus.features.count, features);
        assert_nothing_is_lost(&corpus);
    }
    assert_in_range(retired, 50, SIZE_MAX);

    size_t count = corpus.entries.count;
    reopen(&corpus, &store, "another", &waiting);
    assert_int_equal(waiting, count);
    assert_int_equal(corpus.entries.count, 0);
    for (size_t i = 0; i < INPUTS; i++)
        free(inputs.of[i].items);
}

static void an_entry_whose_file_has_gone_retires(void **state)
{
    (void)state;
    CLEANUP(corpus_free) struct corpus corpus = {".", &seeds, .cache_limit = CACHE_LIMIT};
    struct features features[] = {{&(struct feature){1, 0}, 1, 1}, {&(struct feature){2, 0}, 1, 1}};
    struct corpus_entry *gone = corpus_add(&corpus, &(struct entry_facts){.digest = "a"}, features);
    corpus_unpin(&corpus, gone);
    corpus_unpin(&corpus, corpus_add(&corpus, &(struct entry_facts){.digest = "b"}, features + 1));
    assert_int_equal(corpus_judge(&corpus, features).edges, 0);
    assert_false(corpus_pin(&corpus, gone));
    assert_int_equal(corpus_judge(&corpus, features).edges, 1);
    CLEANUP(fallbacks_free) struct fallbacks fallbacks;
    log_take_fallbacks(&fallbacks);
    assert_string_equal(fallbacks.items->name, "unreadable-file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(retiring_and_resuming_lose_no_feature),
        IN_SCRATCH_FOLDER(an_entry_whose_file_has_gone_retires),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
