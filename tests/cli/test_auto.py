"""The default strategy: coverage, the corpus, and what the analysis adds."""

import struct

import pytest

from planted import Outcome, only, plain_run
from support import PATIENCE, ROOT, wait_until

BODY = bytes(range(100, 146)) + b"12 and a tail."
SUM = sum(byte * 31 ** power for power, byte in enumerate(reversed(b"\1" + BODY))) % 2**32
SEED = struct.pack("<I", SUM) + BODY
RUNS = 60000
ENDLESS = 10**12


@pytest.fixture
def maze(build):
    return build("maze", "-O1", "-s")


@pytest.fixture
def explore(fuzz, maze):
    fuzz.seed.write_bytes(SEED)

    def run(mode, runs=RUNS, r=None, **options):
        """With a status, it makes that many runs. But auto's choices follow the clock, so no
        number of runs is sure to find a bug: a search for one goes on until it has."""
        if "status" in options:
            return fuzz(maze, mode, "@@", r=r, runs=runs, **options)
        folder = options.get("o", "out")
        campaign = fuzz.start(maze, mode, "@@", r=r, runs=ENDLESS, **options)
        wait_until(lambda: any(bug["minimized"] for bug in fuzz.progress(folder)["bugs"]),
                   "the bug is found and minimized")
        campaign.terminate()
        assert campaign.wait(PATIENCE) == 1
        return Outcome("", fuzz.symfuzz.log(campaign), fuzz.symfuzz.report(folder))

    return run


def corpus(fuzz, campaign="out"):
    return {path.name for path in fuzz.saved("corpus", campaign).iterdir()}


@pytest.mark.parametrize("mode", ["chain", "little", "big", "keyword", "length", "checksum"])
def test_finds_what_blind_flips_cannot(explore, fuzz, maze, mode):
    explore(mode, r="0.002:0.5", o="blind", runs=RUNS // 3, status=0)
    outcome = explore(mode)
    assert outcome.report["strategy"] == "auto"
    assert plain_run(maze, mode, fuzz.saved(outcome.bug["input"])) < 0
    stages = outcome.report["stages"]
    assert sum(stage["runs"] for stage in stages) == outcome.report["runs"]
    assert sum(stage["bugs"] for stage in stages) == 1


@pytest.mark.parametrize("executor, flags", [("snapshot", ["-static"]), ("fork", ["-no-pie"])])
def test_coverage_alone_follows_a_chain(explore, fuzz, build, executor, flags):
    program = build("maze", "-O1", "-s", *flags)
    fuzz.start(program, "chain", "@@", r=None, runs=None, executor=executor,
               without="analysis flips splice blocks numbers fields".split())

    def three_steps_in():
        return any(data[0:1] + data[9:10] + data[3:4] == b"m\xa7z" for data in fuzz.entries())

    wait_until(three_steps_in, "the corpus has an input that passes three checks")
    assert fuzz.progress()["executor"] == executor


@pytest.mark.parametrize("role, wrapper", [
    ("beside", []), ("reader", []), ("reader", ["sh", "-c", 'exec "$0" "$@"'])])
def test_threads_that_start_before_the_input_is_read_cost_no_coverage(fuzz, maze, role, wrapper):
    fuzz.seed.write_bytes(SEED)
    fuzz.env["THREAD"] = role
    fuzz.start(*wrapper, maze, "chain", "@@", r=None, runs=None)
    wait_until(lambda: fuzz.progress()["bugs"], "the chain has been followed to its end")
    report = fuzz.progress()
    assert report["executor"] != "spawn" and only(report["bugs"])["kind"] == "null-write"


def test_coverage_reaches_a_library_that_the_run_loads(explore, fuzz, build):
    fuzz.env["PLUGIN"] = str(build("maze", "-O1", "-s", "-shared", "-fPIC"))
    outcome = explore("plugin")
    assert outcome.bug["kind"] == "null-write" and outcome.report["executor"] == "snapshot"


def test_inputs_grow(explore):
    bug = explore("long-line", without="analysis").bug
    assert (bug["flipped_bits"], bug["size"]) == (None, 901)


def test_numbers_in_text_get_boundary_values(explore, fuzz):
    bug = explore("number", without=["analysis", "flips", "words"]).bug
    assert b"2147483647" in fuzz.saved(bug["input"]).read_bytes()


def test_dictionary_supplies_a_keyword(explore, fuzz, symfuzz):
    options = dict(without=["analysis", "counters"])
    explore("keyword", **options, o="bare", status=0)
    symfuzz.write("words.dict", b'\xef\xbb\xbf# words\r\n\r\nname@1 = "Xylo\\x70hone#7"  \r\n')
    bug = explore("keyword", **options, x="words.dict").bug
    assert fuzz.saved(bug["input"]).read_bytes()[30:41] == b"Xylophone#7"


@pytest.mark.parametrize("name, content", [
    ("words/one", b"Xylophone#7"), ("words", rb'"\130ylo\160hone\0437"')])
def test_a_dictionary_may_be_a_folder_or_have_octal_escapes(explore, symfuzz, name, content):
    symfuzz.write(name, content)
    assert explore("keyword", without=["analysis", "counters"], x="words").bug


def test_bad_dictionary_names_its_line(fuzz, symfuzz):
    symfuzz.write("words.dict", b'"fine"\nword="open\n')
    assert "line 2 of words.dict" in fuzz.refused("cat", "@@", r=None, x="words.dict")
    assert "only with the auto strategy" in fuzz.refused("cat", "@@", x="words.dict")


def test_breakpoints_leave_data_in_code_alone(explore):
    outcome = explore("data-in-code", runs=2000, status=0, executor="fork")
    assert outcome.report["coverage"]
    outcome.assert_nothing_found()


def test_strays_of_a_smashed_stack_are_no_new_bugs(fuzz, build):
    """Every length of overflow is tried, so some change just a part of the saved frame."""
    program = build(str(ROOT / "examples" / "imgview.c"), "-fno-stack-protector")
    options = dict(i=ROOT / "examples" / "heart.img", r=None, runs=None)
    fuzz.start(program, "@@", **options)
    wait_until(lambda: fuzz.progress()["runs"] > 200000, "many overflows have been tried")
    bugs = fuzz.progress()["bugs"]
    smash = min(bug["found_after"] for bug in bugs if bug["kind"] == "smashed-stack")
    later = [bug for bug in bugs if bug["found_after"] > smash and len(bug["frames"]) == 1]
    # One may prove too common to count as a stray. With none counted so, there are several.
    assert sum(bug["kind"] != "smashed-stack" for bug in later) <= 1


def test_says_when_it_is_blind(fuzz, build):
    fuzz.seed.write_bytes(SEED)
    outcome = fuzz(build("maze", "-fno-asynchronous-unwind-tables"), "chain", "@@", r=None, runs=20,
                   status=0)
    assert outcome.stderr.count("fuzzing blind") == 1 and outcome.report["coverage"] is None


def test_seeds_that_add_no_coverage_are_dropped(explore, fuzz, symfuzz):
    for number in range(40):
        symfuzz.write(f"many/{number}.dat", SEED + b"%d" % number)
    symfuzz.write("many/deeper.dat", b"m" + SEED[1:])
    explore("chain", i="many", runs=1, without="counters", status=0)
    first_bytes = sorted(fuzz.saved(f"corpus/{name}").read_bytes()[0] for name in corpus(fuzz))
    assert first_bytes == sorted([SEED[0], ord("m")])


def test_corpus_outlives_a_resume_and_a_merge(explore, fuzz, symfuzz):
    before = explore("chain").report
    names = corpus(fuzz)
    assert len(names) >= 5
    after = explore("chain", runs=before["runs"] + 20000, without="analysis", status=1).report
    assert only(after["bugs"])["hits"] >= only(before["bugs"])["hits"]
    assert corpus(fuzz) >= names
    assert len(corpus(fuzz) - names) < 5, "the chain was found again from its start"
    symfuzz("merge", "-o", "merged", "out", status=1)
    assert corpus(fuzz, "merged") == corpus(fuzz)
    assert symfuzz.report("merged")["stages"] == after["stages"]


def test_shards_exchange_finds_through_a_folder(explore, fuzz):
    explore("chain", shard="1/2", sync="shared", o="one")
    late = explore("chain", shard="2/2", runs=2, sync="shared", o="two", status=None)
    assert late.report["runs"] == 1 and len(corpus(fuzz, "two") & corpus(fuzz, "one")) >= 2
