"""Small, repeatable campaigns on the programs that include tests/programs/planted.h."""

import functools
import json
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import BUILD, PATIENCE, Symfuzz

SEED = b"02468BDFHJLNPRTV"  # every byte is even; an odd one arms a fault
RATIO = 0.1
RUNS = 120
RNG_SEED = 1
# The default strategy follows the clock. About one mutant in twenty arms a given byte, so this many
# do not miss it. The parts that need Valgrind take seconds, and have tests of their own.
AUTO = dict(r=None, runs=600, without=["analysis", "memcheck"])


def armed(*offsets: int) -> bytes:
    """The seed with the lowest bit of those bytes set."""
    return bytes(byte | (at in offsets) for at, byte in enumerate(SEED))


def mutate(seed: Path, *options: object) -> bytes:
    command = [BUILD / "symfuzz", "mutate", "-i", seed, *map(str, options)]
    return subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE).stdout


@functools.cache
def mutants() -> list[bytes]:
    """The inputs of the default campaign, as `mutate` gives them."""
    with tempfile.NamedTemporaryFile() as seed:
        Path(seed.name).write_bytes(SEED)
        options = ("-r", RATIO, "--rng-seed", RNG_SEED, "--index")
        return [mutate(Path(seed.name), *options, index) for index in range(RUNS)]


def expected_hits(runs: int = RUNS) -> int:
    """How many of the default campaign's first mutants arm the first byte."""
    hits = sum(mutant[0] & 1 for mutant in mutants()[:runs])
    assert hits > 0
    return hits


def functions(finding: Any) -> list[str | None]:
    return [frame.get("function") for frame in finding["frames"]]


def by_function(report: Any) -> dict[str | None, Any]:
    """The bugs, by the function that they crash in."""
    return {functions(bug)[0]: bug for bug in report["bugs"]}


def only(items: list[Any]) -> Any:
    assert len(items) == 1, items
    return items[0]


def placeless(bugs: list[Any]) -> list[Any]:
    """The bugs without their commands, which say where the folder is."""
    return [{name: bug[name] for name in bug if name != "reproduce"} for bug in bugs]


def tally(report: Any) -> tuple[int, dict[str, int]]:
    """What two campaigns of the same runs must agree on."""
    hits = {bug["id"]: bug["hits"] for bug in report["bugs"]}
    assert len(hits) == len(report["bugs"]), "a bug is listed twice"
    return report["runs"], hits


def plain_run(*command: object) -> int:
    """The status of a run without symfuzz: negative for a signal."""
    words = list(map(str, command))
    return subprocess.run(words, capture_output=True, timeout=PATIENCE).returncode


@dataclass
class Outcome:
    stdout: str
    stderr: str
    report: Any  # None after status 2

    @property
    def bug(self) -> Any:
        return only(self.report["bugs"])

    def assert_nothing_found(self) -> None:
        assert self.report["runs"] > 0
        assert self.report["bugs"] == self.report["hangs"] == self.report["out_of_memory"] == []

    def assert_found_the_bug(self) -> None:
        assert functions(self.bug)[:2] == ["write_null", "parse"]

    def assert_saw_every_mutant(self, runs: int = RUNS) -> None:
        assert self.report["runs"] == runs
        assert self.bug["hits"] == expected_hits(runs)


class Fuzz:
    """fuzz(*command, **options) runs a campaign. t=50 stands for `-t 50`, carry_over=True for
    `--carry-over`, a list repeats the option, and None drops a default."""

    def __init__(self, symfuzz: Symfuzz, executor: str | None, auto: bool = False) -> None:
        self.auto = auto
        self.symfuzz = symfuzz
        self.seed = symfuzz.write("seed.dat", SEED)
        self.witness = symfuzz.write("witness/events", b"")
        self.env = {"WITNESS": str(self.witness)}
        self.defaults = dict(
            i=self.seed.name, o="out", r=RATIO, runs=RUNS, rng_seed=RNG_SEED, j=1, executor=executor
        )

    def arguments(self, *command: object, **options: object) -> list[object]:
        words: list[object] = ["fuzz"]
        auto = AUTO if self.auto and not (options.get("r") or options.get("strategy")) else {}
        for name, given in {**self.defaults, **auto, **options}.items():
            flag = "-" + name if len(name) == 1 else "--" + name.replace("_", "-")
            for value in given if isinstance(given, list) else [given]:
                if value is not None:
                    words += [flag] if value is True else [flag, value]
        return [*words, "--", *command]

    def __call__(
        self,
        *command: object,
        status: int | None = 1,
        through: tuple[object, ...] = (),
        **options: object,
    ) -> Outcome:
        arguments = self.arguments(*command, **options)
        done = self.symfuzz(*arguments, status=status, env=self.env, through=through)
        report = None if done.returncode == 2 else self.symfuzz.report(options.get("o") or "out")
        return Outcome(done.stdout, done.stderr, report)

    def refused(self, *command: object, **options: Any) -> str:
        """The message of a campaign that must end with status 2."""
        return self(*command, status=2, **options).stderr

    def start(
        self, *command: object, through: tuple[object, ...] = (), **options: object
    ) -> subprocess.Popen[bytes]:
        arguments = self.arguments(*command, **options)
        return self.symfuzz.start(*arguments, env=self.env, through=through)

    def progress(self, campaign: object = "out") -> Any:
        """The report of a campaign that may not have started yet."""
        done = self.symfuzz("report", campaign, "--json")
        return {"runs": 0, "bugs": []} if done.returncode == 2 else json.loads(done.stdout)

    def events(self) -> list[str]:
        """What the program has noted. It needs allow_write=fuzz.witness.parent for that."""
        return self.witness.read_text().splitlines()

    def entries(self) -> set[bytes]:
        """What the corpus holds. A running campaign may delete a file as this looks at it."""
        found = set()
        for path in self.saved("corpus").glob("*.dat"):
            with suppress(FileNotFoundError):
                found.add(path.read_bytes())
        return found

    def saved(self, name: str, campaign: str = "out") -> Path:
        return self.symfuzz.folder / campaign / name
