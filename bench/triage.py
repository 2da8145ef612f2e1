#!/usr/bin/env python3
"""Checks triage against plain runs and gdb.

Each bug marked as reproducing every time must crash a run that symfuzz has no part in, and its
site must be gdb's first frame outside the C library. Runaway recursion dies at a varying place, so
there the site may be any of gdb's frames. Exits with status 1 if a check fails.

bubblewrap keeps these runs off the network, and their writes inside a temporary folder.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import programs
from cost import BUILD
from fuzzers import FAULTS, confined

RUNTIME = re.compile(r"(libc|libm|libstdc\+\+|libgcc_s)\.so|ld-linux|\[")
PATIENCE = 60  # seconds for one run
COLUMNS = ("bugs", "every time", "crash plain", "gdb agrees")

# Runs in gdb. Prints each frame as a file's name and an address in that file.
LIST_FRAMES = """
import gdb
rows = [line.split() for line in open(f"/proc/{gdb.selected_inferior().pid}/maps")]
maps = [([int(end, 16) for end in row[0].split("-")], row[5]) for row in rows if len(row) > 5]
frame = gdb.newest_frame()
while frame and frame.level() < 200:
    for (start, end), path in maps:
        if start <= frame.pc() < end and path.startswith("/"):
            movable = open(path, "rb").read(17)[16] == 3
            base = min(span[0] for span, other in maps if other == path) if movable else 0
            print(f"frame {path.rpartition('/')[2]}+{frame.pc() - base:#x}")
    frame = frame.older()
"""


def run_alone(
    command: list[str], crasher: Path, environment: Mapping[str, str]
) -> subprocess.CompletedProcess[bytes] | None:
    """Runs the command in a new folder, on a copy of the file. None if it does not end."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(crasher, Path(folder, "input" + crasher.suffix))
        named = any("@@" in word for word in command)
        with open(os.devnull if named else copy, "rb") as stdin:
            try:
                return subprocess.run(
                    confined(Path(folder), [word.replace("@@", str(copy)) for word in command]),
                    cwd=folder,
                    env={**os.environ, **environment, "DEBUGINFOD_URLS": ""},
                    stdin=stdin,
                    capture_output=True,
                    timeout=PATIENCE,
                )
            except subprocess.TimeoutExpired:
                return None


def gdb_sites(command: list[str], crasher: Path, environment: Mapping[str, str]) -> list[str]:
    steps = ["set disable-randomization off", "set backtrace past-main on", "run",
             f"python exec({LIST_FRAMES!r})"]
    gdb = ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent"]
    gdb += [word for step in steps for word in ("-ex", step)]
    done = run_alone([*gdb, "--args", *command], crasher, environment)
    sites = re.findall(r"frame (\S+\+0x[0-9a-f]+)$", done.stdout.decode("latin-1") if done else "",
                       re.MULTILINE)
    return [site for site in sites if not RUNTIME.match(site)]


def check(folder: Path, environment: Mapping[str, str]) -> Counter[str]:
    printed = subprocess.run([BUILD / "symfuzz", "report", folder, "--json"], capture_output=True)
    if printed.returncode == 2:
        raise SystemExit(printed.stderr.decode())
    report: dict[str, Any] = json.loads(printed.stdout)
    command = shlex.split(report["command"])
    if "/" in command[0]:
        command[0] = os.path.abspath(command[0])
    counts = Counter({"bugs": len(report["bugs"])})
    for bug in report["bugs"]:
        if bug["reproduced"]["crashes"] < bug["reproduced"]["tries"]:
            continue
        crasher = folder / bug["input"]
        done = run_alone(command, crasher, environment)
        crashed = done is not None and done.returncode - 128 in FAULTS
        sites = gdb_sites(command, crasher, environment)
        agrees = bug["site"] in (sites if bug["kind"] == "stack-exhaustion" else sites[:1])
        counts.update({"every time": 1, "crash plain": crashed, "gdb agrees": agrees})
        if not (crashed and agrees):
            print(f"{crasher}: {bug['kind']} at {bug['site']}; "
                  f"{'crashes' if crashed else 'does not crash'} alone; "
                  f"gdb has {sites[0] if sites else 'no frame'}", file=sys.stderr)
    return counts


def campaigns(
    names: list[str], seconds: int, parent: Path, options: list[str]
) -> Iterator[tuple[Path, Mapping[str, str]]]:
    for program in programs.load(names):
        if not program.installed():
            print(f"skipping {program.name}: install {program.package}", file=sys.stderr)
            continue
        folder = parent / program.name
        done = subprocess.run(
            [BUILD / "symfuzz", "fuzz", "-i", program.seed, "-o", folder, "--time", str(seconds),
             *options, "--", *program.argv],
            env={**os.environ, **program.environment},
            capture_output=True,
        )
        if done.returncode not in (0, 1):
            raise SystemExit(f"the campaign on {program.name} failed:\n{done.stderr.decode()}")
        yield folder, program.environment


def print_row(name: str, cells: Mapping[str, object]) -> None:
    print(f"{name:12}", *(f"{cells[column]!s:>12}" for column in COLUMNS), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="campaigns; by default, run new ones")
    parser.add_argument("--seconds", type=int, default=60, help="for each new campaign")
    parser.add_argument("--programs", nargs="+", default=[], help="by default, all")
    parser.add_argument("--keep", type=Path, help="a folder to leave the new campaigns in")
    parser.add_argument("--options", type=shlex.split, default=[], help="for fuzz, in one word")
    arguments = parser.parse_args()
    if not (shutil.which("gdb") and shutil.which("bwrap")):
        parser.error("install the packages gdb and bubblewrap")

    total: Counter[str] = Counter()
    print_row("campaign", dict(zip(COLUMNS, COLUMNS)))
    with tempfile.TemporaryDirectory() as scratch:
        parent = arguments.keep or Path(scratch)
        given: list[tuple[Path, Mapping[str, str]]] = [(path, {}) for path in arguments.folders]
        new = campaigns(arguments.programs, arguments.seconds, parent, arguments.options)
        for folder, environment in given or new:
            counts = check(folder, environment)
            print_row(folder.name, counts)
            total.update(counts)
    print_row("total", total)
    return 0 if total["every time"] == total["crash plain"] == total["gdb agrees"] else 1


if __name__ == "__main__":
    sys.exit(main())
