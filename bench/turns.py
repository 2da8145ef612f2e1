"""Runs trials in which contenders take turns, and stores each one as it ends."""

import argparse
import contextlib
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from cost import ROOT
from fuzzers import Trial, on_cores, trial_folder, usable_cores
from results import Key, Record, Store

GRACE = 1.0  # seconds for a find under way at the end, as in symfuzz's own campaigns
LEAST_SHARE = 0.9  # of its time that a fuzzer must use; one that ends sooner was stopped


def positive(word: str) -> int:
    if int(word) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(word)


def core_count(word: str) -> int:
    if positive(word) > len(usable_cores()):
        raise argparse.ArgumentTypeError(f"only {len(usable_cores())} can be used here")
    return int(word)


def outside_checkout(word: str) -> Path:
    if Path(word).resolve().is_relative_to(ROOT):
        raise argparse.ArgumentTypeError("this folder must be outside the checkout")
    return Path(word).resolve()


def add_options(parser: argparse.ArgumentParser, trials: int) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder for results")
    parser.add_argument("--programs", nargs="+", default=[], metavar="NAME", help="all by default")
    parser.add_argument("--trials", type=positive, default=trials, help=f"default {trials}")
    parser.add_argument("--cores", type=core_count, default=1, help="trials to run at once")
    parser.add_argument("--keep", type=outside_checkout, help="a folder outside the checkout for "
                        "each trial's files, crashing inputs and corpus included")


def schedule(programs: Sequence[str], contenders: Sequence[str], trials: int) -> list[Key]:
    """Contenders take turns, and start in rotation, so that a machine's drift favours none."""
    return [(program, contenders[(turn + number) % len(contenders)], number + 1)
            for number in range(trials) for program in programs for turn in range(len(contenders))]


def check_length(trial: Trial, contender: str, elapsed: float) -> None:
    if not trial.runs and elapsed < LEAST_SHARE * trial.seconds - GRACE:
        raise trial.failure(contender)


def run(keys: Sequence[Key], work: Callable[[Key, Path, int], Record], store: Store[Record],
        options: argparse.Namespace) -> None:
    """Stores work(key, folder, core) for each key. The folder is empty, and the core its own."""

    def in_folder(key: Key, core: int) -> Record:
        with trial_folder() as folder:
            record = work(key, folder, core)
            if options.keep:
                kept = options.keep.joinpath(*(quote(str(part), safe="+") for part in key))
                shutil.rmtree(kept, ignore_errors=True)
                shutil.copytree(folder, kept, symlinks=True)
            return record

    # Only this thread saves, so a trial that Ctrl-C cut short is never taken for a whole one.
    records = on_cores(in_folder, keys, usable_cores()[-options.cores:])
    try:
        with contextlib.closing(records):
            for done, (key, record) in enumerate(zip(keys, records), 1):
                store.save(key, record)
                print(f"{done}/{len(keys)} {key[0]}, {key[1]}, trial {key[2]}: {record}",
                      file=sys.stderr)
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. The same command goes on from here.") from None
