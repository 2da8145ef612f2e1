"""The fast executors give what a fresh process gives, on programs written to leak state."""

import json
import subprocess

import pytest

from planted import functions, only
from support import BUILD, PATIENCE, wait_until

MUTANTS = 400
KINDS = ("globals", "stack", "heap", "mappings", "descriptors", "signals", "registers", "folder",
         "outside", "links", "seldom", "hangs")
FAULTING = ("heap", "mappings", "signals", "hangs")


@pytest.fixture
def compare(tmp_path):
    def run(executor, *command, size=16, mutants=MUTANTS):
        """At ratio 0.5 the mutants are random bytes, whatever the seed."""
        seed = tmp_path / "seed"
        seed.write_bytes(bytes([255] * size))
        words = [BUILD / "bench-agreement", executor, mutants, 0.5, seed, *command]
        done = subprocess.run(
            [*map(str, words)], capture_output=True, text=True, timeout=PATIENCE, cwd=tmp_path
        )
        assert done.returncode == 0, done.stderr
        counts = json.loads(done.stdout)
        assert counts["agree"] == mutants, done.stderr
        return counts

    return run


@pytest.fixture
def state(build):
    return build("leaks/state", "-lm")


@pytest.mark.parametrize("kind", KINDS)
def test_snapshot_puts_state_back(compare, state, kind):
    counts = compare("snapshot", state, kind, "@@")
    assert counts["from_snapshot"] > 0.7 * MUTANTS
    assert counts["abnormal"] or kind not in FAULTING


@pytest.mark.parametrize("kind", ["descriptors", "folder", "signals", "always"])
def test_fork_puts_state_back(compare, state, kind):
    assert not compare("fork", state, kind, "@@")["refusal"]


@pytest.mark.parametrize("flags", [["-static"], ["-no-pie", "-O2"]])
@pytest.mark.parametrize("kind", ["globals", "heap", "signals"])
def test_snapshot_of_other_builds(compare, build, kind, flags):
    counts = compare("snapshot", build("leaks/state", "-lm", *flags), kind, "@@")
    assert counts["from_snapshot"] > 0.7 * MUTANTS


def test_file_calls_give_what_the_kernel_gives(compare, build):
    counts = compare("snapshot", build("leaks/calls"), "@@", size=128, mutants=2000)
    assert counts["from_snapshot"] > 1500


@pytest.mark.parametrize("script", ['cat "$1" | "$0"', 'cat < "$1" | "$0" /dev/stdin',
                                    'cat "$1" | "$0" | wc -c', '"$0" < "$1" | cat'])
def test_the_one_program_of_a_pipeline_gets_snapshots(compare, build, script):
    counts = compare("snapshot", "sh", "-c", script, build("leaks/piped"), "@@", size=48)
    assert counts["from_snapshot"] == MUTANTS


@pytest.mark.parametrize("script", ['cat -v "$1" | "$0"', '(echo; cat "$1") | "$0"',
                                    'cat "$1" | tr a b | "$0"', '"$0" < "$1" | "$0"'])
def test_a_pipeline_that_does_more_is_run_whole(compare, build, script):
    counts = compare("snapshot", "sh", "-c", f"{script}; true", build("leaks/piped"), "@@",
                     mutants=20)
    assert counts["from_snapshot"] == 0


def test_output_that_is_read_back_needs_no_slower_executor(compare, state):
    assert compare("snapshot", state, "reread", "@@")["from_snapshot"] == MUTANTS


def test_what_cannot_be_undone_drops_to_fork(compare, state):
    counts = compare("snapshot", state, "always", "@@")
    assert counts["from_snapshot"] == 0
    assert "cannot be undone" in counts["refusal"]


def test_scribbling_over_the_agent_costs_only_a_restart(compare, state):
    counts = compare("snapshot", state, "scribble", "@@")
    assert 0.5 * MUTANTS < counts["from_snapshot"] < MUTANTS
    assert not counts["refusal"]


def test_addresses_are_not_random_while_fuzzing(fuzz, build, executor):
    fuzz(build("endings"), "steady", "@@", status=0).assert_nothing_found()


def test_short_limit_leaves_slow_crashes_a_second_chance(fuzz, build):
    fuzz.start(build("endings"), "slow-crash-among-hangs", "@@", runs=None)
    wait_until(lambda: fuzz.progress()["bugs"] and fuzz.progress()["hangs"], "both are found")
    report = fuzz.progress()
    assert report["executor"] == "snapshot"
    assert functions(only(report["bugs"]))[:3] == ["write_null", "parse", "work"]


@pytest.mark.auto
def test_a_second_try_credits_the_stage_that_made_the_input(fuzz, build):
    fuzz.start(build("endings"), "slow-crash-among-hangs", "@@", runs=None)
    wait_until(lambda: any(stage["bugs"] for stage in fuzz.progress().get("stages", [])),
               "a stage has the bug")
    assert functions(only(fuzz.progress()["bugs"]))[:3] == ["write_null", "parse", "work"]


def test_auto_drops_an_executor_that_starts_to_disagree(fuzz, symfuzz, build):
    gate = symfuzz.folder / "gate"
    fuzz.env["GATE"] = str(gate)
    campaign = fuzz.start(build("endings"), "fickle", "@@", runs=None)
    wait_until(lambda: fuzz.progress()["runs"], "runs are on record")
    assert fuzz.progress()["executor"] == "snapshot"
    gate.touch()
    wait_until(lambda: fuzz.progress()["executor"] == "spawn", "both fast executors are dropped")
    assert "keep differing from spawn" in symfuzz.log(campaign)


def test_a_program_that_ends_by_chance_keeps_the_fastest_executor(fuzz, build):
    assert fuzz(build("endings"), "toss", "@@", status=0).report["executor"] == "snapshot"


def test_one_unlucky_process_does_not_cost_the_fastest_executor(fuzz, symfuzz, build):
    symfuzz.write("gates/gate", b"")
    gate = symfuzz.folder / "gates" / "gate"
    fuzz.env["GATE"] = str(gate)
    outcome = fuzz(build("endings"), "unlucky", "@@", allow_write=gate.parent, status=0)
    assert not gate.exists()
    assert "differs from that of a fresh process" not in outcome.stderr
    assert outcome.report["executor"] == "snapshot"


def test_auto_passes_over_an_executor_that_disagrees_from_the_start(fuzz, build):
    fuzz.env["GATE"] = str(fuzz.seed)
    outcome = fuzz(build("endings"), "fickle", "@@", status=0)
    assert outcome.report["executor"] == "spawn"
    assert "differs from that of a fresh process" in outcome.stderr
