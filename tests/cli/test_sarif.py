"""report --sarif."""

import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from planted import by_function
from support import PROGRAMS


def results(symfuzz, campaign, *options):
    log = symfuzz.json("report", campaign, "--sarif", *options)
    (run,) = log["runs"]
    assert log["version"] == "2.1.0" and run["tool"]["driver"]["name"] == "symfuzz"
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    return {result["ruleId"]: result for result in run["results"]}


def place(result):
    location = result["locations"][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location["region"]["startLine"]


def test_locations_are_in_the_project_and_fingerprints_outlive_a_rebuild(fuzz, symfuzz, tmp_path):
    shutil.copytree(PROGRAMS, tmp_path / "my src")
    for name, flags in (("old", []), ("new", ["-DFIXED"])):
        subprocess.run(["gcc", "-g", *flags, "my src/several.c", "-o", f"{name}.bin"],
                       cwd=tmp_path, check=True)
        fuzz(f"./{name}.bin", "bugs", "@@", o=name)
    bug = by_function(symfuzz.report("old"))["read_body"]
    symfuzz.write("known", bug["signature"].encode())
    old, new = results(symfuzz, "old"), results(symfuzz, "new")

    assert place(old["arithmetic"]) == ("my%20src/several.c", bug["frames"][0]["line"])
    assert len(old["arithmetic"]["stacks"][0]["frames"]) == len(bug["frames"])
    assert set(old) - set(new) == {"null-write"}
    assert set(new) - set(results(symfuzz, "new", "--known", "known")) == {"arithmetic"}
    hashes = {result["partialFingerprints"]["primaryLocationLineHash"] for result in old.values()}
    assert len(hashes) == len(old)
    for kind in new:
        assert new[kind]["partialFingerprints"] == old[kind]["partialFingerprints"]
        assert new[kind]["properties"]["id"] != old[kind]["properties"]["id"]


@pytest.mark.parametrize("start", [".", "build"])
@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gdwarf-5"])
def test_an_out_of_tree_build_points_at_the_source(fuzz, symfuzz, tmp_path, start, flag):
    shutil.copytree(PROGRAMS, tmp_path / "src")
    for name in (".git", "build"):
        (tmp_path / name).mkdir()
    subprocess.run(["gcc", flag, "../src/reader.c"], cwd=tmp_path / "build", check=True)
    fuzz(tmp_path / "build" / "a.out", "plain", "@@", i=fuzz.seed, o=tmp_path / "out",
         through=("env", "-C", start))
    assert re.fullmatch(r"src/\w+\.[ch]", place(results(symfuzz, "out")["null-write"])[0])


def test_without_source_the_location_is_the_input(fuzz, symfuzz, build):
    fuzz(build("reader", "-s"), "plain", "@@", "[a](b){0}")
    result = results(symfuzz, "out")["null-write"]
    assert (symfuzz.folder / unquote(place(result)[0])).is_file()
    assert r"\[a\](b){{0}}" in result["message"]["text"]
