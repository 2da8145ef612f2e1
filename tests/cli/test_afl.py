"""The custom mutator under Debian's afl-fuzz, on tests/programs/several.c."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from planted import SEED, by_function
from support import BUILD, PATIENCE, PROGRAMS

LIBRARY = BUILD / "libexec" / "symfuzz" / "afl-mutator.so"
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
STAGE = 48 * len(SEED)

# With these, afl-fuzz asks for no change to the system.
SETTINGS = {
    "PATH": "/usr/bin:/bin",
    "AFL_NO_UI": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
    "AFL_DISABLE_TRIM": "1",
}


@pytest.fixture(scope="module")
def instrumented(tmp_path_factory):
    program = tmp_path_factory.mktemp("afl") / "several"
    subprocess.run(["afl-clang-fast", "-O0", "-D_GNU_SOURCE", PROGRAMS / "several.c",
                    "-o", program], env=SETTINGS, check=True)
    return program


@pytest.fixture
def home(instrumented):
    """A folder that any user can reach, with the program, the library and a seed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").mkdir()
        (folder / "in" / "seed").write_bytes(SEED)
        shutil.copy(instrumented, folder)
        shutil.copy(LIBRARY, folder)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o777)
        yield folder


def afl_fuzz(home, runs, mode="bugs", through=(), **settings):
    command = [*through, "afl-fuzz", "-i", "in", "-o", "out", "-s", "1", "-t", "10000",
               "-E", str(runs), "--", "./several", mode, "@@"]
    environment = {**SETTINGS, "AFL_CUSTOM_MUTATOR_LIBRARY": home / LIBRARY.name, **settings}
    return subprocess.run(command, cwd=home, env=environment, stdin=subprocess.DEVNULL,
                          capture_output=True, errors="replace", timeout=PATIENCE)


def saved(home, pattern):
    return sorted((home / "out" / "default").glob(pattern))


def distance(path):
    return sum((a ^ b).bit_count() for a, b in zip(path.read_bytes(), SEED, strict=True))


@pytest.mark.parametrize("through", [(), NOBODY], ids=["own user", "nobody"])
def test_finds_bugs_at_the_analysed_ratio(symfuzz, build, home, through):
    if through and os.getuid() != 0:
        pytest.skip("only root can become another user")
    command = (build("several"), "bugs", "@@")
    analysis = symfuzz("analyze", "-i", home / "in" / "seed", "--json", "--", *command, status=0)
    (home / "analysis.json").write_text(analysis.stdout)
    (home / "analysis.json").chmod(0o644)
    flips = json.loads(analysis.stdout)["flips"]

    done = afl_fuzz(home, STAGE, through=through, SYMFUZZ_ANALYSIS="analysis.json")
    assert done.returncode == 0, done.stdout + done.stderr
    crashes = saved(home, f"crashes/*,op:symfuzz,flips:{flips}")
    assert {distance(crash) for crash in crashes} == {flips}
    symfuzz("triage", "-i", home / "out", "-o", "out", "--", *command, status=1)
    assert set(by_function(symfuzz.report())) == {"read_header", "read_body", "read_trailer"}


def test_havoc_follows_the_stage(home):
    # At ratio 1 every mutant is the same and meets the first bug, so the others are havoc's.
    done = afl_fuzz(home, 6 * STAGE, SYMFUZZ_RATIO="1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [distance(crash) for crash in saved(home, "crashes/*op:symfuzz*")] == [8 * len(SEED)]
    runs = [int(re.search(r"execs:(\d+)", path.name)[1]) for path in saved(home, "*/*op:havoc*")]
    assert STAGE < min(runs) < 2 * STAGE


def test_goes_on_without_havoc(home):
    done = afl_fuzz(home, 3 * STAGE, SYMFUZZ_RATIO="1", AFL_CUSTOM_MUTATOR_ONLY="1")
    assert done.returncode == 0, done.stdout + done.stderr
    statistics = saved(home, "fuzzer_stats")[0].read_text()
    assert int(re.search(r"execs_done *: (\d+)", statistics)[1]) >= 3 * STAGE
    assert not saved(home, "*/*op:havoc*")


@pytest.mark.parametrize("settings, analysis, message", [
    ({}, "", "has no ratio.\n  Set SYMFUZZ_RATIO"),
    ({"SYMFUZZ_RATIO": "0"}, "", '"0", which is not a ratio'),
    ({"SYMFUZZ_RATIO": "1.5"}, "", "not a ratio"),
    ({"SYMFUZZ_RATIO": "nan"}, "", "not a ratio"),
    ({"SYMFUZZ_RATIO": "0.1:0.2"}, "", "not a ratio"),
    ({"SYMFUZZ_RATIO": "0.1", "SYMFUZZ_ANALYSIS": "file"}, "", "Unset one"),
    ({"SYMFUZZ_ANALYSIS": "absent"}, "", "cannot read absent"),
    ({"SYMFUZZ_ANALYSIS": "file"}, "", "is not JSON"),
    ({"SYMFUZZ_ANALYSIS": "file"}, "Which bytes depend on which:", "is not JSON"),
    ({"SYMFUZZ_ANALYSIS": "file"}, '{"runs": 10}', "has no ratio above 0"),
    ({"SYMFUZZ_ANALYSIS": "file"}, "[0.1]", "has no ratio above 0"),
])
def test_a_bad_setting_is_explained(home, settings, analysis, message):
    (home / "file").write_text(analysis)
    done = afl_fuzz(home, 1, **settings)
    assert done.returncode == 2
    assert message in done.stderr


def test_exports_only_what_afl_looks_up():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
    wanted = ("init", "deinit", "fuzz", "fuzz_count", "describe", "splice_optout")
    assert set(listing.split()) == {f"afl_custom_{name}" for name in wanted}
