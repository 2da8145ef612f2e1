/* Counts the blocks that a corpus covers, the same way for any fuzzer's.
 *
 *     bench-blocks CORPUS SEED PROGRAM ARGS... */
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "driver.h"

static void replay(struct driver *driver, const struct buffer *content)
{
    struct input input = {content->data, content->size, .extension = driver->input.extension};
    struct run run;
    struct error error;
    require(target_run(driver->target, &input, &driver->options, &run, &error), error.text);
    mark_hits(&driver->options, &run);
    require(!target_setback(driver->target, EXECUTOR_FORK)->reason,
            "the program cannot be covered");
}

int main(int count, char **words)
{
    require(count > 3, "usage: bench-blocks CORPUS SEED PROGRAM ARGS...");
    AUTO_CLOSE int corpus = open(words[1], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_WORDS names = {0};
    require(file_list(corpus, ".", &names), "cannot read the corpus");

    struct driver driver;
    struct coverage coverage = {.with_edges = false};
    driver_open(&driver, words + 2);
    driver.options.executor = EXECUTOR_FORK;
    driver.options.coverage = &coverage;
    driver.options.request.thorough = true;
    replay(&driver, &driver.content);
    AUTO_BUFFER content = {0};
    LIST_EACH (name, &names)
        if (file_read_at(corpus, *name, MAX_SEED_SIZE, &content))
            replay(&driver, &content);
    printf("%zu blocks\n", (size_t)coverage.seen);
    driver_close(&driver);
    coverage_free(&coverage);
    return 0;
}
