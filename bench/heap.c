/* bench-heap TABLE, run in the table's folder: runs each row's first sample plainly and under the
 * heap checker, and says whether the status and the output are the same. */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "campaign/batch_table.h"
#include "campaign/rig.h"

static bool hear(struct runner *runner, const struct input *input, struct buffer *said,
                 struct error *error)
{
    struct run_options options = runner->options;
    options.keep_stdout = true;
    struct run run;
    if (!target_run(runner->target, input, &options, &run, error))
        return false;
    AUTO_BUFFER output = {0};
    target_output(runner->target, MEGABYTE, &output);
    /* The name of the run's folder is random. */
    static const char start[] = "/symfuzz-";
    for (uint8_t *at = output.data, *end = at + output.size;
         at && (at = memmem(at, (size_t)(end - at), start, strlen(start))); at++)
        memset(at + 1, 0, LESSER(strlen("symfuzz-XXXXXX"), (size_t)(end - at - 1)));
    buffer_printf(said, "%d %d ", run.end, run.status);
    buffer_append(said, output.data, output.size);
    return true;
}

static const char *compare(const struct batch_row *row, struct error *error)
{
    static atomic_bool never;
    struct campaign_options options = {.settings.command = row->command, .stop = &never};
    AUTO_BUFFER bytes = {0};
    if (!file_read(*row->samples.items, "the sample", MAX_SEED_SIZE, &bytes, error))
        return error->text;
    struct input input = {bytes.data, bytes.size,
                          .extension = names_extension(*row->samples.items)};
    CLEANUP(rig_close) struct rig rig = {0};
    rig_take_settings(&rig, &(struct settings){0}, &options.settings);
    if (!rig_open(&rig, &options, &input, true, EXECUTOR_SPAWN, error))
        return error->text;
    struct runner *checked = runners_find(&rig.runners, CHECKER_HEAP);
    AUTO_BUFFER one = {0};
    AUTO_BUFFER other = {0};
    if (!checked)
        return "not checked";
    if (!hear(&rig.runners.plain, &input, &one, error) || !hear(checked, &input, &other, error))
        return error->text;
    return one.size == other.size && !memcmp(one.data, other.data, one.size) ? "same" : "DIFFERENT";
}

int main(int count, char **words)
{
    AUTO_BATCH_TABLE table = {0};
    struct error error = {"usage: bench-heap TABLE", false};
    if (count != 2 || !batch_table_load(&table, words[1], &error)) {
        notice("%s", error.text);
        return 2;
    }
    LIST_EACH (row, &table)
        printf("%s\t%s\n", row->name, compare(row, &error));
    return 0;
}
