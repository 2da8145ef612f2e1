#!/usr/bin/env python3
"""Compares fuzzers by the bugs that they find, on one core each and with equal budgets.

The same command resumes an interrupted evaluation. docs/benchmarking.md gives the method.
"""

import argparse
import contextlib
import hashlib
import io
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import builds
import contenders
import programs
import summary
from contenders import Contender
from cost import BUILD, ROOT
from fuzzers import Trial, on_cores, trial_folder, usable_cores
from programs import Program
from results import MEASURES, Key, Result, Store, count_blocks, earliest, triage, write_whole

GRACE = 1.0  # seconds for a find under way at the end, as in symfuzz's own campaigns
LEAST_SHARE = 0.9  # of its time that a fuzzer must use; one that ends sooner was stopped


@dataclass(frozen=True)
class Job:
    program: Program
    contender: Contender
    number: int

    def key(self) -> Key:
        return self.program.name, self.contender.name, self.number


def positive(word: str) -> int:
    if int(word) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(word)


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder for results")
    parser.add_argument("--programs", nargs="+", default=[], metavar="NAME", help="all by default")
    parser.add_argument("--contenders", nargs="+", default=[], metavar="NAME",
                        help="the first is compared with the others; by default: "
                        + " ".join(contenders.usual_names()))
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--seconds", type=positive, default=60, help="for each trial (default 60)")
    budget.add_argument("--runs", type=positive, help="equal runs instead, for symfuzz only")
    parser.add_argument("--trials", type=positive, default=5, help="default 5")
    parser.add_argument("--cores", type=positive, default=1, help="trials to run at once")
    parser.add_argument("--keep", type=Path, help="a folder outside the checkout for each trial's "
                        "files, crashing inputs and corpus included")
    options = parser.parse_args(arguments)
    if options.cores > len(usable_cores()):
        parser.error(f"--cores: only {len(usable_cores())} can be used here")
    if options.keep and options.keep.resolve().is_relative_to(ROOT):
        parser.error("--keep: crashing inputs must stay out of the checkout")
    return options


def choose_contenders(options: argparse.Namespace) -> list[Contender]:
    names = dict.fromkeys(options.contenders or contenders.usual_names())
    chosen = [contenders.parse(name, options.output) for name in names]
    if not options.runs:
        return chosen
    if options.contenders and not all(contender.counts_runs for contender in chosen):
        raise SystemExit("--runs compares only symfuzz's strategies. For the rest use --seconds.")
    return [contender for contender in chosen if contender.counts_runs]


def schedule(chosen: list[Program], field: list[Contender], trials: int) -> list[Job]:
    """Contenders take turns, and start in rotation, so that a machine's drift favours none."""
    return [Job(program, field[(turn + number) % len(field)], number + 1)
            for number in range(trials) for program in chosen for turn in range(len(field))
            if field[(turn + number) % len(field)].enters(program)]


def run_trial(job: Job, trial: Trial, instrumented: Program | None) -> Result:
    build = hashlib.sha256((BUILD / "symfuzz").read_bytes()).hexdigest()[:12]
    start = time.monotonic()
    haul = job.contender.run(trial, job.number, instrumented)
    elapsed = time.monotonic() - start
    if not trial.runs and elapsed < LEAST_SHARE * trial.seconds - GRACE:
        raise trial.failure(job.contender.name)
    seconds = round(elapsed, 3) if trial.runs else trial.seconds
    times = earliest([find for find in haul.finds if find.seconds <= seconds + GRACE])
    (trial.folder / "log").rename(trial.folder / "fuzzer.log")
    return Result(build, seconds, round(haul.rate, 1), len(times), triage(trial, times),
                  count_blocks(trial, haul.corpus) if haul.corpus else None)


def run_jobs(jobs: list[Job], options: argparse.Namespace, store: Store, drivers: Path) -> None:
    if not (BUILD / "symfuzz").exists():
        raise SystemExit(f"{BUILD / 'symfuzz'} is missing. Run make, or set SYMFUZZ_BUILD.")
    for contender in {job.contender for job in jobs}:
        contender.check()
    needed = {job.program.name: job.program for job in jobs}
    plain = {name: builds.plain(program, drivers) for name, program in needed.items()}
    instrumented = {name: builds.instrumented(needed[name], drivers)
                    for name in {job.program.name for job in jobs if job.contender.needs_source}}

    def run(job: Job, core: int) -> Result:
        with trial_folder() as folder:
            trial = Trial(plain[job.program.name], folder, options.seconds, (core,), options.runs)
            result = run_trial(job, trial, instrumented.get(job.program.name))
            if options.keep:
                kept = options.keep.joinpath(*(quote(str(part), safe="+") for part in job.key()))
                shutil.rmtree(kept, ignore_errors=True)
                shutil.copytree(folder, kept, symlinks=True)
            return result

    # Only this thread saves, so a trial that Ctrl-C cut short is never taken for a whole one.
    results = on_cores(run, jobs, usable_cores()[-options.cores:])
    with contextlib.closing(results):
        for done, (job, result) in enumerate(zip(jobs, results), 1):
            store.save(job.key(), result)
            print(f"{done}/{len(jobs)} {job.program.name}, {job.contender.name}, "
                  f"trial {job.number}: sites {len(result.times['sites'])}, "
                  f"hashes {len(result.times['hashes'])}, files {result.finds}", file=sys.stderr)


def publish(results: summary.Results, budget: str, folder: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()) as tables:
        summary.print_tables(results, budget)
    write_whole(folder / "summary.md", tables.getvalue())
    for measure in MEASURES:
        write_whole(folder / f"{measure}.svg", summary.picture(results, measure))
    print(tables.getvalue(), end="")


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse_options(arguments)
    chosen = programs.load(list(dict.fromkeys(options.programs)), more=True)
    field = choose_contenders(options)
    jobs = schedule(chosen, field, options.trials)
    if not jobs:
        raise SystemExit("afl-source runs only on drivers. Add one, such as --programs stb-png.")
    budget = f"{options.runs} runs" if options.runs else f"{options.seconds} seconds"
    store = Store(options.output, budget)
    if remaining := [job for job in jobs if job.key() not in store.trials]:
        with tempfile.TemporaryDirectory(prefix="drivers-") as drivers:
            run_jobs(remaining, options, store, Path(drivers))
    results = {program.name: {contender.name: [store.trials[program.name, contender.name, n + 1]
                                               for n in range(options.trials)]
                              for contender in field if contender.enters(program)}
               for program in chosen}
    publish({name: entries for name, entries in results.items() if entries}, budget, options.output)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. The same command goes on from here.") from None
