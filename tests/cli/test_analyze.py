"""`symfuzz analyze` on programs whose dependence is known."""

import json
import shutil
from pathlib import Path

import pytest

from support import BUILD, Compiler, Symfuzz

Map = dict[int, set[int]]

LETTERS = b"a" * 64
PNG = b"\x89PNG\r\n\x1a\n\x0d\0\0\0"
CHAIN = {0: {0}, 1: {0, 1}}
MEGABYTE = 1 << 20


def expand(result: dict) -> Map:
    return {
        byte: {on for first, last in entry["on"] for on in range(first, last + 1)}
        for entry in result["dependence"]
        for byte in range(entry["bytes"][0], entry["bytes"][1] + 1)
    }


def groups(*members: set[int]) -> Map:
    """The map in which each group's bytes depend on that group alone."""
    return {byte: group for group in members for byte in group}


def analyze(symfuzz: Symfuzz, seed: bytes, *command: object, options: tuple = ()) -> dict:
    path = symfuzz.write("seed.bin", seed)
    return symfuzz.json("analyze", "-i", path, "--json", *options, "--", *command)


def whole_map(symfuzz: Symfuzz, seed: bytes, *command: object, options: tuple = ()) -> Map:
    result = analyze(symfuzz, seed, *command, options=options)
    assert not result["partial"]
    return expand(result)


def refusal(symfuzz: Symfuzz, *command: object) -> str:
    seed = symfuzz.write("seed.bin", LETTERS)
    return symfuzz("analyze", "-i", seed, "--", *command, status=2).stderr


def test_the_introduction_s_example(symfuzz: Symfuzz, build: Compiler) -> None:
    result = analyze(symfuzz, b"BBBB" + bytes(8), build("analysis/paper"), "@@", "intro")
    assert result["dependence"] == [
        {"bytes": [0, 3], "on": [[0, 3]]},
        {"bytes": [8, 11], "on": [[0, 3], [8, 11]]},
    ]
    assert (result["bits"], result["flips"]) == (96, 14)
    assert result["mean_dependence"] == pytest.approx(7.0134, abs=5e-5)
    assert result["ratio"] == pytest.approx(0.1441, abs=5e-5)


def test_the_nested_example(symfuzz: Symfuzz, build: Compiler) -> None:
    assert whole_map(symfuzz, b"ab", build("analysis/paper"), "@@", "nested") == CHAIN


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", ""),
        ("gcc", "-s"),
        ("gcc", "-no-pie -fno-pie"),
        ("gcc", "-static"),
        ("gcc", "-static -s"),
        ("gcc", "-static-pie"),
        ("clang", ""),
        ("clang", "-no-pie -fno-pie -s"),
    ],
)
def test_figure_3(symfuzz: Symfuzz, build: Compiler, compiler: str, flags: str) -> None:
    program = build("analysis/paper", *flags.split(), compiler=compiler)
    expected = {**CHAIN, 2: {0, 1, 2}, **groups({8, 9, 10, 11})}
    assert whole_map(symfuzz, PNG, program, "@@", "png") == expected


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_figure_3_optimized(symfuzz: Symfuzz, build: Compiler, compiler: str) -> None:
    """The compiler may copy the length check into the branches, so it may depend on them."""
    found = whole_map(symfuzz, PNG, build("analysis/paper", "-O2", compiler=compiler), "@@", "png")
    assert set(found) == {0, 1, 2, 8, 9, 10, 11}
    assert found[2] == {0, 1, 2}
    assert found[8] - {0, 1, 2} == {8, 9, 10, 11}


READ_SEED = b"a" * 6000
READ_MAP = {5000: {5000}, 5001: {5000, 5001}}


@pytest.mark.parametrize(
    "way", "read seek pread readv preadv mmap mremap dup twice closing stdio fork reused".split()
)
def test_ways_to_read_a_file(symfuzz: Symfuzz, build: Compiler, way: str) -> None:
    assert whole_map(symfuzz, READ_SEED, build("analysis/reading"), way, "@@") == READ_MAP


@pytest.mark.parametrize("way", ["read", "mmap", "dup", "stdio"])
def test_ways_to_read_standard_input(symfuzz: Symfuzz, build: Compiler, way: str) -> None:
    assert whole_map(symfuzz, READ_SEED, build("analysis/reading"), way) == READ_MAP


@pytest.mark.parametrize(
    "line", ['exec "$1" read "$2"', 'exec 3>/dev/null; "$1" read <"$2"; echo done']
)
def test_a_program_behind_a_script(symfuzz: Symfuzz, build: Compiler, line: str) -> None:
    script = symfuzz.write("run.sh", f"#!/bin/sh\n{line}\n".encode())
    script.chmod(0o755)
    assert whole_map(symfuzz, READ_SEED, script, build("analysis/reading"), "@@") == READ_MAP


CONTROL = {
    "callee": {**CHAIN, 2: {2}},
    "early_return": {**CHAIN, 2: {2}},
    "loop": groups({0}, {1}, {2}),
    "varied_loop": groups({0}, {1}),
    "guarded_loop": {**CHAIN, 2: {0, 2}},
    "recursion": {**CHAIN, 2: {0, 1, 2}, 3: {3}},
    "fatal": CHAIN,
    "no_join": {**CHAIN, 2: {2}},
    "long_jump": groups({0}, {1}),
    "handler": {**CHAIN, 2: {0, 2}, 3: {3}},
    "threads": {**CHAIN, 2: {2}, 3: {2, 3}},
    "assignment": {0: {0}},
}


@pytest.mark.parametrize("case", CONTROL)
def test_control_flow(symfuzz: Symfuzz, build: Compiler, case: str) -> None:
    assert whole_map(symfuzz, LETTERS, build("analysis/control"), "@@", case) == CONTROL[case]


@pytest.mark.parametrize("flags", ["-s", "-s -fno-plt", "-s -static", "-s -fcf-protection"])
def test_a_fatal_error_keeps_the_chain(symfuzz: Symfuzz, build: Compiler, flags: str) -> None:
    program = build("analysis/control", *flags.split())
    assert whole_map(symfuzz, LETTERS, program, "@@", "fatal") == CHAIN


@pytest.mark.parametrize(
    "case, expected", [("library", {**CHAIN, 2: {2}}), ("fatal_in_library", CHAIN)]
)
def test_a_shared_library(symfuzz: Symfuzz, build: Compiler, case: str, expected: Map) -> None:
    library = build("analysis/library", "-shared", "-fPIC", "-s")
    program = build("analysis/control", "-Wl,--no-as-needed", library)
    assert whole_map(symfuzz, LETTERS, program, "@@", case) == expected


@pytest.mark.parametrize(
    "case, expected", [("loop", {**CHAIN, 2: {0, 1, 2}}), ("varied_loop", CHAIN)]
)
def test_loops_keep(symfuzz: Symfuzz, build: Compiler, case: str, expected: Map) -> None:
    program = build("analysis/control")
    assert whole_map(symfuzz, LETTERS, program, "@@", case, options=("--loops", "keep")) == expected


def test_the_assign_rule(symfuzz: Symfuzz, build: Compiler) -> None:
    program = build("analysis/control")
    assert whole_map(symfuzz, LETTERS, program, "@@", "assignment", options=("--assign",)) == CHAIN


LINEAGE = {
    "arithmetic": groups({1, 4}),
    "masks": groups({2}, {7}, {11}),
    "comparisons": groups({0, 1, 2, 3}, {4, 5, 6, 7}),
    "variable_shift": groups({2}),
    "overwritten": groups({5}),
    "conditional_move": groups({0, 2}),
    "floating": groups({0}, {2}),
    "atomic": groups({3}),
    "copies": groups({40}),
    "vectors": groups({1, 17}, {25}, {7}, {34, 35}, {53}),
    "wide_vectors": groups({20, 21, 52, 53}),
    "tables": groups({0}, {8}),
    "strings": groups({0}, {1}, {2}, {8}, {9}, {10}),
    "signature": {**groups({0, 1, 2}), 8: {0, 1, 2, 8}},
    "allocation": groups({4}, {5}),
    "stack_allocation": groups({4, 5, 6, 7}),
    "stream": groups({0}, {1}),
}


@pytest.mark.parametrize("case", LINEAGE)
def test_lineage(symfuzz: Symfuzz, build: Compiler, case: str) -> None:
    if case == "wide_vectors" and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the processor lacks AVX2")
    program = build("analysis/lineage", "-fno-builtin")
    assert whole_map(symfuzz, LETTERS, program, "@@", case) == LINEAGE[case]


@pytest.mark.parametrize("case, flags", [("stream", "-static -s"), ("allocation", "-static")])
def test_the_c_library_linked_in(symfuzz: Symfuzz, build: Compiler, case: str, flags: str) -> None:
    program = build("analysis/lineage", "-fno-builtin", *flags.split())
    assert whole_map(symfuzz, LETTERS, program, "@@", case) == LINEAGE[case]


def test_random_choices_repeat(symfuzz: Symfuzz, build: Compiler) -> None:
    command = (build("analysis/lineage", "-fno-builtin"), "@@", "random_choice")
    first = whole_map(symfuzz, LETTERS, *command)
    assert len(first) == 8
    assert whole_map(symfuzz, LETTERS, *command) == first


@pytest.mark.parametrize("folder", ["moved", "a folder: odd"])
def test_a_moved_installation(symfuzz: Symfuzz, build: Compiler, folder: str) -> None:
    home = symfuzz.folder / folder
    shutil.copytree(BUILD / "libexec", home / "libexec")
    symfuzz.path = Path(shutil.copy(symfuzz.path, home))
    program = build("analysis/lineage", "-fno-builtin")
    assert whole_map(symfuzz, LETTERS, program, "@@", "strings") == LINEAGE["strings"]


def test_a_program_named_from_the_user_s_folder(symfuzz: Symfuzz, build: Compiler) -> None:
    shutil.copy(build("analysis/control"), symfuzz.folder)
    assert whole_map(symfuzz, LETTERS, "./control", "@@", "callee") == CONTROL["callee"]


def test_the_user_s_valgrind_options_are_ignored(symfuzz: Symfuzz, build: Compiler) -> None:
    seed = symfuzz.write("seed.bin", b"ab")
    command = ("analyze", "-i", seed, "--json", "--", build("analysis/paper"), "@@", "nested")
    assert expand(symfuzz.json(*command, env={"VALGRIND_OPTS": "--leak-check=full"})) == CHAIN


@pytest.mark.parametrize("size, mb", [(5, 80), (50, 160)])
def test_a_memory_budget_cuts_at_one_point(
    symfuzz: Symfuzz, build: Compiler, size: int, mb: int
) -> None:
    seed = symfuzz.write("seed.bin", b"a" * size * MEGABYTE)
    command = ("analyze", "-i", seed, "--json", "--analysis-memory", mb, "--analysis-time", "1h")
    outputs = {symfuzz(*command, "--", build("analysis/large"), "@@").stdout for _ in range(2)}
    assert len(outputs) == 1
    result = json.loads(outputs.pop())
    assert result["partial"]
    assert result["dependence"][1000] == {"bytes": [1000, 1000], "on": [[0, 0], [1000, 1000]]}


def test_a_time_budget_leaves_a_partial_map(symfuzz: Symfuzz, build: Compiler) -> None:
    seed = symfuzz.write("seed.bin", b"a" * 50 * MEGABYTE)
    command = ("analyze", "-i", seed, "--analysis-time", 5, "--", build("analysis/large"), "@@")
    done = symfuzz(*command, status=0)
    assert "--analysis-time" in done.stderr


@pytest.mark.parametrize(
    "flags, reason", [("-m32", "32-bit"), ("-fsanitize=address", "sanitizer")]
)
def test_programs_that_cannot_be_traced(
    symfuzz: Symfuzz, build: Compiler, flags: str, reason: str
) -> None:
    assert reason in refusal(symfuzz, build("analysis/paper", flags), "@@", "nested")


@pytest.mark.parametrize("case", ["spin", "block"])
def test_a_run_that_never_ends(symfuzz: Symfuzz, build: Compiler, case: str) -> None:
    program = build("analysis/control")
    result = analyze(symfuzz, LETTERS, program, "@@", case, options=("--analysis-time", 5))
    assert result["partial"]
    assert expand(result) == CHAIN


def test_an_instruction_that_valgrind_lacks(symfuzz: Symfuzz, build: Compiler) -> None:
    assert "AVX-512" in refusal(symfuzz, build("analysis/control"), "@@", "unknown_instruction")


def test_a_program_that_tests_nothing(symfuzz: Symfuzz, build: Compiler) -> None:
    assert "no branch" in refusal(symfuzz, build("analysis/control"), "@@", "nothing")
