#!/usr/bin/env python3
"""Measures `symfuzz analyze` on the benchmark: the flips that it advises, its processor time
against Valgrind's with no tool, and its peak memory. The status is 1 if it misses a goal."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import programs
from cost import BUILD

MIN_FLIPS = 16  # a saturated analysis gives 10, whatever the program
MAX_SLOWDOWN = 2.0
MAX_MEGABYTES = 500
ALLOWED_MISSES = 2  # of the first two goals
SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    errors: str
    seconds: float
    megabytes: float


def tree_peak(pid: int) -> int:
    """The peak resident kilobytes of a process and of its living descendants, summed."""
    try:
        status = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
        children = [
            int(child)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in status if line.startswith("VmHWM:"))
    return own + sum(map(tree_peak, children))


def measure(command: list[str], environment: dict[str, str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "stdout"), Path(folder, "stderr")
        with open(out, "wb") as stdout, open(err, "wb") as stderr:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        peak = 0
        while True:
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if ended:
                break
            peak = max(peak, tree_peak(process.pid))
            time.sleep(SAMPLE_SECONDS)
        process.returncode = os.waitstatus_to_exitcode(status)
        return Run(
            status=process.returncode,
            output=out.read_text(errors="replace"),
            errors=err.read_text(errors="replace"),
            seconds=usage.ru_utime + usage.ru_stime,
            megabytes=max(peak, usage.ru_maxrss) / 1024,
        )


def judge(symfuzz: Path, program: programs.Program, repeats: int) -> tuple[bool, bool, bool]:
    """Prints the program's row, and says which of the three goals it meets."""
    analyze = [str(symfuzz), "analyze", "-i", str(program.seed), "--json", "--", *program.argv]
    no_tool = ["valgrind", "--tool=none", "--quiet", *program.command(program.seed)]
    runs, baselines = [], []
    for _ in range(repeats):
        runs.append(measure(analyze, program.environment))
        if runs[-1].status:
            print(f"{program.name:10} no map: {runs[-1].errors.strip()}")
            return False, False, False
        baselines.append(measure(no_tool, program.environment))
        if baselines[-1].status:
            raise SystemExit(f"{program.name} fails under Valgrind:\n{baselines[-1].errors}")

    result = json.loads(runs[0].output)
    seconds = statistics.median(run.seconds for run in runs)
    baseline = statistics.median(run.seconds for run in baselines)
    megabytes = max(run.megabytes for run in runs)
    notes = ["partial"] if result["partial"] else []
    notes += ["varies"] if len({run.output for run in runs}) > 1 else []
    print(
        f"{program.name:10} {result['bits']:7} {result['mean_dependence']:7.1f} "
        f"{result['flips']:5} {seconds:7.2f} {baseline:7.2f} {seconds / baseline:6.2f} "
        f"{megabytes:5.0f}  {' '.join(notes)}".rstrip(),
        flush=True,
    )
    return (
        result["flips"] >= MIN_FLIPS,
        seconds <= MAX_SLOWDOWN * baseline,
        megabytes < MAX_MEGABYTES,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help="by default, all")
    parser.add_argument("--repeats", type=int, default=3, help="times are the median of this many")
    options = parser.parse_args()
    symfuzz = BUILD / "symfuzz"
    chosen = programs.load(options.names)
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not symfuzz.exists():
        parser.error(f"{symfuzz} is missing. Run make, or set SYMFUZZ_BUILD.")
    missing = [program.package for program in chosen if not program.installed()]
    if missing:
        parser.error(f"install these packages first: {' '.join(missing)}")

    print(f"{'program':10} {'bits':>7} {'mean d':>7} {'K':>5} {'CPU s':>7} {'none s':>7}", end="")
    print(f" {'ratio':>6} {'MB':>5}")
    met = [sum(goal) for goal in zip(*(judge(symfuzz, each, options.repeats) for each in chosen))]
    goals = (
        (f"K of at least {MIN_FLIPS}", ALLOWED_MISSES),
        (f"at most {MAX_SLOWDOWN:g} times the CPU of --tool=none", ALLOWED_MISSES),
        (f"a map in under {MAX_MEGABYTES} MB", 0),
    )
    passed = True
    for count, (goal, misses) in zip(met, goals):
        enough = count >= len(chosen) - misses
        print(f"{goal}: {count} of {len(chosen)}{'' if enough else ', too few'}")
        passed &= enough
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
