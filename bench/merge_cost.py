#!/usr/bin/env python3
"""Measures how the time and memory of `symfuzz merge` grow with the number of shards."""

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cost import EXAMPLE, EXAMPLE_SEED, Cost, measure

RUNS_PER_SHARD = 300
TRIALS = 3
PROJECTED_SHARDS = 10_000


def make_shards(folder: Path, count: int) -> list[Path]:
    """Runs the shards of one real campaign on the example program."""

    def run(number: int) -> Path:
        shard = folder / str(number)
        measure("fuzz", "-i", EXAMPLE_SEED, "-o", shard, "-r", 0.01, "--rng-seed", 1, "-j", 1,
                "--runs", RUNS_PER_SHARD * count, "--shard", f"{number}/{count}", "--", *EXAMPLE)
        return shard

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(run, range(1, count + 1)))


def merge_cost(count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        shards = make_shards(Path(folder), count)
        trials = [measure("merge", "-o", f"{folder}/merged{n}", *shards) for n in range(TRIALS)]
    return min(trials, key=lambda cost: cost.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, nargs=2, default=[100, 1000], metavar=("FEW", "MANY"))
    few, many = parser.parse_args().shards
    if not 0 < few < many:
        parser.error("FEW must be positive and less than MANY")

    print(f"{'shards':>8} {'seconds':>9} {'peak MB':>9}")
    costs = {}
    for count in (few, many):
        cost = costs[count] = merge_cost(count)
        print(f"{count:8} {cost.seconds:9.2f} {cost.megabytes:9.1f}", flush=True)

    seconds = (costs[many].seconds - costs[few].seconds) / (many - few)
    megabytes = (costs[many].megabytes - costs[few].megabytes) / (many - few)
    more = PROJECTED_SHARDS - many
    print(f"Each shard adds {1000 * seconds:.2f} ms and {1024 * megabytes:.1f} KB.")
    print(f"That implies {costs[many].seconds + more * seconds:.0f} s and "
          f"{costs[many].megabytes + more * megabytes:.0f} MB for {PROJECTED_SHARDS:,} shards.")


if __name__ == "__main__":
    main()
