"""Harnesses, wrappers, Go, extensions, threads, 32 bits and fixed paths all get coverage."""

import os
import shutil
import subprocess
import zipfile

import pytest

from planted import only
from support import BUILD, PROGRAMS

LIBFUZZER = ("-DHARNESS", "-fsanitize=fuzzer")


def find(symfuzz, *arguments, seed=b"abcd"):
    """Returns the report, once its command has been seen to show the bug."""
    seeds = ("-i", symfuzz.write("seed", seed)) if seed else ()
    report = symfuzz.fuzz_until_found(*seeds, *arguments)
    defect = report["defects"][0]
    assert (symfuzz.folder / "out" / defect["input"]).read_bytes().startswith(b"BuG!")
    shown = subprocess.run(["bash", "-c", defect["reproduce"]], cwd="/", capture_output=True)
    assert shown.returncode not in (0, 9, 124, 127), shown.stderr
    return report


@pytest.mark.parametrize("flags", ["-g", "-s", "-s -no-pie -fsanitize=address"])
def test_a_libfuzzer_binary_needs_no_option_and_no_seed(symfuzz, build, flags):
    program = build("nested", *LIBFUZZER, *flags.split(), compiler="clang")
    report = find(symfuzz, "--", program, seed=None)
    assert report["executor"] == "snapshot"
    assert not [path for path in symfuzz.folder.glob("out/corpus/*") if path.read_bytes()[0] == 82]


def test_a_shared_object_takes_its_neighbours(symfuzz, build):
    built = build("nested", "-DHARNESS", "-fsanitize=fuzzer-no-link", "-shared", "-fPIC",
                  compiler="clang")
    shutil.copyfile(built, symfuzz.folder / "png.so")
    with zipfile.ZipFile(symfuzz.folder / "png_seed_corpus.zip", "w") as archive:
        archive.writestr("some/one", b"abcd")
        archive.writestr("two", b"efghi")
    symfuzz.write("png.dict", b'"Bu"\n')
    symfuzz.write("more.dict", b'"G!"\n')
    symfuzz.write("png.options", b"[libfuzzer]\r\nmax_len = 6\r\ndict=more.dict\r\njobs = 2\r\n")
    report = find(symfuzz, "--", "./png.so", seed=None)
    log = symfuzz.log(symfuzz.started[0])
    assert "png.dict" in log and "more.dict" in log and "leaving out jobs = 2" in log
    assert len(report["seeds"]) == 2 and report["executor"] == "snapshot"
    assert max(path.stat().st_size for path in symfuzz.folder.glob("out/corpus/*")) <= 6
    symfuzz.write("png_seed_corpus.zip", b"no zip file")
    assert "as a zip file" in symfuzz("fuzz", "-o", "other", "--", "./png.so", status=2).stderr


def test_a_harness_gets_a_block_of_exactly_the_inputs_size(symfuzz, build):
    flags = subprocess.check_output(["pkg-config", "--libs", "symfuzz"], text=True,
                                    env={**os.environ, "PKG_CONFIG_PATH": f"{BUILD}/lib/pkgconfig"})
    program = build("nested", "-DHARNESS", "-DOVERREAD", *flags.split())
    done = symfuzz("check", "-i", symfuzz.write("five", b"abcde"), "--without", "memcheck", "--",
                   program, status=1)
    assert "heap-overflow-read" in done.stdout


def test_a_harnesses_own_mutator_is_used(symfuzz, build):
    report = find(symfuzz, "--without", "counters", "--without", "analysis", "--",
                  build("nested", *LIBFUZZER, "-DMUTATOR", compiler="clang"))
    assert any(stage["inputs"] for stage in report["stages"] if stage["name"] == "custom")


@pytest.mark.parametrize("script, executor", [
    ('test -f "$1" && "$0" plain "$1"; exit $?', "snapshot"),
    ('cat "$1" | "$0" plain', "snapshot"),
    ('cat "$1" | tr x y | "$0" plain', "fork"),
    ('how=$(echo plain); cat "$1" | "$0" $how', "snapshot"),
    ('"$0" plain "$1"; test $? -gt 9', "fork")],
    ids=["child", "pipeline", "filter", "substitution", "own-status"])
def test_a_child_that_reads_the_input_is_covered(symfuzz, build, script, executor):
    symfuzz.write("seed", b"abcd")
    report = symfuzz.fuzz_until_found("-i", "seed", "--without", "analysis", "--", "sh", "-c",
                                      script, build("nested"), "@@", file="original*")
    assert report["executor"] == executor and "parse" in only(report["defects"])["title"]


def test_the_status_of_a_pipelines_last_process_can_count_as_a_crash(symfuzz):
    symfuzz.write("seed", b"abcd")
    symfuzz("fuzz", "-i", "seed", "-o", "out", "--runs", 200, "-r", 0.1, "--crash-exit", 1, "--",
            "sh", "-c", 'od -c "$0" | grep -q a', "@@", status=1)
    assert symfuzz.report()["executor"] == "fork"


def test_a_stripped_go_program_is_covered_and_named(symfuzz, tmp_path):
    subprocess.run(["go", "build", "-ldflags=-s -w", "-o", "nested", PROGRAMS / "nested.go"],
                   cwd=tmp_path, check=True, env={**os.environ, "GOCACHE": str(tmp_path / "cache")})
    assert find(symfuzz, "--without", "analysis", "--", "./nested", "@@")["executor"] == "snapshot"
    lines = symfuzz("coverage", "out", "--lcov", status=0).stdout.split("nested.go\n")[1]
    assert "main.parse" in lines and "DA:15,1" in lines


def test_an_interpreters_extension_is_covered(symfuzz, build):
    script = ("import ctypes, sys; parse = ctypes.CDLL(sys.argv[1]).parse; "
              "data = open(sys.argv[2], 'rb').read(); parse(data, ctypes.c_size_t(len(data)))\n"
              "import os; os._exit(0)")
    report = find(symfuzz, "--without", "heap-check", "--", "/usr/bin/python3", "-Sc", script,
                  build("nested", "-shared", "-fPIC"), "@@")
    assert report["executor"] == "snapshot"


@pytest.mark.parametrize("how", ["calls", "thread"])
def test_ordinary_calls_and_a_helper_thread_keep_the_snapshot(symfuzz, build, how):
    report = find(symfuzz, "--", build("nested"), how, "@@")
    assert report["executor"] == "snapshot"
    assert "slower-run" not in [fallback["name"] for fallback in report["fallbacks"]]


def test_a_32_bit_program_is_covered(symfuzz, build):
    assert find(symfuzz, "--", build("nested", "-m32"), "plain", "@@")["executor"] == "fork"


@pytest.mark.parametrize("form", ["data/in.dat", "{}/data/in.dat", "{}/data/new/in.dat"])
def test_a_fixed_path_is_fuzzed_and_the_users_file_is_left_alone(symfuzz, build, form):
    own, path = symfuzz.write("data/in.dat", b"mine"), form.format(symfuzz.folder)
    program = shutil.copy(build("nested"), symfuzz.folder / "data")
    if "new" not in path:
        refusal = symfuzz("fuzz", "-i", own, "-o", "other", "--", program, path, status=2)
        assert f"add --input-name {path}" in refusal.stderr
    assert find(symfuzz, "--input-name", path, "--", program, path)["executor"] == "snapshot"
    assert own.read_bytes() == b"mine"
    assert sorted(os.listdir(own.parent)) == ["in.dat", "nested"]
