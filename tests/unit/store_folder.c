#include "scratch_folder.h"
#include "store/merge.h"
#include "store/store.h"

#define ID "0123456789ab"

static struct error error;

/* One shard of two, which has met the one bug `hits` times, with this input. */
static void write_shard(const char *folder, uint64_t shard, uint64_t hits, const char *input)
{
    AUTO_RECORD record = {0};
    CLEANUP(store_close) struct store store;
    assert_true(store_open(&store, folder, &record, &error));
    CLEANUP(words_free) struct words command = {0};
    words_add(&command, "demo");
    words_add(&command, "");
    struct settings settings = {.command = command,
                                .home = "/",
                                .program_digest = "00000000000000aa",
                                .strategy = "fixed",
                                .executor = "fork",
                                .rng_seed = UINT64_MAX,
                                .run_seconds = 1,
                                .run_memory = 1};
    struct frame frame = {.module = "demo", .offset = 16};
    struct entry entry = {.finding = {.identity = {.id = ID}, .kind = "abort", .site = "demo+0x10"},
                          .extension = ".png",
                          .source = "seed.png"};
    entry.finding.frames.items = &frame;
    entry.finding.frames.count = 1;
    AUTO_BUFFER bytes = {0};
    buffer_printf(&bytes, "%s", input);
    entry_measure(&entry, &bytes, NULL);
    for (enum entry_file file = 0; file < ENTRY_FILES; file++)
        assert_true(store_save_file(&store, &entry, file, &bytes, &error));

    CLEANUP(part_free)
    struct part part = {
        .family = "00000000000000ff", .shard = shard, .shards = 2, .runs = hits * 10};
    names_digest(part.key, &shard, sizeof shard, "");
    *LIST_APPEND(&part.hits) = (struct hit_count){ID, hits};
    store_begin(&store);
    settings_write(&settings, &store.database);
    entry_write(&entry, &store.database);
    part_write(&part, &store.database);
    assert_true(store_commit(&store, &error));
}

static void tamper(const char *sql)
{
    CLEANUP(database_close) struct database database;
    database_open(&database, "a/campaign.db", DATABASE_WRITE);
    database_script(&database, sql);
    assert_true(database_check(&database, &error));
}

static bool merge(const char *first, const char *second)
{
    AUTO_WORDS campaigns = {0};
    words_add(&campaigns, first);
    words_add(&campaigns, second);
    return merge_campaigns("all", &campaigns, &error);
}

static void what_is_written_is_read_back(void **state)
{
    (void)state;
    write_shard("a", 1, 3, "xyz");
    AUTO_RECORD record = {0};
    assert_true(store_read("a", &record, &error));
    assert_int_equal(record.settings.command.count, 2);
    assert_int_equal(record.settings.rng_seed, UINT64_MAX);
    assert_null(record.settings.fixup);
    const struct entry *entry = record_find(&record, ID);
    assert_int_equal(entry->hits, 3);
    assert_int_equal(entry->flipped_bits, NO_FLIP_COUNT);
    assert_int_equal(entry->finding.frames.items->offset, 16);
}

static void values_that_could_lead_outside_the_folder_are_damage(void **state)
{
    (void)state;
    static const char *const edits[] = {
        "UPDATE findings SET id = '../../../etc'",
        "UPDATE findings SET extension = './../../x'",
        "UPDATE findings SET seed = '../secret'",
        "UPDATE findings SET class = 3",
        "UPDATE findings SET kind = NULL",
        "UPDATE parts SET shards = 1e15",
        "UPDATE parts SET seconds = -1",
        "UPDATE settings SET value = 'no final NUL' WHERE name = 'command'",
        "DELETE FROM settings WHERE name = 'home'",
        "INSERT INTO seeds VALUES ('/etc/passwd', '', 'x', 1, 0, 0, 0)",
        "ALTER TABLE files RENAME TO f; CREATE VIEW files AS SELECT * FROM f"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        write_shard("a", 1, 1, "x");
        tamper(edits[i]);
        AUTO_RECORD record = {0};
        assert_false(store_read("a", &record, &error));
        assert_non_null(strstr(error.text, "damaged"));
        assert_true(file_remove_tree(AT_FDCWD, "a"));
    }
}

static void stored_text_comes_back_printable(void **state)
{
    (void)state;
    write_shard("a", 1, 1, "x");
    tamper("UPDATE findings SET kind = char(27) || '[2J', output = CAST(x'610aff' AS TEXT)");
    AUTO_RECORD record = {0};
    assert_true(store_read("a", &record, &error));
    assert_string_equal(record.entries.items->finding.kind, "\\x1b[2J");
    assert_string_equal(record.entries.items->finding.output, "a\n\\xff");
}

static void merge_follows_no_link(void **state)
{
    (void)state;
    write_shard("a", 1, 1, "x");
    scratch_folder_write("private", "secret");
    assert_int_equal(unlink("a/bugs/" ID "/original.png"), 0);
    assert_int_equal(symlink("../../../private", "a/bugs/" ID "/original.png"), 0);
    assert_false(merge("a", "a"));
    assert_non_null(strstr(error.text, "link"));
    assert_int_not_equal(access("all", F_OK), 0);
}

static void a_later_state_of_a_shard_replaces_the_earlier(void **state)
{
    (void)state;
    write_shard("early", 1, 2, "long");
    write_shard("late", 1, 5, "long");
    write_shard("other", 2, 100, "s");
    assert_true(merge("early", "other"));
    assert_true(merge("late", "early"));
    assert_true(merge("all", "other"));
    AUTO_RECORD record = {0};
    assert_true(store_read("all", &record, &error));
    assert_int_equal(record.parts.count, 2);
    assert_int_equal(record.entries.items->hits, 105);
    AUTO_BUFFER input = {0};
    assert_true(store_read_file("all", "bugs/" ID "/minimized.png", &input, &error));
    assert_string_equal(buffer_text(&input), "s");
}

static void only_safe_extensions_are_kept(void **state)
{
    (void)state;
    assert_string_equal(names_extension("a.b/archive.tar.gz"), ".gz");
    static const char *const none[] = {"a.b/plain", ".hidden",
                                       "dot.",      "id:1,time:0.5,op:flip",
                                       "x.a b",     "x.abcdefghijklmnopqrstuvw"};
    for (size_t i = 0; i < COUNT_OF(none); i++)
        assert_string_equal(names_extension(none[i]), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(what_is_written_is_read_back),
        IN_SCRATCH_FOLDER(values_that_could_lead_outside_the_folder_are_damage),
        IN_SCRATCH_FOLDER(stored_text_comes_back_printable),
        IN_SCRATCH_FOLDER(merge_follows_no_link),
        IN_SCRATCH_FOLDER(a_later_state_of_a_shard_replaces_the_earlier),
        cmocka_unit_test(only_safe_extensions_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
