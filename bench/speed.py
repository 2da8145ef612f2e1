#!/usr/bin/env python3
"""Runs per second on valid seeds: a bare spawn loop and each executor, taking turns on one core.

Rates are medians of the rounds. A ratio is the median of each round's own ratio.
"""

import argparse
import re
from collections import defaultdict
from statistics import geometric_mean, median

import programs
import table
from cost import BUILD
from fuzzers import Trial, symfuzz, trial_folder, usable_cores

EXECUTORS = ("spawn", "fork", "snapshot")


def measure(trial: Trial, rounds: int) -> dict[str, list[float]]:
    """An executor that refuses the program is given the rate of the one that stands in for it."""
    trial.execute([BUILD / "bench-executors", trial.seconds, rounds, trial.program.seed,
                   *trial.program.argv])
    rates: dict[str, list[float]] = defaultdict(list)
    rate = 0.0
    for name, figure in re.findall(r"^(\w+) ([\d.]+|refused)", trial.log(), re.MULTILINE):
        rate = rate if figure == "refused" else float(figure)
        rates[name].append(rate)
    if len(rates["snapshot"]) != rounds:
        raise trial.failure("bench-executors")
    return rates


def automatic_choice(trial: Trial) -> str:
    symfuzz(Trial(trial.program, trial.folder, 3, trial.cores), "-r", 0.004)
    return str(re.findall(r"executor (\w+), strategy", trial.log())[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="all by default")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each turn")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    table.header("program", "bare loop, runs/s", *(f"`{name}` ×" for name in EXECUTORS),
                 "coverage on ÷ off", "`auto` picks")
    ratios: dict[str, list[float]] = defaultdict(list)
    for program in programs.load(options.programs):
        with trial_folder() as folder:
            trial = Trial(program, folder, options.seconds, (usable_cores()[-1],))
            rates = measure(trial, options.rounds)
            choice = automatic_choice(trial)
        for name in EXECUTORS:
            ratios[name].append(median(a / b for a, b in zip(rates[name], rates["bare"])))
        ratios["covered"].append(median(a / b for a, b in zip(rates["covered"], rates["snapshot"])))
        table.row(program.name, median(rates["bare"]), *(each[-1] for each in ratios.values()),
                  choice)
    table.row("geometric mean", "", *map(geometric_mean, ratios.values()), "")


if __name__ == "__main__":
    main()
