"""One entry for each bug, and a bug for each entry, under each executor."""

import codecs
import shutil
import signal

import pytest

from planted import armed, by_function, only, plain_run

pytestmark = pytest.mark.usefixtures("executor")


def test_one_bug_has_one_id_everywhere(fuzz, build, tmp_path):
    here = fuzz(build("kinds"), "wild-write", "@@", r=0.9, runs=1200, j=2).bug
    assert here["hits"] > 1000
    (tmp_path / "elsewhere").mkdir()
    moved = shutil.copy(build("kinds"), tmp_path / "elsewhere")
    there = fuzz(moved, "wild-write", "@@", o="other", rng_seed=2, executor="spawn").bug
    assert there["id"] == here["id"]


@pytest.mark.parametrize(
    "kind, flag",
    [
        ("smashed-stack", "-fno-stack-protector"),
        ("smashed-stack", "-fstack-protector-all"),
        ("bad-jump", "-O0"),
        ("stack-exhaustion", "-O0"),
    ],
)
def test_wrecked_stack_is_one_bug(fuzz, build, kind, flag):
    outcome = fuzz(build("kinds", flag), kind, "@@")
    outcome.assert_saw_every_mutant()
    assert outcome.bug["kind"] == kind


def test_three_assertions_through_one_helper_in_a_stripped_program(fuzz, build):
    bugs = fuzz(build("several", "-s"), "assertions", "@@").report["bugs"]
    assert [bug["kind"] for bug in bugs] == ["assertion"] * 3
    inputs = {fuzz.saved(bug["input"]).read_bytes() for bug in bugs}
    assert inputs == {armed(0), armed(1), armed(2)}


def test_many_callers_share_one_site(fuzz, build):
    report = fuzz(build("several"), "callers", "@@").report
    ids = {bug["id"] for bug in report["bugs"]}
    assert len(ids) == 3
    site = only(report["sites"])
    assert set(site["bugs"]) == ids
    assert {bug["site"] for bug in report["bugs"]} == {site["site"]}


def test_minimizing_never_turns_one_bug_into_another(fuzz, build):
    program = build("several")
    bugs = by_function(fuzz(program, "nested", "@@", r=0.4).report)
    assert set(bugs) == {"read_header", "read_body"}
    assert fuzz.saved(bugs["read_header"]["input"]).read_bytes() == armed(0)
    assert fuzz.saved(bugs["read_body"]["input"]).read_bytes() == armed(0, 1)
    original = fuzz.saved(bugs["read_body"]["original"])
    assert original.read_bytes() != armed(0, 1)
    assert plain_run(program, "nested", original) == -signal.SIGFPE


def test_known_bugs_still_match_after_a_rebuild(fuzz, symfuzz, build):
    old = by_function(fuzz(build("several"), "bugs", "@@").report)
    rebuilt = build("several", "-DFIXED")

    symfuzz.write("one", old["read_body"]["signature"].encode())
    new = by_function(fuzz(rebuilt, "bugs", "@@", o="new", known="one").report)
    assert new["read_body"]["id"] != old["read_body"]["id"]
    listed = by_function(symfuzz.report("new", "--known", "one"))
    assert {name: bug["known"] for name, bug in listed.items()} == {
        "read_body": True,
        "read_trailer": False,
    }

    symfuzz.write("all", "\n".join(bug["signature"] for bug in old.values()).encode())
    fuzz(rebuilt, "bugs", "@@", o="newer", known="all", status=0)


def test_known_file_as_windows_saves_it(fuzz, symfuzz, build):
    command = (build("reader", "-s"), "plain", "@@")
    text = f"{fuzz(*command).bug['id']}  # accepted\r\n\r\n# the end\r\n"
    symfuzz.write("known.txt", codecs.BOM_UTF8 + text.encode())
    fuzz(*command, o="again", known="known.txt", status=0).assert_saw_every_mutant()
