"""Getting the input to the program, under each executor."""

import os
import shutil
import subprocess
import tempfile

import pytest

from planted import RUNS, SEED, armed, functions, only, plain_run

pytestmark = pytest.mark.usefixtures("executor")


@pytest.mark.parametrize(
    "arguments",
    ["extension @@", "plain", "stdio", "option --in=@@", "openat @@", "pread @@", "readv @@",
     "mmap @@", "mmap", "dup @@", "twice @@"],
)
def test_each_way_of_reading_sees_the_mutant(fuzz, build, executor, arguments):
    outcome = fuzz(build("reader"), *arguments.split())
    outcome.assert_saw_every_mutant()
    assert outcome.report["executor"] == executor


def test_fixed_input_name(fuzz, build):
    fuzz(build("reader"), "fixed-name", input_name="settings.ini").assert_saw_every_mutant()


def test_each_seed_keeps_its_own_extension(fuzz, symfuzz, build):
    symfuzz.write("other.txt", SEED[::-1])
    outcome = fuzz(build("reader"), "extension", "@@", i=["other.txt", "seed.dat"], runs=2 * RUNS)
    assert outcome.bug["input"].endswith("/minimized.dat")


@pytest.mark.parametrize("mode", ["delete", "rename", "edit", "create", "output-first"])
def test_every_run_starts_in_a_clean_folder(fuzz, build, tmp_path, mode):
    before = set(os.listdir(tmp_path))
    fuzz(build("reader"), mode, "@@").assert_saw_every_mutant()
    assert fuzz.seed.read_bytes() == SEED
    assert set(os.listdir(tmp_path)) == before | {"out"}


def test_program_that_closes_all_descriptors(fuzz, build):
    fuzz(build("reader"), "close-all", "@@").assert_saw_every_mutant()


@pytest.mark.parametrize("flag", ["-no-pie", "-s"])
def test_builds_that_every_executor_can_run(fuzz, build, executor, flag):
    outcome = fuzz(build("reader", flag), "plain", "@@")
    outcome.assert_saw_every_mutant()
    assert outcome.report["executor"] == executor


@pytest.mark.parametrize("flag, reason", [("-static", "static"), ("-m32", "32-bit")])
def test_an_unusable_executor_is_said_once(fuzz, build, executor, flag, reason):
    outcome = fuzz(build("reader", flag), "plain", "@@", j=2)
    outcome.assert_saw_every_mutant()
    assert functions(outcome.bug)[:2] == ["write_null", "parse"]
    if outcome.report["executor"] != executor:
        only([line for line in outcome.stderr.splitlines() if reason in line])


def test_program_and_files_relative_to_the_users_folder(fuzz, symfuzz, build, tmp_path):
    symfuzz.write("etc/reader.conf", b"")
    (tmp_path / "bin").mkdir()
    shutil.copy(build("reader"), tmp_path / "bin")
    fuzz.env["CONFIG"] = "etc/reader.conf"
    fuzz("bin/reader", "config", "@@", "etc/reader.conf").assert_saw_every_mutant()


def test_script_relative_to_the_users_folder(fuzz, symfuzz, build):
    symfuzz.write("run.sh", f'exec {build("reader")} plain "$1"\n'.encode())
    fuzz("sh", "run.sh", "@@").assert_saw_every_mutant()


@pytest.mark.parametrize("mode", ["never", "open-only"])
def test_program_that_never_reads_its_input(fuzz, build, mode):
    assert "never read its input" in fuzz.refused(build("reader"), mode, "@@")


def test_missing_placeholder_gets_cause_output_and_remedy(fuzz, build):
    message = fuzz.refused(build("reader"), "never")
    assert "never read its input" in message
    assert "usage: reader MODE FILE" in message
    assert "@@" in message


def test_missing_library(fuzz, build):
    library = build("reader", "-shared", "-fPIC", "-Wl,-soname,libgone.so")
    assert "libgone.so" in fuzz.refused(build("reader", "-Wl,--no-as-needed", library), "plain")


def test_seed_that_already_crashes(fuzz, build):
    fuzz.seed.write_bytes(armed(0))
    outcome = fuzz(build("kinds"), "null-write", "@@")
    assert "already crashes" in outcome.stderr
    assert "about to fail" in outcome.bug["output"]


def test_seed_that_already_hangs(fuzz, build):
    fuzz.seed.write_bytes(armed(0))
    assert "already hangs" in fuzz.refused(build("endings"), "block", "@@", t=50)


def test_one_bad_seed_among_several_is_skipped(fuzz, symfuzz, build):
    symfuzz.write("bad.dat", armed(0))
    outcome = fuzz(build("reader"), "plain", "@@", i=["bad.dat", "seed.dat"])
    assert "skipping" in outcome.stderr.lower() and "bad.dat" in outcome.stderr
    assert outcome.report["runs"] == RUNS
    assert outcome.bug["hits"] < RUNS / 4
    assert outcome.bug["flipped_bits"] == 1


@pytest.fixture
def checksummed(fuzz, build):
    """A program that checks a checksum, which the seed is made to pass."""
    subprocess.run([build("checksum"), "repair", fuzz.seed], check=True)
    return build("checksum")


def test_checksum_is_warned_about(fuzz, checksummed):
    outcome = fuzz(checksummed, "check", "@@", runs=600, status=0)
    assert "checksum" in outcome.stderr.replace(str(checksummed), "")
    assert "--fixup" in outcome.stderr


def test_no_checksum_warning_without_one(fuzz, build):
    assert "--fixup" not in fuzz(build("reader"), "plain", "@@", runs=600).stderr


@pytest.mark.parametrize("placeholder", [" @@", ""], ids=["in-place", "filter"])
def test_fixup_repairs_mutants_and_saved_inputs(fuzz, checksummed, placeholder):
    outcome = fuzz(checksummed, "check", "@@", fixup=f"{checksummed} repair{placeholder}")
    outcome.assert_saw_every_mutant()
    for name in ("input", "original"):
        assert plain_run(checksummed, "check", fuzz.saved(outcome.bug[name])) < 0


def test_seed_of_50_megabytes(fuzz, build):
    fuzz.seed.write_bytes(SEED.ljust(50 << 20, b"."))
    outcome = fuzz(build("reader"), "plain", "@@", r=0.000001, runs=20, status=0)
    assert outcome.report["runs"] == 20
    assert only(outcome.report["seeds"])["bits"] == 8 * (50 << 20)
    shutil.rmtree(fuzz.saved(""))
    fuzz.seed.unlink()


def test_folder_of_seeds_with_empty_files_duplicates_and_odd_names(fuzz, symfuzz, build):
    names = ["a b.dat", "deep/er/'q\".dat", "-x", "new\nline.dat", os.fsdecode(b"\xff.dat")]
    for number, name in enumerate(names):
        symfuzz.write(f"seeds/{name}", SEED + bytes([number]))
    for number in range(3):
        symfuzz.write(f"seeds/copies/{number}.dat", SEED + b"\0")
    for number in range(2):
        symfuzz.write(f"seeds/blank{number}", b"")
    outcome = fuzz(build("reader"), "plain", "@@", i="seeds")
    assert len(outcome.report["seeds"]) == len(names)
    assert "2 empty" in outcome.stderr and "3 duplicate" in outcome.stderr


def test_folder_of_10000_seeds(fuzz, build):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.mkdir(f"{folder}/seeds")
        for number in range(10_000):
            with open(f"{folder}/seeds/{number}.dat", "wb") as seed:
                seed.write(SEED + b"%d" % number)
        report = fuzz(build("reader"), "plain", "@@", i=f"{folder}/seeds", o=f"{folder}/out").report
    assert (len(report["seeds"]), report["runs"]) == (10_000, RUNS)
