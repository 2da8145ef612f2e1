#!/usr/bin/env python3
"""Measures how a campaign's speed, memory and resuming change with the size of its corpus.

docs/benchmarking.md gives the method.
"""

import argparse
import json
import os
import random
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import table
from fuzzers import SYMFUZZ, version
from programs import FOLDER

KEY = 0x9e3779b97f4a7c15  # of rooms.c
ENTRY_SIZE = 21000
ROUNDS = 3  # the sizes take turns, as the speed of a machine drifts
RUN_TIME = 20


def entry(room: int) -> bytes:
    opening = (room * pow(KEY, -1, 2**64) % 2**64).to_bytes(8, "little")
    return opening + random.Random(room).randbytes(ENTRY_SIZE - len(opening))


def progress(folder: Path) -> tuple[int, float, int]:
    done = subprocess.run([SYMFUZZ, "report", folder / "out", "--json"], capture_output=True)
    report = json.loads(done.stdout)
    return report["runs"], report["seconds"], report["coverage"]


def start(folder: Path, *budget: object) -> subprocess.Popen[bytes]:
    with open(folder / "log", "wb") as log:
        return subprocess.Popen(
            [SYMFUZZ, "fuzz", "-i", "seed.dat", "-o", "out", "-j1", "--sync", "shared",
             "--without", "trimming",  # or else a small corpus would soon have shorter entries
             *map(str, budget), "--", folder.parent / "rooms", "@@"],
            cwd=folder, stdout=log, stderr=log)


def fuzz(folder: Path, *budget: object) -> tuple[float, float]:
    """Returns the seconds that the command took, and the most megabytes that it held."""
    began = time.monotonic()
    _, status, usage = os.wait4(start(folder, *budget).pid, 0)
    if status:
        raise SystemExit(f"symfuzz failed: see {folder / 'log'}")
    return time.monotonic() - began, usage.ru_maxrss / 1024


def grow(folder: Path, size: int) -> None:
    """The entries come as a shard's finds would, and symfuzz keeps its own copies."""
    (folder / "shared").mkdir(parents=True)
    (folder / "seed.dat").write_bytes(entry(0))
    fuzz(folder, "--runs", 1)
    for room in range(1, size):
        (folder / "shared" / f"{room}.dat").write_bytes(entry(room))
    campaign = start(folder)
    while campaign.poll() is None and progress(folder)[2] < size:
        time.sleep(5)
    campaign.terminate()
    campaign.wait()
    for path in (folder / "shared").glob("*.dat"):
        path.unlink()


@dataclass(frozen=True)
class Round:
    rate: float  # runs per second
    memory: float  # megabytes
    resuming: float  # seconds
    keeps_coverage: bool


def measure(folder: Path, size: int) -> Round:
    runs, _, _ = progress(folder)
    resuming, _ = fuzz(folder, "--runs", runs + 1)
    runs, seconds, coverage = progress(folder)
    (folder / "shared" / f"new-{coverage}.dat").write_bytes(entry(max(size, coverage) + 100))
    _, memory = fuzz(folder, "--time", round(seconds) + RUN_TIME)
    later = progress(folder)
    return Round((later[0] - runs) / (later[1] - seconds), memory, resuming, later[2] > coverage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="kept for the next time")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10000, 100000])
    options = parser.parse_args()
    output: Path = options.output.resolve()
    output.mkdir(exist_ok=True)
    subprocess.run(["cc", "-O1", "-DROOMS=131071", "-DDOOR=17", "-o", output / "rooms",
                    FOLDER.parent / "tests" / "programs" / "rooms.c"], check=True)
    for size in options.sizes:
        if not (output / str(size)).exists():
            grow(output / str(size), size)
    table.header("entries", "MB on disk", "runs a second", "MB in memory", "seconds to resume",
                 "new coverage kept")
    turns = [[measure(output / str(size), size) for size in options.sizes] for _ in range(ROUNDS)]
    for size, rounds in zip(options.sizes, zip(*turns)):
        table.row(size, round(size * ENTRY_SIZE / 1e6), round(mean(each.rate for each in rounds)),
                  round(max(each.memory for each in rounds)),
                  f"{max(each.resuming for each in rounds):.1f}",
                  "yes" if all(each.keeps_coverage for each in rounds) else "no")
    print(f"\n{version(SYMFUZZ)}")


if __name__ == "__main__":
    main()
