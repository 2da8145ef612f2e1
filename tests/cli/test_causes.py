"""Distinct causes stay apart, signatures outlive edits, and correct programs get no defect."""

import os
import shutil
import subprocess

import pytest

from planted import only
from support import PROGRAMS

QUICK = ("--without", "memcheck")
MARK = "    /* an edit goes here */\n"


def triage(symfuzz, program, inputs, *options, out="out", status=1, arguments=()):
    """The defects, each under the names of its inputs."""
    for text in inputs:
        symfuzz.write(f"{out}-in/{text}", text.encode())
    symfuzz("triage", "-i", f"{out}-in", "-o", out, "-j1", *QUICK, *options, "--", program,
            *arguments, "@@", status=status)
    return by_inputs(symfuzz.report(out, *options))


def by_inputs(report):
    names = {bug["id"]: os.path.basename(bug["source"]) for bug in report["bugs"]}
    return {"".join(sorted(names[bug] for bug in defect["findings"])): defect
            for defect in report["defects"]}


def known(defects):
    return sorted(name for name, defect in defects.items() if defect["known"])


@pytest.mark.parametrize("flags", [("-O0",), ("-O2",), ("-O1", "-s")], ids="".join)
def test_a_shared_check_or_block_is_no_shared_cause(symfuzz, build, flags):
    defects = triage(symfuzz, build("checks", *flags), "abcdefgh")
    assert sorted(defects) == [*"abcdef", "gh"]
    assert len({defect["title"] for defect in defects.values()}) == len(defects)
    symfuzz.write("known", "\n".join(defects[name]["signature"] for name in "ace").encode())
    assert known(by_inputs(symfuzz.report("out", "--known", "known"))) == [*"ace"]


def test_a_bad_read_does_not_explain_a_crash_elsewhere(symfuzz, build):
    triage(symfuzz, build("checks"), "m")
    assert sorted(defect["kind"] for defect in symfuzz.report()["defects"]) == [
        "heap-overflow-read", "null-read"]


@pytest.mark.parametrize("way, kinds", [
    ("e", ["heap-overflow-read"]),
    ("n", ["heap-overflow-write"]),  # the read is of the same element
    ("o", ["heap-overflow-write", "heap-overflow-read"])])
def test_a_bad_read_hides_no_bad_write(symfuzz, build, way, kinds):
    def states():
        return [(defect["kind"], defect["state"]) for defect in symfuzz.report()["defects"]]

    triage(symfuzz, build("checks"), way)
    assert states() == [(kind, "open") for kind in kinds]
    command = [*QUICK, "--", build("checks"), "@@"]
    text = symfuzz("check", "-i", f"out-in/{way}", *command, status=1).stdout
    assert "heap-overflow-read" in text and ("heap-overflow-write" in text) == (way != "e")
    symfuzz("replay", "out", *command, status=1)
    assert states() == [(kind, "open") for kind in kinds]
    symfuzz("replay", "out", *QUICK, "--", build("checks", '-DFIXED="eno"'), "@@", status=0)
    assert states() == [(kind, "fixed") for kind in kinds]


def test_every_faulting_line_is_shown(symfuzz, build):
    defect = triage(symfuzz, build("truth", "-O1"), ["h0c", "h1c"])["h0ch1c"]
    lines = {f"truth.c:{bug['frames'][0]['line']}" for bug in symfuzz.report()["bugs"]}
    assert len(lines) == len(defect["places"]) == 2
    for text in (symfuzz("report", "out").stdout, defect["ticket"], str(defect["places"])):
        assert all(f"reuse_entry ({line})" in text for line in lines)


def test_a_partial_fix_splits_an_entry_and_leaves_the_known_list(symfuzz, build):
    def replay(fixed):
        symfuzz("replay", "out", *QUICK, "--", build("checks", f'-DFIXED="{fixed}"'), "@@")
        return {name: defect["state"] for name, defect in by_inputs(symfuzz.report()).items()}

    assert list(triage(symfuzz, build("checks"), "gh")) == ["gh"]
    symfuzz.write("before", symfuzz("known", "out").stdout.encode())
    assert replay("g") == {"g": "fixed", "h": "open"}
    symfuzz.write("known", symfuzz("known", "out").stdout.encode())
    triage(symfuzz, build("checks"), "h", "--known", "known", out="open", status=0)
    triage(symfuzz, build("checks"), "g", "--known", "known", out="back", status=1)
    assert replay("gh") == {"g": "fixed", "h": "fixed"}
    assert replay("h") == {"g": "reopened", "h": "fixed"}
    assert known(by_inputs(symfuzz.report("out", "--known", "before"))) == ["h"]
    assert "@" not in symfuzz("known", "out").stdout


def edited(symfuzz, name, edit, flag, keep_source):
    text = (PROGRAMS / "checks.c").read_text()
    assert MARK in text
    source = symfuzz.write(f"{name}/checks.c", text.replace(MARK, MARK + edit).encode())
    subprocess.run(["gcc", "-g", flag, source, "-o", source.with_suffix("")], check=True)
    if not keep_source:
        source.unlink()
    return source.with_suffix("")


@pytest.mark.parametrize("edit, flag, sources", [
    ("// a note\n" * 3, "-O0", (True, True)),
    ("// a note\n" * 3, "-O0", (False, False)),
    ("// a note\n" * 3, "-O0", (True, False)),
    ("// a note\n" * 3, "-O0", (False, True)),
    ("/*\n*nowhere = 1;\n*/\nsink = 7;\nsink = 8;\nsink = 9;\n", "-O2", (True, True))])
def test_signatures_outlive_edits_above_them(symfuzz, edit, flag, sources):
    """Each edit moves the first of two equal lines to where the second was, or past it."""
    program = edited(symfuzz, "old", "", "-O0", sources[0])
    before = triage(symfuzz, program, "j")
    symfuzz.write("known", symfuzz("known", "out").stdout.encode())
    after = triage(symfuzz, edited(symfuzz, "new", edit, flag, sources[1]), "ij",
                   "--known", "known", out="again")
    assert sorted(after) == ["i", "j"] and known(after) == ["j"]
    assert (before["j"]["signature"] == after["j"]["signature"]) == (sources[0] == sources[1])


def test_lists_that_count_lines_still_match(symfuzz, build):
    symfuzz.write("known", b"access@store_twice+4\nabort@need+4\n")
    defects = triage(symfuzz, build("checks", "-O2"), "abij", "--known", "known")
    assert known(defects) == ["a", "b", "i"]


@pytest.mark.parametrize("flags", [(), ("-O2",), ("-static", "-s")], ids="".join)
def test_musl_is_unwound(symfuzz, build, flags):
    inputs = "abcd" if "-static" in flags else "abcdkl"
    defects = triage(symfuzz, build("checks", *flags, compiler="musl-gcc"), inputs)
    assert sorted(defects) == [*inputs]
    assert "-s" in flags or "set_width" in defects["c"]["title"]


def rustc(tmp_path, *flags):
    """Debian's, as a newer one may be first on PATH."""
    shutil.copy(PROGRAMS / "panics.rs", tmp_path)
    subprocess.run(["/usr/bin/rustc", *flags, "panics.rs"], cwd=tmp_path, check=True)
    return tmp_path / "panics"


@pytest.mark.parametrize("flags", [("-g",), ("-gO", "-Csymbol-mangling-version=v0"),
                                   ("-O", "-Cstrip=symbols")], ids="".join)
def test_rust_panics_are_put_down_to_the_right_code(symfuzz, tmp_path, flags):
    defects = triage(symfuzz, rustc(tmp_path, *flags), "whtclk")
    assert sorted(defects) == sorted("whtlk")
    assert len({defect["signature"] for defect in defects.values()}) == 5
    assert "index is 200" in defects["l"]["ticket"] and "overflow" in defects["t"]["ticket"]
    if "-Cstrip=symbols" not in flags:
        for name, function in (("w", "width"), ("h", "height"), ("t", "depth")):
            assert f"panic in panics::read_{function} (panics.rs:" in defects[name]["title"]
    position = defects["w"]["frames"][0]
    symfuzz.write("known", f"panic@raw_vec.rs:{position['line']}\n".encode())
    assert known(by_inputs(symfuzz.report("out", "--known", "known"))) == sorted("wht")


def test_what_only_our_limits_cause_is_no_bug(symfuzz, build, tmp_path):
    outside = tmp_path / "outside"
    assert not triage(symfuzz, build("refused"), "wptso", status=0, arguments=[outside])
    refusals = [each for each in symfuzz.report()["fallbacks"] if each["name"] == "refused-call"]
    assert only(refusals)["count"] >= 5 and not outside.exists()


@pytest.mark.parametrize("way", "wso")
def test_a_bug_after_a_refusal_is_still_one(symfuzz, build, tmp_path, way):
    defects = triage(symfuzz, build("refused"), [way + "!"], arguments=[tmp_path / "outside"])
    assert only(list(defects.values()))["kind"] == "null-write"
