#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "unit.h"

static struct error error;

static int enter_new_folder(void **state)
{
    char *folder = *state = text_copy("/tmp/base-file-XXXXXX");
    return !mkdtemp(folder) || chdir(folder);
}

static int remove_folder(void **state)
{
    AUTO_FREE char *folder = *state;
    return chdir("/") || !file_remove_tree(AT_FDCWD, folder);
}

static void save(const char *path, const char *text)
{
    assert_true(file_save(path, text, strlen(text), false, &error));
}

static void check_listing(const char *path, const char *expected)
{
    AUTO_WORDS names = {0};
    assert_true(file_list(AT_FDCWD, path, &names));
    AUTO_FREE char *line = text_command_line(&names);
    assert_string_equal(line, expected);
}

static void saving_replaces_the_file_and_leaves_no_draft(void **state)
{
    (void)state;
    save("note", "a longer text");
    assert_true(file_save("note", "x\0y", 3, true, &error));
    AUTO_BUFFER content = {0};
    assert_true(file_read("note", "the note", 3, &content, &error));
    assert_int_equal(content.size, 3);
    assert_memory_equal(content.data, "x\0y", 3);
    assert_int_equal(content.capacity, 4);
    check_listing(".", "note");

    assert_true(file_make_folder("folder", &error));
    assert_false(file_save("folder", "x", 1, false, &error));
    assert_non_null(strstr(error.text, "cannot write folder"));
    check_listing(".", "folder note");
}

static void reading_fails_with_the_cause(void **state)
{
    (void)state;
    AUTO_BUFFER content = {0};
    assert_false(file_read("absent", "the seed", 10, &content, &error));
    assert_non_null(strstr(error.text, "the seed absent: No such file"));
    assert_false(file_read(".", "the seed", 1 << 20, &content, &error));
    assert_non_null(strstr(error.text, "directory"));
    save("four", "1234");
    assert_false(file_read_at(AT_FDCWD, "four", 3, &content));
    assert_int_equal(errno, EFBIG);
}

static void files_of_unknown_size_are_read_up_to_the_limit(void **state)
{
    (void)state;
    AUTO_BUFFER content = {0};
    assert_true(file_read_at(AT_FDCWD, "/proc/self/status", 1 << 20, &content));
    assert_true(text_starts_with(buffer_text(&content), "Name:"));
    assert_false(file_read("/dev/zero", "the seed", 1 << 20, &content, &error));
    assert_non_null(strstr(error.text, "limit of 1 MB"));
}

static void folders_are_made_with_their_parents(void **state)
{
    (void)state;
    assert_true(file_make_folder("a//b/c/", &error));
    assert_true(file_make_folder("a/b", &error));
    save("a/b/z", "");
    save("a/b/.hidden", "");
    check_listing("a/b", ".hidden c z");
    assert_false(file_make_folder("a/b/z/below", &error));
}

static void a_file_does_not_pass_for_a_folder(void **state)
{
    (void)state;
    save("taken", "");
    assert_false(file_make_folder("taken", &error));
    assert_non_null(strstr(error.text, "Not a directory"));
    assert_false(file_make_folder("", &error));
}

static void removal_takes_any_depth_and_follows_no_link(void **state)
{
    (void)state;
    assert_true(file_make_folder("kept", &error) && file_make_folder("tree", &error));
    save("kept/file", "");
    assert_int_equal(symlink("../kept", "tree/link"), 0);
    int folder = open("tree", O_RDONLY);
    for (int depth = 0; depth < 1500; depth++) {
        assert_int_equal(mkdirat(folder, "level", 0700), 0);
        int inner = openat(folder, "level", O_RDONLY);
        assert_int_equal(fchmod(folder, 0), 0);
        close(folder);
        folder = inner;
    }
    close(folder);
    assert_true(file_remove_tree(AT_FDCWD, "tree"));
    assert_true(file_remove_tree(AT_FDCWD, "tree"));
    check_listing(".", "kept");
    check_listing("kept", "file");
}

static void paths_are_made_absolute(void **state)
{
    (void)state;
    assert_int_equal(chdir("/usr"), 0);
    AUTO_FREE char *relative = file_absolute(".//./bin/../x");
    assert_string_equal(relative, "/usr/bin/../x");
    assert_string_equal(file_base_name(relative), "x");
    assert_int_equal(chdir("/"), 0);
    AUTO_FREE char *from_root = file_absolute("x");
    assert_string_equal(from_root, "/x");
    assert_null(file_helper("absent", &error));
    assert_non_null(strstr(error.text, "libexec/symfuzz/absent"));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(saving_replaces_the_file_and_leaves_no_draft),
        IN_FOLDER(reading_fails_with_the_cause),
        IN_FOLDER(files_of_unknown_size_are_read_up_to_the_limit),
        IN_FOLDER(folders_are_made_with_their_parents),
        IN_FOLDER(a_file_does_not_pass_for_a_folder),
        IN_FOLDER(removal_takes_any_depth_and_follows_no_link),
        IN_FOLDER(paths_are_made_absolute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
