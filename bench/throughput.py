#!/usr/bin/env python3
"""Runs per second in whole campaigns at ratio 0.004: symfuzz, zzuf and AFL++'s QEMU mode.

Each gets one core, and they take turns program by program. AFL++ runs if AFL_PATH names a build
with QEMU mode. Start-up, crashes, hangs and triage all count against symfuzz's rate.
"""

import argparse
import shutil
from pathlib import Path
from statistics import geometric_mean, median

import programs
import table
from fuzzers import Trial, afl, afl_folder, on_cores, symfuzz, trial_folder, usable_cores, zzuf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="all by default")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--trials", type=int, default=1, help="rates are their medians")
    parser.add_argument("--cores", type=int, default=1, help="trials to run at once")
    parser.add_argument("--keep", type=Path, help="a folder for symfuzz's last campaigns")
    options = parser.parse_args()
    qemu = afl_folder()
    peers = ["zzuf", "AFL++"] if qemu else ["zzuf"]

    def run(job: tuple[programs.Program, str], core: int) -> float:
        program, fuzzer = job
        with trial_folder() as folder:
            trial = Trial(program, folder, options.seconds, (core,))
            if fuzzer == "zzuf":
                return zzuf(trial, "0.004")
            if qemu and fuzzer == "AFL++":
                return afl(trial, qemu / "afl-fuzz", "-Q")
            rate = symfuzz(trial, "-r", 0.004)
            if options.keep:
                shutil.rmtree(options.keep / program.name, ignore_errors=True)
                shutil.copytree(folder / "out", options.keep / program.name)
            return rate

    chosen = programs.load(options.programs)
    fuzzers = ["symfuzz", *peers]
    jobs = [(program, name) for program in chosen for name in fuzzers * options.trials]
    results = on_cores(run, jobs, usable_cores()[-options.cores:])
    table.header("program", *(f"{name}, runs/s" for name in fuzzers),
                 *(f"× {name}" for name in peers))
    ratios = []
    for program in chosen:
        rounds = [[next(results) for _ in fuzzers] for _ in range(options.trials)]
        rates = [median(column) for column in zip(*rounds)]
        ratios.append([rates[0] / rate for rate in rates[1:]])
        table.row(program.name, *rates, *ratios[-1])
    table.row("geometric mean", *[""] * len(fuzzers), *map(geometric_mean, zip(*ratios)))


if __name__ == "__main__":
    main()
