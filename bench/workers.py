#!/usr/bin/env python3
"""What a second worker adds: one worker, two in one campaign, and two separate campaigns."""

import argparse
from statistics import geometric_mean

import programs
import table
from fuzzers import Trial, on_cores, symfuzz, trial_folder, usable_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="all by default")
    parser.add_argument("--seconds", type=int, default=20)
    options = parser.parse_args()
    cores = usable_cores()[-2:]
    if len(cores) < 2:
        raise SystemExit("This needs two cores.")

    def rate(program: programs.Program, *own_cores: int) -> float:
        with trial_folder() as folder:
            trial = Trial(program, folder, options.seconds, own_cores)
            return symfuzz(trial, "-r", 0.004, "--rng-seed", 1)

    table.header("program", "one worker, runs/s", "two workers ÷ one",
                 "two workers ÷ two campaigns")
    ratios = []
    for program in programs.load(options.programs):
        one, two = rate(program, cores[0]), rate(program, *cores)
        apart = sum(on_cores(rate, [program, program], cores))
        ratios.append((two / one, two / apart))
        table.row(program.name, one, *ratios[-1])
    table.row("geometric mean", "", *map(geometric_mean, zip(*ratios)))


if __name__ == "__main__":
    main()
