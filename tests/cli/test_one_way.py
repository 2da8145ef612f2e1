"""Every input is evaluated in one way, so no crash or coverage is lost, and nothing is silent."""

import os
import sys

import pytest

from planted import SEED, armed, expected_hits, only, plain_run
from support import wait_until

AUTO = dict(r=None, without="analysis")
STAGES = "values fields blocks numbers words splice mixed comparisons".split()


@pytest.fixture
def routes(build):
    return build("routes")


def rare(data):
    return data[:2] + b"X" + data[3:]


def fallbacks(report):
    return {fallback["name"]: fallback["count"] for fallback in report["fallbacks"]}


@pytest.mark.parametrize("strategy", ["auto", "fixed", "paper"])
@pytest.mark.parametrize("good", [1, 40])
def test_a_seed_that_crashes_is_a_bug(fuzz, symfuzz, routes, strategy, good):
    if (strategy, good) == ("paper", 40):
        good = 2  # with many, it takes 256 runs to come to each
    for number in range(good):
        symfuzz.write(f"in/{number}.dat", bytes(20000) + b"%d" % number)
    symfuzz.write("in/old.dat", b"short")
    without = STAGES + ["analysis", "trimming"] if strategy == "auto" else None
    outcome = fuzz(routes, "whole-only", "@@", i="in", r=None, strategy=strategy, without=without)
    assert outcome.report["runs"] == 120 and "No bug found" not in outcome.stdout
    assert (outcome.bug["source"], outcome.bug["hits"]) == ("in/old.dat", 1)
    assert fuzz.saved(outcome.bug["original"]).read_bytes() == b"short"
    assert fallbacks(outcome.report)["crashing-seed"] == 1


def test_if_every_seed_crashes_the_bugs_are_kept_and_shown(fuzz, symfuzz, routes):
    symfuzz.write("in/a.dat", armed(0))
    symfuzz.write("in/b.dat", armed(0, 1))
    outcome = fuzz(routes, "crash", "@@", i="in")
    assert "no seed is left" in outcome.stderr and outcome.bug["id"] in outcome.stdout
    assert outcome.report["runs"] == 0 and outcome.bug["minimized"]
    assert plain_run(routes, "crash", fuzz.saved(outcome.bug["input"])) < 0
    symfuzz.write("known", outcome.bug["id"].encode())
    assert "nothing else was tested" in fuzz.refused(routes, "crash", "@@", i="in", known="known")
    swept = symfuzz("sweep", "-i", "in/a.dat", "-o", "swept", "-r", "0.1:0.2", "--steps", 2,
                    "--runs", 5, "--", routes, "crash", "@@", status=1)
    assert outcome.bug["id"] in swept.stdout


@pytest.mark.parametrize("folder", ["out/corpus", "out/steps", "shared"])
def test_a_resumed_or_synced_file_that_crashes_is_a_bug(fuzz, symfuzz, routes, folder):
    fuzz.seed.write_bytes(bytes(20000))
    options = dict(r=None, without=STAGES + ["analysis", "trimming"], sync="shared")
    fuzz(routes, "whole-only", "@@", runs=1, status=0, **options)
    symfuzz.write(f"{folder}/old.dat", b"short")
    for runs in (2, 3):
        bug = fuzz(routes, "whole-only", "@@", runs=runs, **options).bug
        source = f"{folder}/old.dat".replace("steps", "corpus")  # where earlier formats' steps go
        assert (bug["source"], bug["hits"]) == (source, 1)


def test_a_trimmed_piece_that_crashes_is_a_bug(fuzz, routes):
    fuzz.seed.write_bytes(bytes(20000))
    outcome = fuzz(routes, "whole-only", "@@", r=None, without=STAGES + ["analysis"], runs=1)
    assert fuzz.saved(outcome.bug["original"]).stat().st_size < 20000


@pytest.mark.parametrize("executor", ["fork", "snapshot"])
@pytest.mark.parametrize("mode", ["exit-after-block", "hang-after-block"])
def test_blocks_of_runs_that_went_wrong_are_still_new(fuzz, symfuzz, routes, executor, mode):
    for number in range(20):  # files are run from the last name to the first
        symfuzz.write(f"shared/z{number}.dat", rare(armed(0)) + b"%d" % number)
    symfuzz.write("shared/a.dat", rare(SEED))
    fuzz.start(routes, mode, "@@", **AUTO, sync="shared", crash_exit=7, t=10, runs=None)
    wait_until(lambda: any(data[2:3] == b"X" for data in fuzz.entries()), "the rare block is new")
    assert not any(data[0] & 1 for data in fuzz.entries())


def test_a_second_try_counts_for_coverage(fuzz, routes):
    fuzz.start(routes, "slow-block", "@@", **AUTO, runs=None)
    wait_until(lambda: any(data[0] & 1 for data in fuzz.entries()), "the slow input is kept")
    wait_until(lambda: "short-limit" in fallbacks(fuzz.progress()), "its first try is counted")


def test_executors_that_fail_for_a_while_come_back(fuzz, symfuzz, routes):
    gate = symfuzz.write("gate", b"")
    fuzz.env.update(GATE=str(gate), SECOND_GATE=str(fuzz.saved("seeds")))  # after start-up
    campaign = fuzz.start(routes, "gated", "@@", runs=None)
    wait_until(lambda: "with the spawn executor in place of snapshot" in symfuzz.log(campaign),
               "the drop is announced")
    gate.unlink()
    wait_until(lambda: "back on the snapshot" in symfuzz.log(campaign), "the return is announced")
    wait_until(lambda: fuzz.progress()["executor"] == "snapshot", "the report agrees")
    assert fallbacks(fuzz.progress())["slower-executor"] == 1


# Interrupts the sweep while it is suspended past the end of its first ratio's time.
INTERRUPTER = """
import signal, subprocess, sys, time
sweep = subprocess.Popen(sys.argv[1:], stderr=subprocess.PIPE, text=True)
next(line for line in sweep.stderr if "new bug" in line)
sweep.send_signal(signal.SIGSTOP)
time.sleep(2.2)
sweep.send_signal(signal.SIGINT)
sweep.send_signal(signal.SIGCONT)
sweep.stderr.read()
sys.exit(sweep.wait())
"""


def test_a_sweep_does_not_swallow_an_interrupt(fuzz, symfuzz, routes):
    own_user = ["--map-current-user"] if os.geteuid() else []
    through = ("unshare", *own_user, "--pid", "--fork", "--mount-proc", sys.executable, "-c",
               INTERRUPTER)
    symfuzz("sweep", "-i", fuzz.seed, "-o", "out", "-r", "0.1:0.2", "--steps", 3, "--time", 1,
            "-j", 1, "--", routes, "crash", "@@", through=through, status=1)
    assert symfuzz.report()["points"][1:] == []


def test_a_failed_analysis_of_a_corpus_entry_is_told(fuzz, symfuzz, routes):
    fuzz.env["GATE"] = str(symfuzz.folder / "gate")
    fuzz(routes, "not-under-valgrind", "@@", r=None, strategy="paper", runs=1, status=0)
    symfuzz.write("gate", b"")
    campaign = fuzz.start(routes, "not-under-valgrind", "@@", r=None, runs=None)
    wait_until(lambda: "analysis of a corpus entry failed" in symfuzz.log(campaign), "it is told")


def test_runs_that_flood_are_told_and_counted_once(fuzz, symfuzz, routes):
    outcome = fuzz(routes, "flood", "@@", runs=20, executor="fork", t=5000, status=0)
    assert outcome.stderr.count("too many processes") == 1 and "flooded-run" in outcome.stdout
    assert fallbacks(outcome.report) == {"flooded-run": expected_hits(20)}
    symfuzz("merge", "-o", "merged", "out", "out", status=0)
    assert only(symfuzz.report("merged")["fallbacks"]) == only(outcome.report["fallbacks"])


def test_verbose_gives_decisions_and_fallbacks_with_reasons(fuzz, routes):
    fuzz.symfuzz.write("in/seed.dat", bytes(20000))
    fuzz.symfuzz.write("in/old.dat", b"short")
    quiet = fuzz(routes, "whole-only", "@@", **AUTO, i="in", o="quiet").stderr
    loud = fuzz(routes, "whole-only", "@@", **AUTO, i="in", verbose=True).stderr
    assert "decision:" not in quiet
    assert "seed.dat is fit to use" in loud and "mutants by stage" in loud
    assert "fallback crashing-seed: " in loud
