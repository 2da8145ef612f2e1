"""What a trial found, by symfuzz's triage, and the folder that keeps it."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from contenders import Find
from cost import BUILD
from fuzzers import Trial

MEASURES = {"sites": "crash sites", "hashes": "stack hashes"}
Key = tuple[str, str, int]  # of a trial: its program, its contender and its number
Record = TypeVar("Record")  # a dataclass that holds what one trial found


@dataclass(frozen=True)
class Result:
    build: str  # a digest of symfuzz
    seconds: float
    rate: float  # runs per second
    finds: int  # distinct files handed to triage
    times: dict[str, list[float]]  # by measure: when each site or hash was first found, in order
    blocks: int | None = None  # that its corpus covers, if it keeps one

    def __str__(self) -> str:
        return (f"sites {len(self.times['sites'])}, hashes {len(self.times['hashes'])}, "
                f"files {self.finds}")


def digest(binary: Path) -> str:
    return hashlib.sha256(binary.read_bytes()).hexdigest()[:12]


def earliest(finds: list[Find]) -> dict[bytes, float]:
    """When each distinct file was first found, in order."""
    times: dict[bytes, float] = {}
    for find in sorted(finds, key=lambda find: find.seconds):
        times.setdefault(find.content, max(0.0, round(find.seconds, 1)))
    return times


def triage(trial: Trial, times: dict[bytes, float]) -> dict[str, list[float]]:
    """One worker takes the files in order, so each bug's original input is its first find."""
    if not times:
        return {measure: [] for measure in MEASURES}
    (trial.folder / "finds").mkdir()
    for index, content in enumerate(times):
        (trial.folder / "finds" / f"{index:07}{trial.program.seed.suffix}").write_bytes(content)
    trial.execute([trial.symfuzz, "triage", "-i", "finds", "--seed", trial.program.seed,
                   "-o", "triaged", "-j", 1, "--no-minimize", "--without", "heap-check",
                   "--", *trial.program.argv])
    report = trial.report("triaged")
    if report["runs"] < len(times):
        raise trial.failure("symfuzz triage")
    found = {bug["id"]: times[(trial.folder / "triaged" / bug["original"]).read_bytes()]
             for bug in report["bugs"]}
    return {"sites": sorted(min(found[bug] for bug in site["bugs"]) for site in report["sites"]),
            "hashes": sorted(found.values())}


def count_blocks(trial: Trial, corpus: Path) -> int:
    trial.execute([BUILD / "bench-blocks", corpus, trial.program.seed, *trial.program.argv])
    if not (count := re.search(r"^(\d+) blocks$", trial.log(), re.MULTILINE)):
        raise trial.failure("bench-blocks")
    return int(count[1])


class Store(Generic[Record]):
    """A line for each finished trial. It holds what was counted, and nothing of any input."""

    def __init__(self, folder: Path, budget: str, make: Callable[..., Record]) -> None:
        note = folder / "budget.txt"
        if not note.exists():
            write_whole(note, budget + "\n")
        if (earlier := note.read_text().strip()) != budget:
            raise SystemExit(f"{folder} holds trials of {earlier}, not of {budget}. "
                             "Give the same budget, or another folder with -o.")
        self.path = folder / "trials.jsonl"
        self.trials: dict[Key, Record] = {}
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                program, contender, trial, fields = json.loads(line)
                self.trials[program, contender, trial] = make(**fields)
            except (ValueError, TypeError):
                raise SystemExit(f"line {number} of {self.path} is damaged. "
                                 "Remove it to run that trial again.") from None

    def save(self, key: Key, record: Record) -> None:
        self.trials[key] = record
        write_whole(self.path, "".join(
            json.dumps([*each, vars(self.trials[each])], separators=(",", ":")) + "\n"
            for each in sorted(self.trials)))


def write_whole(path: Path, text: str) -> None:
    """An interruption leaves all of the file or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
