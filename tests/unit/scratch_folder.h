/* Runs a test in a new, empty working folder. */
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "unit.h"

#define IN_SCRATCH_FOLDER(test) \
    cmocka_unit_test_setup_teardown(test, scratch_folder_enter, scratch_folder_leave)

static inline int scratch_folder_enter(void **state)
{
    char *folder = *state = text_copy("/tmp/unit-XXXXXX");
    return !mkdtemp(folder) || chdir(folder);
}

static inline int scratch_folder_leave(void **state)
{
    AUTO_FREE char *folder = *state;
    return chdir("/") || !file_remove_tree(AT_FDCWD, folder);
}

/* Makes the folders on the way too. */
static inline void scratch_folder_write(const char *path, const char *text)
{
    struct error error;
    AUTO_FREE char *parent = text_format("%.*s.", (int)(file_base_name(path) - path), path);
    assert_true(file_make_folder(parent, &error));
    assert_true(file_save(path, text, strlen(text), false, &error));
}
