"""The corpus: what it keeps through kills, and what it lets go."""

import os
import random
import sqlite3
import time
from contextlib import closing

from planted import only
from support import wait_until

KEY, ROOMS, DOOR = 0x9e3779b97f4a7c15, 4093, 56
KILLS = int(os.environ.get("SYMFUZZ_KILLS", 6))
MAIN_BLOCKS = 40  # more than the program has outside its rooms
UNCHECKED = 16  # among the flags of an entry
AUTO = dict(r=None, without=["analysis", "memcheck"])


def opening(room):
    return (room * pow(KEY, -1, 2**64) % 2**64).to_bytes(8, "little")


def rooms(folder):
    """Those that the folder's files enter."""
    heads = [path.read_bytes()[:8] for path in folder.glob("[!.]*")]
    numbers = [int.from_bytes(head, "little") * KEY % 2**64 for head in heads if len(head) == 8]
    return {number % ROOMS for number in numbers if not number >> DOOR}


def test_no_kill_loses_a_feature_that_was_reported(fuzz, build):
    program, rng = build("rooms", "-O1"), random.Random(1)
    entered, reported = set(), 0
    for _ in range(KILLS):
        runs = fuzz.progress()["runs"]
        campaign = fuzz.start(program, "@@", runs=None, j=2, **AUTO)
        wait_until(lambda: fuzz.progress()["runs"] > runs, "it has gone on")
        time.sleep(rng.random())
        campaign.kill()
        campaign.wait()
        now, coverage = rooms(fuzz.saved("corpus")), fuzz.progress()["coverage"]
        assert now >= entered and reported <= coverage <= len(now) + MAIN_BLOCKS
        entered, reported = now, coverage
    assert reported > MAIN_BLOCKS
    report = fuzz(program, "@@", runs=fuzz.progress()["runs"] + 1000, status=0, **AUTO).report
    assert rooms(fuzz.saved("corpus")) >= entered and report["coverage"] >= reported


def test_a_file_that_was_removed_is_missed_and_the_rest_go_on(fuzz, symfuzz, build):
    program = build("rooms", "-O1")
    for room in range(1, 9):
        symfuzz.write(f"in/{room}.dat", opening(room))
    fuzz(program, "@@", i="in", runs=20, status=0, **AUTO)
    assert rooms(fuzz.saved("corpus")) >= set(range(1, 9))
    for path in fuzz.saved("corpus").iterdir():
        path.unlink()
    fuzz(program, "@@", i="in", runs=40, status=0, **AUTO)
    assert rooms(fuzz.saved("corpus")) >= set(range(1, 9))


def test_where_the_time_went_is_told_and_outlives_a_resume(fuzz, build):
    program = build("rooms", "-O1")
    first = fuzz(program, "@@", runs=20000, status=0, **AUTO)
    assert "Where the time went" in fuzz.symfuzz("report", "out", status=0).stdout
    before = first.report["time"]
    second = fuzz(program, "@@", runs=20001, status=0, **AUTO)
    after = second.report["time"]
    assert before["mutants"] > 0 and all(after[name] >= before[name] for name in before)


def test_a_resumed_campaign_checks_the_entries_that_were_still_waiting(fuzz, build):
    command = (build("silent"), "guarded", "@@")
    fuzz(*command, r=None, runs=600, without=[*AUTO["without"], "heap-check"], status=0)
    entries = fuzz.entries()
    with closing(sqlite3.connect(fuzz.saved("campaign.db"))) as database, database:
        database.execute(f"UPDATE corpus SET flags = flags | {UNCHECKED}")
    bug = fuzz(*command, runs=601, **AUTO).bug
    assert only(list(fuzz.saved("bugs").glob(f"{bug['id']}/original*"))).read_bytes() in entries
    with closing(sqlite3.connect(fuzz.saved("campaign.db"))) as database:
        assert not database.execute(f"SELECT * FROM corpus WHERE flags & {UNCHECKED}").fetchall()
