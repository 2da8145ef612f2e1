"""What a trial found, by symfuzz's triage, and the folder that keeps it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from contenders import Find
from cost import BUILD
from fuzzers import Trial

MEASURES = {"sites": "crash sites", "hashes": "stack hashes"}


@dataclass(frozen=True)
class Bug:
    id: str
    site: str
    kind: str
    seconds: float  # until its first find


@dataclass(frozen=True)
class Result:
    build: str  # a digest of symfuzz
    seconds: float
    rate: float  # runs per second
    finds: int  # distinct files handed to triage
    bugs: list[Bug]

    def times(self, measure: str) -> list[float]:
        """When each distinct site or hash was first found, in order."""
        first: dict[str, float] = {}
        for bug in sorted(self.bugs, key=lambda bug: bug.seconds):
            first.setdefault(bug.site if measure == "sites" else bug.id, bug.seconds)
        return list(first.values())


def earliest(finds: list[Find]) -> dict[bytes, float]:
    """When each distinct file was first found, in order."""
    times: dict[bytes, float] = {}
    for find in sorted(finds, key=lambda find: find.seconds):
        times.setdefault(find.content, max(0.0, round(find.seconds, 3)))
    return times


def triage(trial: Trial, times: dict[bytes, float]) -> list[Bug]:
    """One worker takes the files in order, so each bug's original input is its first find."""
    if not times:
        return []
    (trial.folder / "finds").mkdir()
    for index, content in enumerate(times):
        (trial.folder / "finds" / f"{index:07}{trial.program.seed.suffix}").write_bytes(content)
    trial.execute([BUILD / "symfuzz", "triage", "-i", "finds", "--seed", trial.program.seed,
                   "-o", "triaged", "-j", 1, "--no-minimize", "--", *trial.program.argv])
    report = trial.report("triaged")
    if report["runs"] < len(times):
        raise trial.failure("symfuzz triage")
    return [Bug(bug["id"], bug["site"], bug["kind"],
                times[(trial.folder / "triaged" / bug["original"]).read_bytes()])
            for bug in report["bugs"]]


def trial_path(program: str, contender: str, number: int) -> Path:
    return Path(program, quote(contender, safe="+"), str(number))


class Store:
    """A file for each finished trial, with ids and counts but no input."""

    def __init__(self, folder: Path, budget: str) -> None:
        self.folder = folder
        note = folder / "budget.txt"
        if not note.exists():
            write_whole(note, budget + "\n")
        if (earlier := note.read_text().strip()) != budget:
            raise SystemExit(f"{folder} holds trials of {earlier}, not of {budget}. "
                             "Give the same budget, or another folder with -o.")

    def path(self, program: str, contender: str, number: int) -> Path:
        return self.folder / "trials" / trial_path(program, contender, number).with_suffix(".json")

    def save(self, program: str, contender: str, number: int, result: Result) -> None:
        write_whole(self.path(program, contender, number), json.dumps(asdict(result)) + "\n")

    def load(self, program: str, contender: str, number: int) -> Result:
        path = self.path(program, contender, number)
        try:
            fields = json.loads(path.read_text())
            fields["bugs"] = [Bug(**bug) for bug in fields["bugs"]]
            return Result(**fields)
        except (ValueError, TypeError, KeyError):
            raise SystemExit(f"{path} is damaged. Remove it to run that trial again.") from None


def write_whole(path: Path, text: str) -> None:
    """An interruption leaves all of the file or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
