"""Workers share a campaign without data races, as ThreadSanitizer sees it."""

import pytest

from planted import SEED
from support import wait_until

SEEDS = 6


@pytest.mark.variant("thread_sanitized")
def test_four_workers_of_auto(fuzz, symfuzz, build):
    """Seeds are analysed by one worker while the others fuzz, find the same bugs and minimize."""
    for number in range(SEEDS):
        symfuzz.write(f"seeds/{number}.dat", SEED + b"ab" * (1 + number))
    campaign = fuzz.start(build("several"), "bugs", "@@", i="seeds", r=None, runs=None, j=4)

    def has_done_everything():
        assert campaign.poll() is None, symfuzz.log(campaign)
        report = fuzz.progress()
        return len(report["bugs"]) == 3 and any(seed["mean_dependence"] for seed in report["seeds"])

    wait_until(has_done_everything, "three bugs are found and a seed is analysed")
    symfuzz.stop_all()
    assert symfuzz.sanitizer_reports() == ""
    assert campaign.returncode == 1, symfuzz.log(campaign)
    assert symfuzz.report()["strategy"] == "auto"
