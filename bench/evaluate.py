#!/usr/bin/env python3
"""Compares fuzzers by the bugs that they find, on one core each and with equal budgets.

The same command resumes an interrupted evaluation. docs/benchmarking.md gives the method.
"""

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import builds
import contenders
import programs
import summary
import turns
from contenders import Contender
from fuzzers import SYMFUZZ, Trial
from programs import Program
from results import (MEASURES, Key, Result, Store, count_blocks, digest, earliest, triage,
                     write_whole)
from turns import GRACE, positive


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    turns.add_options(parser, trials=5)
    parser.add_argument("--contenders", nargs="+", default=[], metavar="NAME",
                        help="the first is compared with the others; by default: "
                        + " ".join(contenders.usual_names()))
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--seconds", type=positive, default=60, help="for each trial (default 60)")
    budget.add_argument("--runs", type=positive, help="equal runs instead, for symfuzz only")
    return parser.parse_args(arguments)


def choose_contenders(options: argparse.Namespace) -> list[Contender]:
    names = dict.fromkeys(options.contenders or contenders.usual_names())
    chosen = [contenders.parse(name, options.output) for name in names]
    if not options.runs:
        return chosen
    if options.contenders and not all(contender.counts_runs for contender in chosen):
        raise SystemExit("--runs compares only symfuzz's strategies. For the rest use --seconds.")
    return [contender for contender in chosen if contender.counts_runs]


def run_trial(contender: Contender, number: int, trial: Trial,
              instrumented: Program | None) -> Result:
    build = digest(SYMFUZZ)
    start = time.monotonic()
    haul = contender.run(trial, number, instrumented)
    elapsed = time.monotonic() - start
    turns.check_length(trial, contender.name, elapsed)
    seconds = round(elapsed, 3) if trial.runs else trial.seconds
    times = earliest([find for find in haul.finds if find.seconds <= seconds + GRACE])
    (trial.folder / "log").rename(trial.folder / "fuzzer.log")
    return Result(build, seconds, round(haul.rate, 1), len(times), triage(trial, times),
                  count_blocks(trial, haul.corpus) if haul.corpus else None)


def run_trials(keys: list[Key], chosen: dict[str, Program], field: dict[str, Contender],
               options: argparse.Namespace, store: Store[Result]) -> None:
    if not SYMFUZZ.exists():
        raise SystemExit(f"{SYMFUZZ} is missing. Run make, or set SYMFUZZ_BUILD.")
    for name in {contender for _, contender, _ in keys}:
        field[name].check()
    with tempfile.TemporaryDirectory(prefix="drivers-") as drivers:
        plain = {name: builds.plain(chosen[name], Path(drivers))
                 for name in {program for program, _, _ in keys}}
        instrumented = {name: builds.instrumented(chosen[name], Path(drivers))
                        for name in {key[0] for key in keys if field[key[1]].needs_source}}

        def run(key: Key, folder: Path, core: int) -> Result:
            program, contender, number = key
            trial = Trial(plain[program], folder, options.seconds, (core,), options.runs)
            return run_trial(field[contender], number, trial, instrumented.get(program))

        turns.run(keys, run, store, options)


def publish(results: summary.Results, budget: str, folder: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()) as tables:
        summary.print_tables(results, budget)
    write_whole(folder / "summary.md", tables.getvalue())
    for measure in MEASURES:
        write_whole(folder / f"{measure}.svg", summary.picture(results, measure))
    print(tables.getvalue(), end="")


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse_options(arguments)
    chosen = {program.name: program for program in programs.load(options.programs, more=True)}
    field = {contender.name: contender for contender in choose_contenders(options)}
    keys = [key for key in turns.schedule(list(chosen), list(field), options.trials)
            if field[key[1]].enters(chosen[key[0]])]
    if not keys:
        raise SystemExit("afl-source runs only on drivers. Add one, such as --programs stb-png.")
    budget = f"{options.runs} runs" if options.runs else f"{options.seconds} seconds"
    store = Store(options.output, budget, Result)
    if remaining := [key for key in keys if key not in store.trials]:
        run_trials(remaining, chosen, field, options, store)
    results = {program.name: {contender.name: [store.trials[program.name, contender.name, n + 1]
                                               for n in range(options.trials)]
                              for contender in field.values() if contender.enters(program)}
               for program in chosen.values()}
    publish({name: entries for name, entries in results.items() if entries}, budget, options.output)


if __name__ == "__main__":
    main()
