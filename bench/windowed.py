#!/usr/bin/env python3
"""Measures how many runs a second a campaign makes of a viewer that never exits."""

import argparse

import builds
import programs
import table
from fuzzers import Trial, symfuzz, trial_folder, usable_cores

VIEWER = programs.Program(
    name="mupdf-x11",
    package="mupdf",
    seed=programs.FOLDER / "seeds" / "page.pdf",
    argv=("/usr/lib/mupdf/mupdf-x11", "@@"),
    environment={},
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    options = parser.parse_args()
    with trial_folder() as folder:
        trial = Trial(builds.plain(VIEWER, folder), folder, options.seconds, (usable_cores()[-1],))
        rate = symfuzz(trial, "--gui", "-r", 0.004, "--rng-seed", 1)
    table.header("program", "runs/s")
    table.row(VIEWER.name, rate)


if __name__ == "__main__":
    main()
