#!/usr/bin/env python3
"""Compares fuzzers by the source lines at which their inputs make ASan report its first error.

The same command resumes an interrupted comparison. docs/benchmarking.md gives the method.
"""

import argparse
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import fuzzers
import programs
import sources
import table
import turns
from contenders import require
from fuzzers import SYMFUZZ, Trial
from judge import Verdict, judge
from results import Key, Store, digest
from sources import Build
from summary import spread

# The builds that each contender needs, with the one that it fuzzes first.
FLAVOURS = {
    "baseline": ("plain",),
    "default": ("plain",),
    "check-with": ("plain", "asan"),
    "afl": ("afl", "afl-cmplog"),
    "afl-asan": ("afl-asan", "afl-cmplog"),
}
AFL = ("afl", "afl-asan")
BETTER_AFL = "better AFL++"
RATIOS = [(ours, theirs) for theirs in ("baseline", BETTER_AFL)
          for ours in ("default", "check-with")]


@dataclass(frozen=True)
class Entry:
    """What a contender hands to the judge."""
    version: str
    rate: float  # runs per second
    inputs: list[Path]
    shown: Sequence[Path] = ()  # one for each entry of its summary; judged, but not scored


@dataclass(frozen=True)
class Score:
    version: str  # symfuzz's commit and a digest of its binary, or AFL++'s version
    rate: float
    inputs: int  # how many were judged
    errors: int  # of those, how many ASan objected to
    timeouts: int  # and how many passed the judge's time limit
    lines: list[str]
    shown: int = 0  # entries in symfuzz's summary
    shown_lines: int = 0  # the distinct lines among their inputs, one for each entry

    def __str__(self) -> str:
        return (f"lines {len(self.lines)}, inputs {self.inputs}, errors {self.errors}, "
                f"timeouts {self.timeouts}")


def version(symfuzz: Path) -> str:
    """The commit is that of the checkout around the binary, so the digest tells a stale build."""
    commit = subprocess.run(["git", "-C", symfuzz.parent, "describe", "--always", "--dirty"],
                            capture_output=True, text=True).stdout.strip()
    return f"{commit or 'unknown commit'} (binary {digest(symfuzz)})"


def run_symfuzz(trial: Trial, *options: object) -> Entry:
    before = version(trial.symfuzz)
    rate = fuzzers.symfuzz(trial, *options)
    report, out = trial.report("out"), trial.folder / "out"
    return Entry(before, rate, [out / bug["input"] for bug in report["bugs"]],
                 [out / entry["input"] for entry in report.get("defects", report["bugs"])])


def run_afl(trial: Trial, cmplog: Build, folders: Sequence[str]) -> Entry:
    """Without AFL_IGNORE_TIMEOUTS, confirming hangs can take most of a short trial."""
    rate = fuzzers.afl(trial, fuzzers.afl_tool("afl-fuzz"), "-c", cmplog.program.argv[0],
                       settings={"AFL_IGNORE_TIMEOUTS": "1"})
    out = trial.folder / "out" / "default"
    return Entry("AFL" + fuzzers.afl_statistics(trial)["afl_version"], rate,
                 [path for folder in folders for path in sorted((out / folder).glob("id:*"))])


def contend(key: Key, trial: Trial, builds: Mapping[str, Build], baseline: Path) -> Entry:
    _, contender, number = key
    if contender == "afl":  # which cannot see silent errors, so its whole queue is judged too
        return run_afl(trial, builds["afl-cmplog"], ("crashes", "queue"))
    if contender == "afl-asan":
        return run_afl(trial, builds["afl-cmplog"], ("crashes",))
    if contender == "baseline":
        trial = replace(trial, symfuzz=baseline)
    checked = ("--check-with", builds["asan"].program.argv[0]) if contender == "check-with" else ()
    return run_symfuzz(trial, "--rng-seed", number, *checked)


def score(entry: Entry, judged: Mapping[Path, Verdict]) -> Score:
    verdicts = [judged[path] for path in entry.inputs]
    return Score(entry.version, round(entry.rate, 1), len(verdicts),
                 sum(bool(verdict.kind) for verdict in verdicts),
                 sum(verdict.timed_out for verdict in verdicts),
                 sorted({verdict.line for verdict in verdicts if verdict.line}), len(entry.shown),
                 len({judged[path].line for path in entry.shown} - {""}))


def check_judge(asan: Build) -> None:
    """A seed that ASan objects to would give every contender a line, and hide those behind it."""
    with fuzzers.trial_folder() as folder:
        trial = Trial(asan.program, folder, 0, tuple(fuzzers.usable_cores()))
        (verdict,) = judge(trial, asan, [asan.program.seed]).values()
    if verdict != Verdict():
        raise SystemExit(f"the ASan build of {asan.program.name} fails on its seed: {verdict}")


def prepare(keys: Sequence[Key], options: argparse.Namespace) -> dict[str, dict[str, Build]]:
    """The builds that the trials need, by program and flavour."""
    require("bwrap", "addr2line")
    names = {contender for _, contender, _ in keys}
    if "baseline" in names and not (options.baseline and options.baseline.is_file()):
        raise SystemExit("baseline needs an older symfuzz. Name its binary with --baseline.")
    if names & {"default", "check-with"} and not SYMFUZZ.exists():
        raise SystemExit(f"{SYMFUZZ} is missing. Run make, or set SYMFUZZ_BUILD.")
    flavours = sorted({"asan"}.union(*(FLAVOURS[name] for name in names)))
    builds = {program.name: {flavour: sources.build(program, flavour, options.builds)
                             for flavour in flavours}
              for program in programs.load(sorted({program for program, _, _ in keys}))}
    for each in builds.values():
        check_judge(each["asan"])
    return builds


def run_trials(keys: Sequence[Key], options: argparse.Namespace, store: Store[Score]) -> None:
    builds = prepare(keys, options)

    def run(key: Key, folder: Path, core: int) -> Score:
        own, contender = builds[key[0]], key[1]
        trial = Trial(own[FLAVOURS[contender][0]].program, folder, options.seconds, (core,))
        start = time.monotonic()
        entry = contend(key, trial, own, options.baseline)
        turns.check_length(trial, contender, time.monotonic() - start)
        verdicts = judge(trial, own["asan"], dict.fromkeys([*entry.inputs, *entry.shown]))
        (folder / "verdicts.tsv").write_text("".join(
            f"{number}\t{verdict.line}\t{verdict.kind}\t{path.relative_to(folder)}\n"
            for number, (path, verdict) in enumerate(verdicts.items())))
        return score(entry, verdicts)

    turns.run(keys, run, store, options)


def print_tables(scores: Mapping[str, Mapping[str, Sequence[Score]]]) -> None:
    """`scores` has the trials by program and then by contender."""
    counts = {program: {name: [len(trial.lines) for trial in trials]
                        for name, trials in row.items()} for program, row in scores.items()}
    contenders = list(next(iter(scores.values())))
    for row in counts.values():
        if peers := [row[name] for name in AFL if name in row]:
            row[BETTER_AFL] = max(peers, key=median)
    names = list(next(iter(counts.values())))
    medians = {program: {name: median(row[name]) for name in names}
               for program, row in counts.items()}
    sums = {name: sum(row[name] for row in medians.values()) for name in names}

    print("Distinct lines of ASan's first error: median (least–most).\n")
    table.header("program", *names)
    for program, row in counts.items():
        table.row(program, *(spread(row[name]) for name in names))
    table.row("sum of medians", *(f"{total:g}" for total in sums.values()))

    if pairs := [pair for pair in RATIOS if set(pair) <= set(names)]:
        print("\nRatios of the medians.\n")
        table.header("program", *(f"{ours} ÷ {theirs}" for ours, theirs in pairs))
        for label, line in (medians | {"sum of medians": sums}).items():
            table.row(label, *(f"{line[ours] / line[theirs]:.2f}" if line[theirs]
                               else f"{line[ours]:g} to 0" for ours, theirs in pairs))

    if ours := [name for name in contenders if name not in AFL]:
        print("\nEntries shown ÷ the distinct lines of their inputs: sums over the trials.\n")
        table.header("program", *ours)
        everything: Mapping[str, Sequence[Score]] = {
            name: [trial for row in scores.values() for trial in row[name]] for name in ours}
        for label, entries in {**scores, "all": everything}.items():
            table.row(label, *(f"{sum(trial.shown for trial in entries[name])} ÷ "
                               f"{sum(trial.shown_lines for trial in entries[name])}"
                               for name in ours))

    print("\nRuns a second: median.\n")
    table.header("program", *contenders)
    for program, entries in scores.items():
        table.row(program, *(median(trial.rate for trial in entries[name]) for name in contenders))
    print()
    for name in contenders:
        trials = [trial for entries in scores.values() for trial in entries[name]]
        print(f"- {name}: {', '.join(sorted({trial.version for trial in trials}))}. "
              f"{sum(trial.timeouts for trial in trials)} of "
              f"{sum(trial.inputs for trial in trials)} inputs passed the judge's time limit.")


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    turns.add_options(parser, trials=3)
    parser.add_argument("--contenders", nargs="+", choices=FLAVOURS, default=list(FLAVOURS),
                        metavar="NAME", help="by default all: " + " ".join(FLAVOURS))
    parser.add_argument("--seconds", type=turns.positive, default=60,
                        help="for each trial (default 60)")
    parser.add_argument("--builds", type=turns.outside_checkout,
                        help="a folder outside the checkout for the programs' sources and builds")
    parser.add_argument("--baseline", type=lambda word: Path(word).resolve(), metavar="SYMFUZZ",
                        help="the older binary that the contender baseline runs")
    options = parser.parse_args(arguments)
    known = list(sources.recipes())
    if not set(options.programs) <= set(known):
        parser.error(f"--programs: choose from {' '.join(known)}")
    options.programs = list(dict.fromkeys(options.programs or known))
    options.contenders = list(dict.fromkeys(options.contenders))
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse_options(arguments)
    store = Store(options.output, f"{options.seconds} seconds", Score)
    keys = turns.schedule(options.programs, options.contenders, options.trials)
    if remaining := [key for key in keys if key not in store.trials]:
        if not options.builds:
            raise SystemExit(f"{len(remaining)} trials are still to be run. "
                             "Name a folder for the programs' builds with --builds.")
        run_trials(remaining, options, store)
    print_tables({program: {name: [store.trials[program, name, number + 1]
                                   for number in range(options.trials)]
                            for name in options.contenders} for program in options.programs})


if __name__ == "__main__":
    main()
