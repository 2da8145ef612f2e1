"""Errors that do not crash: the heap checker, Memcheck and sanitizer builds."""

import itertools
import sqlite3
import subprocess
from contextlib import closing

import pytest

from planted import SEED, armed, functions, only, plain_run

KINDS = {
    "read_after": "heap-overflow-read", "write_after": "heap-overflow-write",
    "read_before": "heap-overflow-read", "write_before": "heap-overflow-write",
    "word_after": "heap-overflow-read", "copy_to": "heap-overflow-write",
    "copy_from": "heap-overflow-read", "fill": "heap-overflow-write",
    "string_to": "heap-overflow-write", "string_from": "heap-overflow-read",
    "read_freed": "use-after-free", "write_freed": "use-after-free",
    "free_twice": "double-free", "free_inside": "invalid-free"}
SIZES = (13, 64, 200001)
DISTANCES = (0, 1, 17, 64)
ASAN = "-fsanitize=address"


def planted_errors(allocators):
    turns = itertools.cycle(itertools.product((0, 0, 1), allocators))
    for deed, size, distance in itertools.product(KINDS, SIZES, DISTANCES):
        in_thread, allocator = next(turns)
        yield f"{deed} {allocator} {size} {distance} {in_thread}", deed, distance


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0 -s"), ("g++", "-O2 -s"), ("clang", "-O2 -static")])
def test_planted_errors_are_found_and_their_twins_are_silent(symfuzz, build, compiler, flags):
    program = build("heap_errors", "-w", "-pthread", *flags.split(), compiler=compiler)
    allocators = ["malloc", "calloc", "realloc", "memalign"] + ["new"] * 3 * (compiler == "g++")
    errors = list(planted_errors(allocators))
    for text, _, _ in errors:
        symfuzz.write(f"in/{text}", text.encode())
    symfuzz("triage", "-i", "in", "-o", "out", "-j1", "--no-minimize", "--without", "memcheck",
            "--", program, "@@", status=1)
    report = symfuzz.report()
    assert sorted(report["harmless"]) == sorted(
        f"in/{text}" for text, _, distance in errors if not distance)
    checked = [bug for bug in report["bugs"] if bug["checker"] == "heap-check"]
    assert {(bug["source"][3:].split()[0], bug["kind"]) for bug in checked} == set(KINDS.items())
    assert not any("survived" in (bug["output"] or "") for bug in checked)


@pytest.mark.parametrize("text, detail", [
    ("write_after malloc 100 7 0", "write of 1 byte, 6 bytes after a block of 100 bytes"),
    ("read_before calloc 13 64 1", "read of 1 byte, 64 bytes before a block of 13 bytes"),
    ("write_freed malloc 100 5 0", "write of 1 byte, 4 bytes inside a freed block of 100 bytes")])
def test_the_report_places_the_access_and_the_block(symfuzz, build, text, detail):
    symfuzz.write("bad", text.encode())
    ticket = symfuzz("check", "-i", "bad", "--without", "memcheck", "--",
                     build("heap_errors", "-pthread"), "@@", status=1).stdout
    stack, allocation = ticket.split("The block was allocated here")
    assert detail in stack and f" in {text.split()[0]} " in stack and " in allocate " in allocation
    assert ("The block was freed here" in stack) == ("freed" in text)


def test_auto_finds_a_silent_overflow_and_its_commands_show_it(fuzz, build):
    program = build("silent")
    defect = only(fuzz(program, "heap", "@@", r=None, runs=600).report["defects"])
    assert defect["kind"] == "heap-overflow-write" and "Memcheck confirms" in defect["needs"]
    assert plain_run(program, "heap", fuzz.saved(defect["input"])) == 0
    without_us = defect["ticket"].split("Without symfuzz:\n")[1].splitlines()[0]
    for command, sign in ((defect["reproduce"], "0 bytes after a block of 100"),
                          (without_us, "Invalid write of size 1")):
        done = subprocess.run(command, shell=True, cwd="/", capture_output=True, text=True)
        assert sign in done.stdout + done.stderr


def test_the_papers_strategies_check_only_when_asked(fuzz, build):
    command = (build("silent"), "heap", "@@")
    fuzz(*command, status=0).assert_nothing_found()
    fuzz(*command, o="off", r=None, without="heap-check", status=0).assert_nothing_found()
    fuzz(*command, o="on", without="memcheck", **{"with": "heap-check"}).assert_saw_every_mutant()


def test_a_program_with_its_own_allocator_is_told_so(fuzz, build, symfuzz):
    source = symfuzz.write("own.c", b"""
        static _Alignas(16) char pool[1 << 20]; static unsigned long used;
        void *malloc(unsigned long size) { used += (size + 15) & ~15UL; return pool + used - ((size + 15) & ~15UL); }
        void free(void *block) {}""")  # noqa: E501
    done = fuzz(build("silent", source), "heap", "@@", r=None, without="memcheck", status=0)
    assert "allocator" in done.stderr
    assert "no-heap-check" in [fallback["name"] for fallback in done.report["fallbacks"]]


def test_a_sanitizer_build_can_be_added_to_a_campaign(fuzz, build):
    command = (build("silent", "-s"), "global", "@@")  # with no symbols, it has no bounds
    fuzz(*command, r=None, status=0).assert_nothing_found()
    bug = fuzz(*command, r=None, check_with=build("silent", ASAN)).bug
    assert bug["checker"] == "sanitizer" and functions(bug)[0] == "main"
    assert "global-buffer-overflow" in bug["report"] and "'table'" in bug["report"]


def test_a_write_that_two_checkers_see_is_led_by_the_sanitizers_finding(fuzz, build):
    report = fuzz(build("silent"), "heap", "@@", r=None, runs=600, without="memcheck",
                  check_with=build("silent", ASAN)).report
    checkers = {bug["id"]: bug["checker"] for bug in report["bugs"]}
    assert sorted(checkers.values()) == ["heap-check", "sanitizer"]
    assert checkers[only(report["defects"])["findings"][0]] == "sanitizer"
    with closing(sqlite3.connect(fuzz.saved("campaign.db"))) as database:
        causes = database.execute("SELECT cause FROM findings WHERE checker = 'heap-check'")
        assert checkers.get(only(causes.fetchall())[0]) == "sanitizer"


def test_an_asan_build_runs_on_snapshots(fuzz, build):
    done = fuzz(build("silent", ASAN), "heap", "@@")
    done.assert_saw_every_mutant()
    assert done.report["executor"] == "snapshot"


@pytest.mark.parametrize("wrapper", [
    ("env", "ASAN_OPTIONS=exitcode=0:abort_on_error=0:log_path=/dev/null"),
    ("sh", "-c", 'ASAN_OPTIONS=abort_on_error=0:exitcode=0 exec "$@"', "sh")])
def test_the_users_options_cannot_hide_a_report(fuzz, build, wrapper):
    assert "AddressSanitizer" in fuzz(*wrapper, build("silent", ASAN), "heap", "@@").bug["detail"]


@pytest.mark.parametrize("mode, flags, check", [
    ("leak", (ASAN,), "leaks"), ("uninitialized", (), "uninitialized")])
def test_some_errors_are_reported_only_when_asked_for(symfuzz, build, mode, flags, check):
    symfuzz.write("bad", armed(0))
    symfuzz.write("good", SEED)
    command = ("--", build("silent", *flags), mode, "@@")
    symfuzz("check", "-i", "bad", *command, status=0)
    symfuzz("check", "-i", "good", "--with", check, *command, status=0)
    done = symfuzz("check", "-i", "bad", "--with", check, *command, status=1)
    assert done.stdout.startswith(mode)
