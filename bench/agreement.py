#!/usr/bin/env python3
"""How often `snapshot` and `spawn` give one outcome, on mutants at ratio 0.004.

agreement.c has the method. Differences are printed to standard error.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import programs
import table
from fuzzers import BUILD, Trial, on_cores, require, trial_folder, usable_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="all by default")
    parser.add_argument("--mutants", type=int, default=10_000)
    parser.add_argument("--table", type=Path, default=programs.TARGETS, help="of programs")
    parser.add_argument("--warm", action="store_true", help="with warm snapshots, as in a campaign")
    options = parser.parse_args()
    chosen = list(programs.load(options.programs, options.table).values())
    require(BUILD / "bench-agreement", *(program.argv[0] for program in chosen))

    def compare(program: programs.Program, core: int) -> Any:
        with trial_folder() as folder:
            trial = Trial(program, folder, 0, (core,))
            trial.execute([BUILD / "bench-agreement", "warm" if options.warm else "snapshot",
                           options.mutants, 0.004, program.seed, *program.argv])
            *differences, counts = trial.log().splitlines()
            if not counts.startswith("{"):
                raise trial.failure("bench-agreement")
        for line in differences:
            print(f"{program.name}: {line}", file=sys.stderr)
        return json.loads(counts)

    table.header("program", "mutants", "run by the snapshot", "crash or hang",
                 "`spawn` differs from itself", "differ", "agreement", "gain by warmth")
    for program, counts in zip(chosen, on_cores(compare, chosen, usable_cores())):
        steady = counts["mutants"] - counts["unsteady"]
        table.row(program.name, counts["mutants"], counts["from_snapshot"], counts["abnormal"],
                  counts["unsteady"], steady - counts["agree"], f"{counts['agree'] / steady:.2%}",
                  counts["gain"])


if __name__ == "__main__":
    main()
