"""The benchmark programs, with their seeds.

targets.tsv lists the ten on which speed is measured. more-targets.tsv lists those that only the
evaluation uses.
"""

import csv
import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
# TeX's converters start a script to make each font that a mutant names, whatever MKTEXTFM says. It
# takes a hundred times as long as their own run, so every fuzzer gets one that fails at once.
SEARCH_PATH = f"{FOLDER / 'stubs'}:{os.environ['PATH']}"


@dataclass(frozen=True)
class Program:
    name: str
    package: str  # the Debian package that holds it
    seed: Path
    argv: tuple[str, ...]  # "@@" stands for the input file
    environment: dict[str, str]  # to add to the caller's own
    driver: tuple[str, ...] = ()  # for one that is built here: a file in drivers/, and its flags

    def installed(self) -> bool:
        return shutil.which(self.argv[0]) is not None

    def command(self, input_file: Path) -> list[str]:
        """The command for a plain run on one file."""
        return [word.replace("@@", str(input_file)) for word in self.argv]


def read_rows(name: str) -> list[dict[str, str]]:
    with open(FOLDER / name, newline="", encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_table(name: str) -> list[Program]:
    return [
        Program(
            name=row["name"],
            package=row["package"],
            seed=FOLDER / "seeds" / row["sample"],
            argv=tuple(shlex.split(row["command"])),
            environment=dict(pair.split("=", 1) for pair in
                             (*shlex.split(row["environment"]), f"PATH={SEARCH_PATH}")),
            driver=tuple(shlex.split(row.get("driver") or "")),
        )
        for row in read_rows(name)
    ]


def load(names: Sequence[str] = (), more: bool = False) -> list[Program]:
    """The programs named, or else the ten, and with `more` the rest too.

    Drivers, which need building, come only with `more`. Exits with a message if a name is unknown.
    """
    ten = read_table("targets.tsv")
    rest = [program for program in read_table("more-targets.tsv") if more or not program.driver]
    programs = {program.name: program for program in ten + rest}
    for name in names:
        if name not in programs:
            raise SystemExit(f"{name} is not in the benchmark. Choose from: {' '.join(programs)}")
    if names:
        return [programs[name] for name in names]
    return ten + rest if more else ten
