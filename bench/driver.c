#include "driver.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "exec/survey.h"

void require(bool done, const char *message)
{
    if (!done) {
        notice("%s", message);
        exit(2);
    }
}

void driver_open(struct driver *driver, char **words)
{
    struct error error;
    *driver = (struct driver){.options = {.seconds = 10, .memory = 1024 * MEGABYTE}};
    require(file_read(words[0], "the input", MAX_SEED_SIZE, &driver->content, &error), error.text);
    const char *dot = strrchr(file_base_name(words[0]), '.');
    driver->input = (struct input){
        .data = driver->content.data, .size = driver->content.size, .extension = dot ? dot : ""};

    AUTO_WORDS command = {0};
    while (*++words)
        words_add(&command, *words);
    struct survey survey = {0};
    require(program_init(&driver->program, &command, NULL, &error) &&
                target_survey(&driver->program, &driver->input, &driver->options, NULL, &survey,
                              &error),
            error.text);
    require(survey.read_input, "the program never read its input");
    survey_free(&survey);
    driver->target = target_open(&(struct target_setup){.program = &driver->program});
}

void driver_close(struct driver *driver)
{
    target_close(driver->target);
    program_free(&driver->program);
    buffer_free(&driver->content);
}

void mark_hits(const struct run_options *options, const struct run *run)
{
    for (size_t i = 0; run->end == RUN_EXITED && i < run->hit_count; i++)
        coverage_mark(options->coverage, run->hits[i]);
}
