"""The benchmark programs, as listed in targets.tsv, with their seeds."""

import csv
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Program:
    name: str
    package: str  # the Debian package that holds it
    seed: Path
    argv: tuple[str, ...]  # "@@" stands for the input file
    environment: dict[str, str]  # to add to the caller's own

    def installed(self) -> bool:
        return shutil.which(self.argv[0]) is not None

    def command(self, input_file: Path) -> list[str]:
        """The command for a plain run on one file."""
        return [word.replace("@@", str(input_file)) for word in self.argv]


def load(names: Sequence[str] = ()) -> list[Program]:
    """The programs named, or all of them. Exits with a message if a name is unknown."""
    with open(FOLDER / "targets.tsv", newline="", encoding="utf-8") as table:
        programs = {
            row["name"]: Program(
                name=row["name"],
                package=row["package"],
                seed=FOLDER / "seeds" / row["sample"],
                argv=tuple(shlex.split(row["command"])),
                environment=dict(pair.split("=", 1) for pair in shlex.split(row["environment"])),
            )
            for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        }
    for name in names:
        if name not in programs:
            raise SystemExit(f"{name} is not in the benchmark. Choose from: {' '.join(programs)}")
    return [programs[name] for name in names or programs]
