"""Explanations of why a defect happens, and of why code is not reached."""

import json
import os
import shutil
import struct
import subprocess

import pytest

from planted import only
from support import PROGRAMS, wait_until

SOURCE = PROGRAMS / "reasons.c"


def line(comment):
    return only([number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                 if text.endswith(f" {comment} */")])


def sample(way, size=24, index=4, text=b"abc", flag=b"."):
    return way + flag + struct.pack("<HH", size, index) + text + b"\0"


def found(symfuzz, program, seed, crash):
    """Triages the crash as it is, and gives its defect's id."""
    symfuzz("triage", "-i", symfuzz.write("crash", crash), "--seed", symfuzz.write("seed", seed),
            "--no-minimize", "--without", "memcheck", "-o", "out", "--", program, "@@", status=1)
    return only(symfuzz.report()["defects"])["id"]


def steps_of(symfuzz):
    explanation = only(symfuzz.report("out", "--explain")["defects"])["explanation"]
    assert explanation["failure"] is None
    return {step["role"]: step for step in explanation["steps"]}


def check(symfuzz, program, content, *options, status=1):
    return symfuzz("check", "-i", symfuzz.write("file", content), "--without", "memcheck",
                   *options, "--", program, "@@", status=status).stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_from_byte_to_fault(symfuzz, build, level):
    defect = found(symfuzz, build("reasons", level), sample(b"w"), sample(b"w", index=30))
    assert only(symfuzz.report()["defects"])["explanation"] is None
    steps = steps_of(symfuzz)
    assert steps["change"]["text"] == (
        "Bytes 4-5 of the input, a 16-bit little-endian number, were changed from 4 to 30.")
    assert steps["operand"]["bytes"] == steps["test"]["bytes"] == [[4, 5]]
    assert steps["block"]["bytes"] == [[2, 3]]
    assert "offset 30 of a block of 24 bytes" in steps["block"]["text"]
    assert steps["read"]["place"]["function"] == "read_number"
    assert {role: steps[role]["place"]["line"] for role in ("fault", "block", "test")} == {
        "fault": line("write"), "block": line("allocate"), "test": line("too weak")}
    assert f"> {line('write'):5} |     kept[index] = 1;" in steps["fault"]["code"]

    ticket = symfuzz("report", "out", defect[:7], status=0).stdout
    assert all(step["text"] in ticket for step in steps.values())
    assert f"{line('write')} | kept[index] = 1;" in symfuzz("report", "out").stdout
    result = only(only(symfuzz.json("report", "out", "--sarif")["runs"])["results"])
    flow = only(only(result["codeFlows"])["threadFlows"])["locations"]
    assert flow[-1]["location"]["physicalLocation"]["region"]["startLine"] == line("too weak")


def test_where_nothing_flows_it_gives_the_parting(symfuzz, build):
    found(symfuzz, build("reasons"), sample(b"n"), sample(b"n", flag=b"!"))
    steps = steps_of(symfuzz)
    assert "no input byte" in steps["operand"]["text"] and "read" not in steps
    assert steps["parting"]["place"]["line"] == line("choose")
    assert "follow_pointer();" in steps["caller"]["code"]
    assert steps["parting"]["bytes"] == [[1, 1]]


@pytest.mark.parametrize("content, flags, phrases", [
    (sample(b"d", index=0), (), ["The divisor is 0. That depends on bytes 4-5"]),
    (sample(b"u"), (), ["offset 1 of a freed block of 24 bytes",
                        f"freed in use_freed (reasons.c:{line('free')})",
                        "before the free looks at byte 0 "]),
    (sample(b"l", text=b"x" * 60), (), ["30 (\"x\"), having gone through all of bytes 6-30"]),
    (sample(b"m", index=40), (), ["Argument 3 of memset is 40, and depends on bytes 4-5",
                                  "whose size depends on bytes 2-3"]),
    *[(sample(b"c", text=b"x" * 60), (flag,), [
        f"{victim} is overwritten in copy_name (reasons.c:{line('copy')})",
        f"the call in main (reasons.c:{line('call')})",
        "Argument 2 of strcpy is a string of 60 bytes, and depends on bytes 6-65"])
      for flag, victim in [("-fno-stack-protector", "A return address"),
                           ("-fstack-protector-all", "guards a return address,")]],
], ids=["divisor", "freed", "loop", "length", "return", "canary"])
def test_check_explains(symfuzz, build, content, flags, phrases):
    text = check(symfuzz, build("reasons", *flags), content, "--without", "heap-check") \
        if content[:1] == b"c" else check(symfuzz, build("reasons", *flags), content)
    assert [phrase for phrase in phrases if phrase not in text] == [], text


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("way", ["global_index", "local_index", "local_copy"])
def test_an_overflow_of_a_variable(symfuzz, build, compiler, way):
    program = build("variables", "-w", "-pthread", "-O2", compiler=compiler)
    text = check(symfuzz, program, f"{way} 5\n{way} 40".encode())
    assert "The access reaches offset 40 of `char " in text, text
    assert way == "local_copy" or '("40")' in text, text


def test_a_stripped_program_gets_instructions(symfuzz, build):
    text = check(symfuzz, build("reasons", "-s"), sample(b"d", index=0))
    assert "It fails in reasons+0x" in text and " | div" in text and "bytes 4-5" in text


@pytest.mark.parametrize("trick", ["none", "outside", "link", "edited", "not source"])
def test_only_the_builds_own_source_is_shown(symfuzz, tmp_path, trick):
    folder = tmp_path / "work"
    folder.mkdir()
    symfuzz.folder = folder
    source = tmp_path / "a.c" if trick == "outside" else folder / "a.c"
    source = source.with_suffix(".txt" if trick == "not source" else ".c")
    shutil.copy(SOURCE, source)
    subprocess.run(["gcc", "-g", "-xc", source, "-o", "a"], cwd=folder, check=True)
    if trick == "link":
        source.symlink_to(source.rename(tmp_path / "private.c"))
    if trick == "edited":
        os.utime(source, (2 ** 32, 2 ** 32))
    text = check(symfuzz, "./a", sample(b"d", index=0))
    assert "The divisor is 0" in text and ("size / index" in text) == (trick == "none")


def test_source_comes_from_debuginfod_when_asked(symfuzz, tmp_path):
    source = symfuzz.write("a.c", SOURCE.read_bytes())
    subprocess.run(["gcc", "-g", "a.c", "-o", "a"], cwd=tmp_path, check=True)
    defect = found(symfuzz, "./a", sample(b"d"), sample(b"d", index=0))
    symfuzz.write(f"server/buildid/{symfuzz.report()['build_id']}/source{source}",
                  source.read_bytes())
    source.unlink()
    server = {"DEBUGINFOD_URLS": (tmp_path / "server").as_uri(),
              "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
    assert "size / index" not in symfuzz("report", "out", env=server).stdout
    assert "size / index" in symfuzz("report", "out", defect, "--debuginfod", env=server).stdout


def test_a_failure_leaves_the_plain_ticket_with_the_reason(symfuzz, build, tmp_path):
    program = shutil.copy(build("reasons"), tmp_path / "program")
    defect = found(symfuzz, program, sample(b"d"), sample(b"d", index=0))
    shutil.copy(build("reasons", "-O2"), program)
    text = symfuzz("report", "out", defect, status=0).stdout
    assert "no longer the build" in text and "To reproduce:" in text and "divisor" not in text
    shutil.copy(build("reasons"), program)
    stranger = {"XDG_STATE_HOME": str(tmp_path / "other")}
    only(list(tmp_path.glob("out/bugs/*/why.json"))).unlink()
    assert "is not run" in symfuzz("report", "out", defect, env=stranger).stdout
    assert "The divisor is 0" in symfuzz("report", "out", defect).stdout


def test_a_saved_explanation_is_untrusted(symfuzz, build, tmp_path):
    defect = found(symfuzz, build("reasons"), sample(b"d"), sample(b"d", index=0))
    steps_of(symfuzz)
    path = only(list(tmp_path.glob("out/bugs/*/why.json")))
    saved = json.loads(path.read_text())
    saved["explanation"]["steps"] = [7, {"text": "a\x1b[2Jb", "bytes": [1], "place": 3, "code": 4}]
    path.write_text(json.dumps(saved))
    assert "a\\x1b[2Jb" in symfuzz("report", "out", defect).stdout
    assert symfuzz.json("report", "out", "--sarif")["runs"]
    path.write_text(json.dumps({**saved, "digest": "of another input"}))
    assert only(symfuzz.report()["defects"])["explanation"] is None


def test_a_campaign_explains_in_its_spare_time(symfuzz, build, tmp_path):
    symfuzz.start("fuzz", "-i", symfuzz.write("seed", sample(b"d", index=1)), "-o", "out", "-j1",
                  "--without", "memcheck", "--", build("reasons"), "@@")
    wait_until(lambda: any(tmp_path.glob("out/bugs/*/why.json")), "a defect is explained")
    saved = json.loads(next(tmp_path.glob("out/bugs/*/why.json")).read_text())
    assert saved["explanation"]["steps"]


def test_git_bisect_finds_the_commit(symfuzz, tmp_path):
    def git(*words):
        return subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@invalid",
                               *words], cwd=tmp_path, check=True, capture_output=True,
                              text=True).stdout

    bad = SOURCE.read_text()
    good = bad.replace("size / index", "size")
    other = good.replace("    summarize();", "    abort();")
    git("init", "-q")
    for name, text in [("first", good), ("broken", "?"), ("other", other), ("sound", good + "\n"),
                       ("culprit", bad), ("last", bad + "\n")]:
        symfuzz.write("a.c", text.encode())
        git("add", "a.c")
        git("commit", "-qm", name)
    symfuzz.write("file", sample(b"d", index=0))
    git("bisect", "start", "HEAD", "HEAD~5")
    command = ["check", "--bisect", "arithmetic@main", "-i", "file", "--", "./a", "@@"]
    assert "\n    culprit\n" in git("bisect", "run", "sh", "-c", 'rm -f a; gcc -g a.c -o a; "$@"',
                                    "sh", str(symfuzz.path), *command)
    (tmp_path / "a").unlink()
    symfuzz(*command, status=125)
    subprocess.run(["gcc", "-g", "-xc", "-", "-o", "a"], input=other.encode(), cwd=tmp_path,
                   check=True)
    assert "another way: abort" in symfuzz(*command, status=125).stderr
    check(symfuzz, "./a", b"123456", "--bisect", "any", status=1)


def test_unreached_functions_and_their_guards(symfuzz, build):
    found(symfuzz, build("reasons"), sample(b"d"), sample(b"d", index=0))
    module = only(symfuzz.json("coverage", "out", "--json")["modules"])
    listed = {function["name"]: function for function in module["unreached_functions"]}
    assert {name: listed[name]["guard"] for name in ("list_bytes", "count_bytes", "never_called")} \
        == {"list_bytes": "option", "count_bytes": "byte", "never_called": "no-caller"}
    assert listed["count_bytes"]["why"].endswith("that tests byte 1.")
    assert sum(function["unreached"] for function in listed.values()) >= (
        0.9 * (module["blocks"] - module["reached"]))
