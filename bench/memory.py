#!/usr/bin/env python3
"""Resident memory of symfuzz and of its children at each tenth of one long campaign."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

import programs
import table
from cost import BUILD
from fuzzers import trial_folder


def megabytes(pid: int) -> float:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return 0.0
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


def children(pid: int) -> list[int]:
    listing = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True)
    return [int(child) for child in listing.stdout.split()]


def runs_so_far(campaign: Path) -> int:
    report = subprocess.run([BUILD / "symfuzz", "report", campaign, "--json"], capture_output=True)
    return 0 if report.returncode == 2 else int(json.loads(report.stdout)["runs"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="gif2rgb")
    parser.add_argument("--runs", type=int, default=10_000_000)
    options = parser.parse_args()
    (program,) = programs.load([options.program])
    table.header("runs", "symfuzz, MB", "its children, MB")
    with trial_folder() as folder, subprocess.Popen(
        [BUILD / "symfuzz", "fuzz", "-i", program.seed, "-o", folder / "out", "-r", "0.004", "-j1",
         "--", *program.argv],
        env={**os.environ, **program.environment},
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
    ) as campaign:
        try:
            for tenth in range(1, 11):
                while (runs := runs_so_far(folder / "out")) < options.runs * tenth // 10:
                    if campaign.poll() is not None:
                        raise SystemExit(f"The campaign on {program.name} ended early.")
                    time.sleep(1)
                table.row(runs, megabytes(campaign.pid),
                          sum(map(megabytes, children(campaign.pid))))
        finally:
            campaign.terminate()


if __name__ == "__main__":
    main()
