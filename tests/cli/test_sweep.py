"""sweep, the bandit, and the export of bit counts."""

import math
import sqlite3
import statistics
from xml.etree import ElementTree

import pytest

from planted import SEED, tally

BITS = 8 * len(SEED)
SPAN = ("-r", "0.02:0.2", "--steps", 4)


@pytest.fixture
def sweep(fuzz, symfuzz, build):
    def run(*options, command=None):
        return symfuzz.json("sweep", "-i", fuzz.seed, "--rng-seed", 1, "-j1", "--json", *options,
                            "--", *(command or (build("several"), "bugs", "@@")))

    return run


def test_crash_rates_follow_the_failure_rate(sweep, build):
    runs, b, d = 30000, 2, 10
    result = sweep("-r", "0.0078125:0.5", "--steps", 7, "--log", "--runs", runs,
                   command=(build("guarded"), "@@"))
    assert [point["flips"] for point in result["points"]] == [1, 2, 4, 8, 16, 32, 64]
    for point in [*result["points"], result["analysed"]]:
        k = point["flips"]
        rate = math.comb(BITS - d, k - b) / math.comb(BITS, k) if k >= b else 0
        assert point["runs"] == runs
        assert abs(point["crashes"] - runs * rate) <= 4 * math.sqrt(runs * rate)
        assert point["bugs"] == min(point["crashes"], 1)
    assert result["analysed"]["ratio"] == pytest.approx(result["seeds"][0]["ratio"])
    assert result["analysed_share"] == 1


def test_a_point_is_the_campaign_at_its_ratio(sweep, fuzz, build):
    point = sweep(*SPAN, "--runs", 300)["points"][1]
    report = fuzz(build("several"), "bugs", "@@", r=0.08, runs=300).report
    assert point == dict(ratio=0.08, flips=11, runs=300, crashes=report["crashes"], bugs=3)


def test_table_and_plot_mark_the_analysed_ratio(sweep, symfuzz):
    result = sweep(*SPAN, "--runs", 300)
    assert all(bug["minimized"] and bug["flipped_bits"] == 1 for bug in result["bugs"])
    assert "<- analysed" in symfuzz("report", "symfuzz-out").stdout
    plot = ElementTree.parse(symfuzz.folder / "symfuzz-out" / "sweep.svg")
    assert len(plot.findall(".//{*}circle")) == 2 * (4 + 1)
    assert f"analysed: {result['analysed']['ratio']:.4g}" in [*plot.getroot().itertext()]


def test_resuming_and_merging_give_the_same_points(sweep, symfuzz):
    whole = sweep(*SPAN, "--runs", 300, "-o", "whole")
    sweep(*SPAN, "--runs", 100, "-o", "resumed")
    resumed = sweep(*SPAN, "--runs", 300, "-o", "resumed")
    for shard in (1, 2, 3):
        sweep(*SPAN, "--runs", 300, "--shard", f"{shard}/3", "-o", shard)
    symfuzz("merge", "-o", "merged", 3, 1, status=1)
    assert symfuzz.report("merged")["missing_shards"] == [2]
    symfuzz("merge", "-o", "merged", 2, 1, status=1)
    for other in (resumed, symfuzz.report("merged")):
        assert (other["points"], other["analysed"]) == (whole["points"], whole["analysed"])
        assert tally(other) == tally(whole) and not other["unfinished_shards"]


def test_time_is_for_each_ratio(sweep):
    result = sweep(*SPAN, "--time", 0.2)
    assert len(result["points"]) == 4 and result["seconds"] >= 5 * 0.2


@pytest.mark.parametrize("options, remedy", [
    (("--runs", 5), "--steps"),
    (SPAN, "--time T or --runs N"),
    (("-r", 0.1, "--steps", 3, "--runs", 5), "LO:HI"),
    ((*SPAN, "--runs", 5, "--shard", "1/5"), "at most 4"),
    (("-r", "0.1:1", "--steps", 10**6, "--runs", 5), "up to 10000"),
])
def test_bad_sweeps_are_refused(fuzz, symfuzz, options, remedy):
    assert remedy in symfuzz("sweep", "-i", fuzz.seed, *options, "--", "cat", status=2).stderr


def test_sweep_and_fuzz_keep_to_their_own_folders(sweep, fuzz, build):
    sweep(*SPAN, "--runs", 5, "-o", "out")
    assert "symfuzz sweep" in fuzz.refused(build("several"), "bugs", "@@")


def test_bandit_finds_bugs_and_remembers_across_a_resume(fuzz, symfuzz, build):
    symfuzz.write("other.dat", SEED + b"00")
    options = dict(i=["seed.dat", "other.dat"], strategy="bandit", r=None)
    for runs in (1000, 2500):
        report = fuzz(build("several"), "bugs", "@@", **options, runs=runs).report
        assert (report["strategy"], report["runs"], len(report["bugs"])) == ("bandit", runs, 3)
        with sqlite3.connect(fuzz.saved("campaign.db")) as database:
            totals = "SELECT sum(finds), sum(tries) FROM arms GROUP BY arm = 0"
            assert database.execute(totals).fetchall() == [(3, runs)] * 2


def test_bit_counts_feed_the_analysis(fuzz, symfuzz, build):
    command = (build("several"), "nested", "@@")
    sizes = [bug["flipped_bits"] for bug in fuzz(*command, runs=1000).report["bugs"]]
    assert sorted(sizes) == [1, 2]
    fuzz(*command, runs=1000, o="again", rng_seed=2)
    text = symfuzz("bit-counts", "out", "again", status=0).stdout
    assert f"2 bugs: mean 1.5, median 1.5, deviation {statistics.pstdev(sizes)}" in text
    assert text.endswith("1\t1\n2\t1\n")

    symfuzz.write("counts.tsv", text.encode())
    analyze = ("analyze", "-i", fuzz.seed, "--json")
    own = symfuzz.json(*analyze, "--bit-counts", "counts.tsv", "--", *command)
    assert own["mean_dependence"] > symfuzz.json(*analyze, "--", *command)["mean_dependence"]


def test_bit_counts_need_a_bug(fuzz, symfuzz):
    fuzz("cat", "@@", status=0)
    assert "no minimized bug" in symfuzz("bit-counts", "out", status=2).stderr
