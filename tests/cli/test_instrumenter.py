"""Coverage, counters and heap checks reach all of a program's code, whenever it is loaded."""

import pytest

from support import wait_until

DEEDS = {"strtoll": "read", "strtoull": "read", "strtoimax": "read", "strtof": "read",
         "strtold": "read", "atof": "read", "scan_from": "read", "scan_word": "write",
         "scan_number": "write", "print": "write", "pointer": "write", "short": "read",
         "short_pointer": "read", "fork": "read"}
SHARED = ("-shared", "-fPIC")
PLUGIN_SEED = b"aaaaaaaa" + b"#" * 3 + b"." * 29


@pytest.mark.parametrize("flags, is_late", [
    ("-O2", False), ("-Os -no-pie -fno-pie", False), ("-O2", True)])
def test_errors_in_library_calls_and_short_functions_are_found(symfuzz, build, flags, is_late):
    flags = ("-w", "-pthread", "-fno-builtin", "-fcf-protection=none", *flags.split())
    late = [build("library_calls", *flags, *SHARED, "-DLIBRARY")] * is_late
    for deed in DEEDS:
        for slack in (0, 1):
            symfuzz.write(f"in/{deed} {slack}", f"{deed} {slack}".encode())
    symfuzz("triage", "-i", "in", "-o", "out", "-j1", "--no-minimize", "--without", "memcheck",
            "--", build("library_calls", *flags), "@@", *late, status=1)
    report = symfuzz.report()
    assert sorted(report["harmless"]) == sorted(f"in/{deed} 1" for deed in DEEDS)
    assert all(bug["kind"] == "heap-overflow-" + DEEDS[bug["source"][3:].split()[0]]
               for bug in report["bugs"])


def assert_all_passes_worked(report):
    """The plugin's error takes a breakpoint, a comparison's operands, a count and a heap check."""
    (defect,) = report["defects"]
    assert defect["kind"] == "heap-overflow-write"
    assert [bug["frames"][0]["function"] for bug in report["bugs"]] == ["decode"]
    assert not any(each["name"].endswith(("-code", "counters")) for each in report["fallbacks"])


def plugins(build, *flags):
    return build("late", *SHARED, "-DPLUGIN=1"), build("late", *SHARED, "-DPLUGIN=2", *flags)


def test_a_library_of_100_mb_that_the_input_loads_is_like_any_other(symfuzz, build):
    symfuzz.write("seed", PLUGIN_SEED)
    libraries = plugins(build, "-DBULK")
    assert libraries[1].stat().st_size > 100_000_000
    assert_all_passes_worked(symfuzz.fuzz_until_found(
        "-i", "seed", "--without", "analysis", "--", build("late"), "@@", *libraries,
        file="original*"))


@pytest.mark.parametrize("way", ["pipeline", "spawn"])
def test_a_program_that_each_run_starts_anew_is_like_any_other(symfuzz, build, way):
    symfuzz.write("seed", b"k" + PLUGIN_SEED[1:])
    command = [build("late"), "@@", *plugins(build)]
    if way == "pipeline":
        command = ["sh", "-c", 'dd if="$1" | "$0" /dev/stdin "$2" "$3"', *command]
    options = ["--executor", "spawn"] * (way == "spawn")
    assert_all_passes_worked(symfuzz.fuzz_until_found(
        "-i", "seed", "--without", "analysis", *options, "--", *command, file="original*"))


def test_runs_do_not_all_share_what_the_start_up_drew(symfuzz, build):
    symfuzz.write("seed", b"aaaaaaaa")
    process = symfuzz.start("fuzz", "-i", "seed", "-o", "out", "-j1", "--without", "memcheck",
                            "--without", "heap-check", "--executor", "snapshot",
                            "--", build("start_up"), "@@")
    wait_until(lambda: process.poll() is not None
               or len(list(symfuzz.folder.glob("out/bugs/*"))) == 4, "each salt has been drawn")
    assert process.poll() is None, symfuzz.log(process)


def test_each_run_has_the_timer_that_the_start_up_set(symfuzz, build):
    symfuzz.write("seed", b"aaaaaaaa")
    report = symfuzz.fuzz_until_found("-i", "seed", "--", build("start_up"), "@@", "timer",
                                      file="original*")
    assert report["executor"] == "fork" and not report["hangs"]
    assert [bug["kind"] for bug in report["bugs"]] == ["null-write"]


def test_code_that_cannot_be_checked_makes_the_verdict_weak(symfuzz, build):
    symfuzz.write("seed", PLUGIN_SEED)
    bare = build("late", *SHARED, "-DPLUGIN=1", "-DBARE", "-fno-asynchronous-unwind-tables")
    symfuzz("fuzz", "-i", "seed", "-o", "out", "-j1", "--runs", 10, "--without", "analysis", "--",
            build("late"), "@@", bare, bare, status=0)
    verdict = symfuzz.report()["verdict"]
    at = verdict["names"].index("unchecked-code")
    assert verdict["levels"][at] == "weak" and "no unwind tables" in verdict["reasons"][at]
