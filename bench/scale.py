#!/usr/bin/env python3
"""Measures how long a campaign takes to run its first mutant as the seeds grow tenfold.

Each figure is for a whole campaign of one run, start-up check and analysis included.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from cost import EXAMPLE, EXAMPLE_SEED, Cost, measure


def padding(content: bytes) -> bytes:
    """A chunk that the example program reads and ignores."""
    return b"#" + bytes([len(content)]) + content


def one_large_seed(folder: Path, megabytes: int) -> None:
    chunk = padding(bytes(254))
    chunks = (megabytes << 20) // len(chunk)
    (folder / "large.img").write_bytes(EXAMPLE_SEED.read_bytes() + chunk * chunks)


def many_seeds(folder: Path, count: int) -> None:
    picture = EXAMPLE_SEED.read_bytes()
    for number in range(count):
        path = folder / str(number % 100) / f"{number}.img"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(picture + padding(b"%d" % number))


def first_mutant(write_seeds: Callable[[Path, int], None], size: int, options: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        seeds = Path(folder, "seeds")
        seeds.mkdir()
        write_seeds(seeds, size)
        return measure("fuzz", "-i", seeds, "-o", f"{folder}/out", "--runs", 1, "--rng-seed", 1,
                       *options, "--", *EXAMPLE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to fuzz.")
    options = parser.parse_known_args()[1]
    print(f"{'input':>14} {'seconds':>9} {'peak MB':>9}")
    for write_seeds, size, unit in ((one_large_seed, 5, "MB"), (many_seeds, 1000, "seeds")):
        costs = []
        for amount in (size, 10 * size):
            cost = first_mutant(write_seeds, amount, options)
            costs.append(cost)
            print(f"{f'{amount:,} {unit}':>14} {cost.seconds:9.2f} {cost.megabytes:9.1f}")
        small, large = costs
        print(f"{'growth':>14} {large.seconds / small.seconds:8.1f}x "
              f"{large.megabytes / small.megabytes:8.1f}x", flush=True)


if __name__ == "__main__":
    main()
