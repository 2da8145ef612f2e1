"""Finds the source line of ASan's first error for each input, outside any fuzzer."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import fuzzers
from fuzzers import Trial
from sources import Build

TIME_LIMIT = 2  # seconds for one input: twenty times the fuzzers' usual limit, for ASan's slowness
KILLED = 137  # the status of a run that passed that limit
# A huge allocation fails as it would without ASan. Symbolizing is done once, for all the reports.
ASAN_OPTIONS = "detect_leaks=0:allocator_may_return_null=1:hard_rss_limit_mb=4096:symbolize=0"


@dataclass(frozen=True)
class Verdict:
    kind: str = ""  # ASan's name for the error, if there was one
    line: str = ""  # FILE:LINE, if the error's stack passes through the program's own source
    timed_out: bool = False


def first_error(report: str, binary: str) -> tuple[str, list[int]]:
    """The error's kind, and the offsets of its frames in the binary, from the top down."""
    error = re.search(r"ERROR: AddressSanitizer:? (?:attempting )?([\w-]+)(.*?)(?:\n\n|\Z)", report,
                      re.DOTALL)
    if not error:
        return "", []
    return error[1], [int(offset, 16) for offset in
                      re.findall(rf"\({re.escape(binary)}\+(0x[0-9a-f]+)\)", error[2])]


def own_lines(build: Build, offsets: set[int]) -> dict[int, str]:
    """The innermost line at each offset that is the program's own, and not a system header's."""
    listing = subprocess.check_output(["addr2line", "-a", "-i", "-e", build.program.argv[0]],
                                      input="".join(f"{at:#x}\n" for at in offsets), text=True)
    lines: dict[int, str] = {}
    for offset, places in re.findall(r"^(0x\w+)\n((?:(?!0x).*\n)+)", listing, re.MULTILINE):
        for file, number in re.findall(r"^(.*):([1-9]\d*)", places, re.MULTILINE):
            if (path := Path(os.path.normpath(file))).is_relative_to(build.tree):
                lines.setdefault(int(offset, 16), f"{path.relative_to(build.tree)}:{number}")
    return lines


def run_all(trial: Trial, inputs: list[Path]) -> list[int]:
    """Each input's exit status. Addresses are fixed, so that a wild pointer has one verdict."""
    script = ""
    for number, source in enumerate(inputs):
        copy = Path(f"{number}{trial.program.seed.suffix}")
        (trial.folder / copy).write_bytes(source.read_bytes())
        script += (f"ASAN_OPTIONS={ASAN_OPTIONS}:log_path=report-{number} timeout -s KILL "
                   f"{TIME_LIMIT} {shlex.join(trial.program.command(copy))} >/dev/null 2>&1\n"
                   "echo status $?\n")
    (trial.folder / "script").write_text(script)
    trial.execute(fuzzers.confined(trial.folder, ["setarch", "-R", "sh", "script"]))
    statuses = re.findall(r"^status (\d+)$", trial.log(), re.MULTILINE)
    if len(statuses) != len(inputs):
        raise trial.failure("the judge")
    return list(map(int, statuses))


def judge(trial: Trial, build: Build, inputs: Iterable[Path]) -> dict[Path, Verdict]:
    """Runs the inputs on an ASan build, on the trial's core, and leaves its reports in judge/."""
    files = list(inputs)
    folder = trial.folder / "judge"
    folder.mkdir()
    statuses = run_all(replace(trial, program=build.program, folder=folder), files)
    errors = {int(path.stem.removeprefix("report-")):
              first_error(path.read_text(errors="replace"), build.program.argv[0])
              for path in folder.glob("report-*")}
    lines = own_lines(build, {at for _, offsets in errors.values() for at in offsets})
    verdicts = {}
    for number, file in enumerate(files):
        kind, offsets = errors.get(number, ("", []))
        verdicts[file] = Verdict(kind, next((lines[at] for at in offsets if at in lines), ""),
                                 statuses[number] == KILLED)
    return verdicts
