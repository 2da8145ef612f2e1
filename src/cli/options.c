#include "cli/options.h"

#include "cli/values.h"

#define ARGUMENT(field) offsetof(struct arguments, field)
#define CAMPAIGN(field) ARGUMENT(campaign.field)
#define SETTING(field) CAMPAIGN(settings.field)
#define TRACING(field) CAMPAIGN(analysis.tracing.field)

#define RUNNING (FUZZ | ANALYZE | TRIAGE | REPLAY)
#define JUDGING (FUZZ | TRIAGE | REPLAY)
#define ANALYZING (FUZZ | ANALYZE)

const struct option options[] = {
    {"-i", FUZZ, "PATH", value_add, CAMPAIGN(inputs), "a seed file or folder; may repeat"},
    {"-i", ANALYZE | MUTATE, "SEED", value_add, CAMPAIGN(inputs), "the seed file"},
    {"-i", TRIAGE, "PATH", value_add, CAMPAIGN(inputs),
     "a crashing file, or a fuzzer's output folder; may repeat"},
    {"--seed", TRIAGE, "FILE", value_text, CAMPAIGN(seed), "a valid file to minimize toward"},
    {"-o", FUZZ | TRIAGE | MERGE, "DIR", value_text, CAMPAIGN(folder),
     "the campaign folder (default symfuzz-out)"},
    {"--time", FUZZ, "T", value_duration, CAMPAIGN(seconds),
     "stop after this long in all: 90, 10m, 2h"},
    {"--runs", FUZZ, "N", value_count, CAMPAIGN(runs),
     "stop after exactly this many mutants in all"},
    {"-j", FUZZ | TRIAGE, "N", value_workers, CAMPAIGN(workers),
     "workers (default: one for each usable core)"},
    {"--strategy", FUZZ, "NAME", value_strategy, SETTING(strategy), "auto, paper, fixed or range"},
    {"-r", FUZZ | MUTATE, "R|LO:HI", value_ratio, CAMPAIGN(settings),
     "the share of bits to flip, or a span to draw it from"},
    {"--flips", MUTATE, "K", value_count, ARGUMENT(flips), "the number of bits to flip"},
    {"--rng-seed", FUZZ | MUTATE, "S", value_rng_seed, ARGUMENT(campaign),
     "the same S gives the same mutants"},
    {"--index", MUTATE, "I", value_number, ARGUMENT(index), "which mutant to make (default 0)"},
    {"--shard", FUZZ, "I/N", value_shard, ARGUMENT(campaign),
     "do the I-th of N equal shares, I from 1"},
    {"--slurm", FUZZ, "N", value_count, ARGUMENT(slurm),
     "submit N shards to Slurm, and a job that merges them"},
    {"--sbatch", FUZZ, "OPTION", value_add, ARGUMENT(sbatch),
     "pass this word to sbatch; may repeat"},
    {"--wait", FUZZ, NULL, value_switch, ARGUMENT(wait), "follow the Slurm jobs to their end"},
    {"--carry-over", FUZZ | TRIAGE, NULL, value_switch, CAMPAIGN(carry_over),
     "resume with a new build or command"},
    {"--executor", FUZZ | TRIAGE, "NAME", value_executor, CAMPAIGN(executor),
     "auto, spawn, fork or snapshot"},
    {"-t", JUDGING, "MS", value_milliseconds, SETTING(run_seconds),
     "the time limit for one run (default: from the seed)"},
    {"-m", JUDGING, "MB", value_megabytes, SETTING(run_memory),
     "the limit on one run's resident memory (default: from the seed)"},
    {"--input-name", RUNNING, "NAME", value_copy, SETTING(input_name),
     "for a program that reads a file of this fixed name"},
    {"--allow-write", RUNNING, "PATH", value_writable, SETTING(writable),
     "let the program write here too; may repeat"},
    {"--crash-exit", JUDGING, "N", value_exit_status, SETTING(crash_exits),
     "count this exit status as a crash; may repeat"},
    {"--fixup", FUZZ, "COMMAND", value_copy, SETTING(fixup),
     "repair each mutant: in place at @@, or else as a filter"},
    {"--known", JUDGING | REPORT | MERGE, "FILE", value_text, ARGUMENT(known),
     "ids or signatures of bugs that do not give status 1"},
    {"--analyze-with", ANALYZING, "PROGRAM", value_text, CAMPAIGN(analysis.plain_build),
     "analyse this build, one without a sanitizer, instead"},
    {"--loops", ANALYZING, "cut|keep", value_loops, TRACING(keep_loops),
     "whether control dependence is carried round loops (default cut)"},
    {"--assign", ANALYZING, NULL, value_switch, TRACING(assign),
     "make assigned values depend on the branches above them"},
    {"--estimator", ANALYZING, "exact|sample", value_estimator, CAMPAIGN(analysis.sample),
     "mean dependence by closed form (default) or by sampling"},
    {"--bit-counts", ANALYZING, "FILE", value_text, CAMPAIGN(analysis.bit_counts),
     "how many flipped bits bugs need (default: the paper's)"},
    {"--analysis-time", ANALYZING, "T", value_duration, TRACING(seconds),
     "the time budget for analysing one seed"},
    {"--analysis-memory", ANALYZING, "MB", value_megabytes, TRACING(memory),
     "the memory budget for analysing one seed"},
    {"--gdb", REPLAY, NULL, value_switch, ARGUMENT(gdb),
     "open gdb at the crash; this run is not confined"},
    {"--json", ANALYZE | REPORT, NULL, value_switch, ARGUMENT(json), "print JSON"},
    {"--help", ~0U, NULL, value_switch, ARGUMENT(help), "print this page"},
    {0},
};
