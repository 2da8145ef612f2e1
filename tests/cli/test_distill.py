"""The distill command."""

import pytest

from support import BUILD, ROOT


def contents(folder):
    return {path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def distill(symfuzz, build):
    """Distills files with these contents, and gives the contents of those that are kept."""

    def run(*texts, flags=(), status=0):
        for number, text in enumerate(texts):
            symfuzz.write(f"in/{number % 2}/{number}.txt", text.encode())
        before = contents(symfuzz.folder / "in")
        run.done = symfuzz("distill", "in/0", "-i", "in/1", "-o", "kept", "-t", 200, "--",
                           build("letters", *flags), "@@", status=status)
        assert contents(symfuzz.folder / "in") == before
        return sorted(text.decode() for text in contents(symfuzz.folder / "kept").values())

    return run


def test_one_file_stands_for_those_that_do_the_same(distill):
    assert distill("ab...", "ba....", "ab...", "cd...", "dc....", "ac...", "bd....") in (
        ["ab...", "cd..."], ["ac...", "bd...."])
    assert "Kept 2 of 7 files" in distill.done.stdout


def test_how_often_code_runs_counts(distill):
    assert distill("a" + "." * 39, "a" * 20 + "." * 20, "a" * 21 + "." * 20) == [
        "a" + "." * 39, "a" * 20 + "." * 20]


def test_a_long_loop_stands_for_a_shorter_one(distill):
    assert distill("a" * 5 + "." * 40, "a" * 40 + "." * 40) == ["a" * 40 + "." * 40]


def test_code_without_counters_is_distilled_by_its_blocks(distill):
    assert distill("a", "b", "c", "abc.", "d", "dd", flags=["-m32"]) == ["abc.", "d"]


def test_crashes_and_hangs_are_named_and_hide_nothing(distill):
    assert distill("ab!", "ab~", "ab...") == ["ab..."]
    assert "0.txt, which crashes" in distill.done.stderr
    assert "1.txt, which runs into a limit" in distill.done.stderr


def test_nothing_left_is_a_failure(distill):
    assert distill("!", "/", status=2) == []
    assert "no file is left" in distill.done.stderr


def test_no_file_of_the_users_is_touched(distill, symfuzz, build):
    symfuzz.write("kept/thesis", b"precious")
    assert distill("a", "b", status=2) == ["precious"]
    assert "not empty" in distill.done.stderr
    command = ("--", build("letters"), "@@")
    assert "Not a directory" in symfuzz("distill", "in", "-o", "kept/thesis", *command,
                                        status=2).stderr
    assert "given with -o" in symfuzz("distill", "in", *command, status=2).stderr


def test_a_campaign_keeps_its_blocks_in_fewer_files(fuzz, symfuzz, tmp_path):
    command = (BUILD / "examples" / "imgview", "@@")
    fuzz(*command, i=ROOT / "examples" / "heart.img", r=None, runs=2000, status=None,
         without=["analysis", "memcheck", "heap-check"])
    before = contents(tmp_path / "out")
    symfuzz("distill", "out", "-o", "kept", status=0)
    assert contents(tmp_path / "out") == before
    symfuzz("distill", "kept", "out", "-i", "out", "-o", "again", status=0)
    whole = symfuzz.json("coverage", "--json", "out/corpus", "-i", "out/seeds", "--", *command)
    for folder in ("kept", "again"):
        assert 0 < len(contents(tmp_path / folder)) <= len(contents(tmp_path / "out/corpus"))
        assert symfuzz.json("coverage", "--json", folder, "--", *command) == whole
