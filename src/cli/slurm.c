#include "cli/slurm.h"

#include <inttypes.h>

#include "cli/interrupt.h"
#include "cli/live.h"
#include "cluster/slurm.h"

bool slurm_wanted(const struct arguments *arguments)
{
    return arguments->slurm || arguments->sbatch.count || arguments->wait;
}

static bool check_options(const struct arguments *arguments, struct error *error)
{
    if (!arguments->slurm)
        return FAIL(error, "--sbatch and --wait go with --slurm.\nAdd --slurm N, for N shards.");
    return !arguments->campaign.shards ||
           FAIL(error, "--slurm makes the shards itself.\nLeave out --shard.");
}

static bool is_for_shards(const char *option)
{
    static const char *const kept_back[] = {"-o", "--slurm=", "--sbatch=", "--wait"};
    for (size_t i = 0; i < COUNT_OF(kept_back); i++)
        if (text_starts_with(option, kept_back[i]))
            return false;
    return true;
}

enum status slurm_run(const char *subcommand, struct arguments *arguments, struct error *error)
{
    AUTO_WORDS options = {0};
    LIST_EACH (option, &arguments->given)
        if (is_for_shards(*option))
            words_add(&options, *option);
    struct slurm_request request = {&arguments->campaign, subcommand, arguments->slurm, &options,
                                    &arguments->sbatch};
    struct slurm_jobs jobs;
    AUTO_KNOWN known = {0};
    if (!check_options(arguments, error) || !known_load(&known, arguments->known, error) ||
        !slurm_submit(&request, &jobs, error))
        return STATUS_FAILED;

    const char *folder = arguments->campaign.folder;
    AUTO_FREE char *shards = slurm_folder(folder);
    notice("submitted %" PRIu64 " shard%s as Slurm job %" PRIu64 ". Job %" PRIu64
           " will merge the results into %s.\nThe shards and their logs are in %s.",
           request.shards, text_plural(request.shards), jobs.array, jobs.merge, folder, shards);
    if (!arguments->wait)
        return STATUS_CLEAN;
    if (!slurm_wait(&request, &jobs, interrupt_catch(), error))
        return STATUS_FAILED;
    enum status status = live_report(folder, &known, arguments->json ? LIVE_JSON : 0, error);
    return slurm_check_shards(&request, error) ? status : STATUS_FAILED;
}
