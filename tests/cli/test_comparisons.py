"""`symfuzz analyze --comparisons`: its hints must get an input past the program's checks."""

import subprocess
from pathlib import Path

import pytest

from support import Compiler, Symfuzz

Hint = tuple[int, int, bytes]

FIELDS = bytes(range(45, 45 + 52)) + b"a" + bytes(range(130, 130 + 75))
HEAD = (FIELDS + b" first other 4711 -250 some words to search\0").ljust(256, b".")
SEED = HEAD + b"z" * 3000
CHECKS = set(
    """little_32 big_32 little_16 big_16 little_64 negative masked flag length below above copies
    checksum block inlined prefix stored_word keyword any_case decimal below_zero needle
    case_b case_c case_d case_e case_f header data range inlined_wide scan""".split()
)


def analyze(symfuzz: Symfuzz, program: Path, *options: str) -> dict:
    seed = symfuzz.write("seed.bin", SEED)
    return symfuzz.json("analyze", "-i", seed, "--json", *options, "--", program, "@@")


def find_hints(symfuzz: Symfuzz, program: Path) -> list[Hint]:
    return [
        (entry["bytes"][0], entry["bytes"][1], bytes.fromhex(entry["value"]))
        for entry in analyze(symfuzz, program, "--comparisons")["comparisons"]
    ]


def apply(hint: Hint) -> bytes:
    first, last, value = hint
    return SEED[:first] + value + SEED[last + 1:]


def passed(symfuzz: Symfuzz, program: Path, content: bytes) -> set[str]:
    command = [program, symfuzz.write("tried.bin", content)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_hints_pass_every_check(
    symfuzz: Symfuzz, build: Compiler, compiler: str, level: str
) -> None:
    program = build("analysis/compared", level, "-s", compiler=compiler)
    assert not passed(symfuzz, program, SEED)
    hints = find_hints(symfuzz, program)
    assert {
        (0, 3, bytes.fromhex("3412feca")),
        (4, 7, bytes.fromhex("8badf00d")),
        (129, 133, b"STARTPROPERTIES"),
        (141, 144, b"1234567"),
        (146, 149, b"98765"),
    } <= set(hints)
    # A hint that moves the later fields must not get the credit for what they then pass.
    reached: set[str] = set()
    for hint in hints:
        if len(apply(hint)) == len(SEED) or hint[0] >= len(FIELDS):
            reached |= passed(symfuzz, program, apply(hint))
    assert reached == CHECKS


def test_hints_are_distinct_and_bounded(symfuzz: Symfuzz, build: Compiler) -> None:
    hints = find_hints(symfuzz, build("analysis/compared", "-O2", "-s"))
    assert len(set(hints)) == len(hints)
    assert SEED not in map(apply, hints)
    scanned = [first for first, _, _ in hints if first >= len(HEAD)]
    assert 32 <= len(set(scanned)) <= len(scanned) <= 64
    assert max(scanned) > len(SEED) // 2


def test_the_map_stays_the_same(symfuzz: Symfuzz, build: Compiler) -> None:
    program = build("analysis/compared", "-O2", "-s")
    result = analyze(symfuzz, program, "--comparisons")
    assert result.pop("comparisons")
    assert result == analyze(symfuzz, program)


def test_hints_as_text(symfuzz: Symfuzz, build: Compiler) -> None:
    seed = symfuzz.write("seed.bin", SEED)
    program = build("analysis/compared", "-O2", "-s")
    done = symfuzz("analyze", "-i", seed, "--comparisons", "--", program, "@@", status=0)
    assert "  4-7: 8badf00d\n" in done.stdout
