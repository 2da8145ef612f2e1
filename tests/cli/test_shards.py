"""--shard and merge."""

import shutil

import pytest

from planted import SEED, armed, only, placeless, tally
from support import wait_until

RUNS = 400  # not a multiple of the number of shards


@pytest.fixture
def shards(fuzz, build):
    """Runs three shards of one campaign, and gives their folders."""

    def run(**options):
        for number in (1, 2, 3):
            fuzz(build("several"), "bugs", "@@", **{"runs": RUNS, **options}, o=f"s{number}",
                 shard=f"{number}/3", status=None)
        return ["s1", "s2", "s3"]

    return run


@pytest.fixture
def merge(symfuzz):
    def run(output, *campaigns):
        symfuzz("merge", "-o", output, *campaigns, status=1)
        return symfuzz.report(output)

    return run


@pytest.mark.parametrize(
    "options",
    [dict(r=None, strategy="paper"), dict(r=0.1), dict(r="0.02:0.3", i=["seed.dat", "other.dat"])],
    ids=["paper", "fixed", "range"],
)
def test_merged_shards_equal_the_whole(fuzz, symfuzz, build, shards, merge, options):
    symfuzz.write("other.dat", SEED[::-1])
    whole = fuzz(build("several"), "bugs", "@@", runs=RUNS, **options).report
    folders = shards(**options)
    assert sorted(symfuzz.report(folder)["runs"] for folder in folders) == [133, 133, 134]
    merged = merge("merged", *folders)
    assert tally(merged) == tally(whole)
    assert not merged["missing_shards"] and not merged["unfinished_shards"]


def test_shards_agree_without_being_given_an_rng_seed(fuzz, build, shards, merge):
    assert merge("merged", *shards(rng_seed=None))["runs"] == RUNS


def test_merging_is_idempotent_in_any_order(shards, merge):
    one, two, three = shards()
    expected = merge("plain", one, two, three)
    merge("left", one, two)
    merge("right", three, two)
    for report in (
        merge("plain", one, two, three),
        merge("backwards", three, two, one, two),
        merge("nested", "right", "left"),
        merge("left", three),
    ):
        assert report["runs"] == expected["runs"]
        assert placeless(report["bugs"]) == placeless(expected["bugs"])


def test_merging_again_after_the_shards_went_on(fuzz, build, shards, merge):
    merge("merged", *shards(runs=100))
    whole = fuzz(build("several"), "bugs", "@@", runs=RUNS).report
    assert tally(merge("merged", *shards())) == tally(whole)


def test_merged_campaign_stands_alone_and_leaves_shards_untouched(symfuzz, shards, merge, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.glob("s?/**/*") if path.is_file()}

    folders = shards()
    before = contents()
    merge("merged", *folders)
    assert contents() == before
    for folder in folders:
        shutil.rmtree(tmp_path / folder)
    assert symfuzz("replay", "merged", status=1).stdout.count("still crashes") == 3


@pytest.mark.parametrize("order", [("long", "short"), ("short", "long")], ids="-".join)
def test_smallest_reproducer_is_kept(fuzz, symfuzz, build, merge, order):
    symfuzz.write("long.dat", SEED * 4)
    fuzz(build("reader"), "plain", "@@", o="long", i="long.dat")
    fuzz(build("reader"), "plain", "@@", o="short")
    bug = only(merge("merged", *order)["bugs"])
    assert fuzz.saved(bug["input"], "merged").read_bytes() == armed(0)


def test_missing_shard_is_named(shards, merge):
    one, _, three = shards()
    assert merge("merged", one, three)["missing_shards"] == [2]


def test_unfinished_shard_is_named(fuzz, build, merge):
    command = (build("reader"), "plain", "@@")
    campaign = fuzz.start(*command, runs=10**12, shard="2/2")
    wait_until(lambda: fuzz.progress()["bugs"], "the shard is under way")
    campaign.kill()
    campaign.wait()
    report = merge("merged", "out")
    assert (report["missing_shards"], report["unfinished_shards"]) == ([1], [2])


def test_folder_of_one_shard_is_refused_to_another(fuzz, build):
    fuzz(build("reader"), "plain", "@@", shard="1/2")
    assert "shard" in fuzz.refused(build("reader"), "plain", "@@", shard="2/2")


def test_campaigns_of_different_programs_are_refused(fuzz, symfuzz, build):
    fuzz(build("several"), "bugs", "@@", o="old")
    fuzz(build("several", "-DFIXED"), "bugs", "@@", o="new")
    assert "program" in symfuzz("merge", "-o", "merged", "old", "new", status=2).stderr
