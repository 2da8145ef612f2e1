"""The triage command: files from anywhere in, described and minimized bugs out."""

import re
import subprocess

import pytest

from planted import SEED, armed, by_function, functions, only


@pytest.fixture
def triage(symfuzz):
    """Writes the files below found/, triages that folder, and gives the report."""

    def run(files, *command, options=(), status=1):
        for name, content in files.items():
            symfuzz.write(f"found/{name}", content)
        symfuzz("triage", "-i", "found", "-o", "out", *options, "--", *command, status=status)
        return symfuzz.report()

    return run


def plain_bug(report):
    """The crash of the one defect, whose first error a checker may have found as well."""
    assert len(report["defects"]) == 1
    return only([bug for bug in report["bugs"] if not bug["checker"]])


@pytest.mark.parametrize(
    "kind, signal, function, detail",
    [
        ("null-read", "SIGSEGV", "null_read", None),
        ("null-write", "SIGSEGV", "write_null", None),
        ("wild-read", "SIGSEGV", "wild_read", None),
        ("wild-write", "SIGSEGV", "wild_write", None),
        ("bad-jump", "SIGSEGV", "bad_jump", None),
        ("smashed-stack", "SIGABRT", "smash_stack", "stack smashing"),
        ("heap-corruption", "SIGABRT", "free_twice", "double free"),
        ("assertion", "SIGABRT", "fail_assertion", "!armed(0)"),
        ("abort", "SIGABRT", "give_up", None),
        ("arithmetic", "SIGFPE", "divide", None),
        ("illegal-instruction", "SIGILL", "trap", None),
    ],
)
def test_kind_of_crash(triage, build, kind, signal, function, detail):
    program = build("kinds", "-fstack-protector-all")
    bug = plain_bug(triage({"crash": armed(0)}, program, kind, "@@"))
    assert (bug["kind"], bug["signal"], functions(bug)[0]) == (kind, signal, function)
    assert detail is None or detail in bug["detail"]


@pytest.mark.parametrize("mode", ["in-library", "assertion", "heap-corruption", "null-write"])
def test_top_frame_agrees_with_gdb(triage, build, tmp_path, mode):
    program = build("kinds")
    top = plain_bug(triage({"crash": armed(0)}, program, mode, "@@"))["frames"][0]
    command = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "run", "-ex",
               "bt", "--args", program, mode, tmp_path / "found" / "crash"]
    stack = subprocess.run(command, capture_output=True, text=True).stdout
    own = re.search(r"^#.* (\w+) \(.* at .*/tests/programs/.*:(\d+)$", stack, re.MULTILINE)
    assert (top["function"], str(top["line"])) == own.groups()


def test_files_are_grouped_and_minimized_toward_the_seed(triage, fuzz, build):
    files = {"a": armed(0, 5, 6), "b": armed(0, 7), "sub/c": armed(1, 8, 9)}
    report = triage(files, build("several"), "bugs", "@@", options=("--seed", fuzz.seed))
    found = {
        name: (bug["hits"], bug["flipped_bits"], fuzz.saved(bug["input"]).read_bytes())
        for name, bug in by_function(report).items()
    }
    assert found == {"read_header": (2, 1, armed(0)), "read_body": (1, 1, armed(1))}


@pytest.mark.parametrize("options", [(), ("--seed", "seed.dat")], ids=["no-seed", "other-length"])
def test_file_is_shrunk(triage, fuzz, build, options):
    content = SEED * 100 + b"!" + SEED * 37
    bug = only(triage({"x": content}, build("several"), "marker", "@@", options=options)["bugs"])
    assert bug["flipped_bits"] is None
    assert fuzz.saved(bug["input"]).read_bytes() == b"!"
    assert fuzz.saved(bug["original"]).read_bytes() == content


@pytest.mark.parametrize(
    "crash, clutter",
    [
        (
            "default/crashes/id:000000,sig:11,src:000000,time:5,execs:9,op:havoc,rep:2",
            ["default/crashes/README.txt", "default/fuzzer_stats", "default/plot_data",
             "default/queue/id:000000,time:0,execs:0,orig:seed"],
        ),
        ("SIGSEGV.PC.5555.STACK.18b.CODE.1.ADDR.0.INSTR.movl___$0x1,(%rax).fuzz",
         ["HONGGFUZZ.REPORT.TXT"]),
        ("crash-da39a3ee5e6b4b0d3255bfef95601890afd80709", []),
    ],
    ids=["afl++", "honggfuzz", "libfuzzer"],
)
def test_other_fuzzers_folders_as_they_are(triage, build, crash, clutter):
    files = {crash: armed(0), **{name: b"notes on " + name.encode() for name in clutter}}
    report = triage(files, build("reader"), "plain", "@@")
    assert only(report["bugs"])["hits"] == 1
    assert not report["harmless"]
    assert re.fullmatch(r"[\w./]+", report["bugs"][0]["input"])


def test_harmless_files_are_counted_and_named(triage, symfuzz, build):
    files = {"bad": armed(0), "fine-one": SEED, "fine-two": armed(3)}
    report = triage(files, build("reader"), "plain", "@@")
    assert sorted(name.split("/")[-1] for name in report["harmless"]) == ["fine-one", "fine-two"]
    assert "fine-two" in symfuzz("report", "out").stdout


def test_nothing_crashes(triage, build):
    assert triage({"fine": SEED}, build("reader"), "plain", "@@", status=0)["bugs"] == []


def test_program_that_never_reads_is_no_all_clear(symfuzz, build):
    symfuzz.write("crash", armed(0))
    done = symfuzz("triage", "-i", "crash", "-o", "out", "--", build("reader"), "never", status=2)
    assert "never read its input" in done.stderr


def test_slow_crash_that_varies_gets_fewer_runs(triage, build):
    report = triage({"x": armed(0)}, build("endings"), "slow-toss", "@@", options=("-t", 100))
    assert 5 <= report["bugs"][0]["reproduced"]["tries"] < 10


def test_hang_is_listed_apart(triage, build):
    report = triage({"x": armed(0)}, build("endings"), "spin", "@@", options=("-t", 20), status=0)
    assert report["bugs"] == [] and "spin" in functions(only(report["hangs"]))


def test_same_id_as_fuzzing_gives_and_known_bugs_pass(triage, fuzz, symfuzz, build):
    command = (build("reader"), "plain", "@@")
    known = fuzz(*command, o="fuzzed").bug["id"]
    symfuzz.write("known", known.encode())
    report = triage({"x": armed(0)}, *command, options=("--known", "known"), status=0)
    assert only(report["bugs"])["id"] == known


def test_minimizing_can_be_left_for_later(symfuzz, build):
    symfuzz.write("crash.dat", b"some text and a ! in it")
    for options, expected in ((["--no-minimize"], (False, 23)), ([], (True, 1))):
        symfuzz("triage", "-i", "crash.dat", "-o", "out", *options,
                "--", build("several"), "marker", "@@", status=1)
        (bug,) = symfuzz.report()["bugs"]
        assert (bug["minimized"], bug["size"]) == expected
