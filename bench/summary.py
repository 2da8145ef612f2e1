"""The evaluation's tables and plots."""

from collections.abc import Mapping, Sequence
from statistics import median

import plot
import table
from results import MEASURES, Result
from significance import a12, mann_whitney_u, p_value

# By program and then by contender, the trials in order.
Results = Mapping[str, Mapping[str, Sequence[Result]]]
# By contender, for each trial, the times of its first finds.
Line = dict[str, list[list[float]]]
# By row and then by contender, a count for each trial.
Counts = dict[str, dict[str, list[int]]]


def lines(results: Results, measure: str) -> dict[str, Line]:
    """One for each program, then totals. A total pools each trial with those of its number.

    Contenders that need source enter fewer programs, so those programs get a total of their own.
    """
    found = {program: {name: [result.times[measure] for result in trials]
                       for name, trials in entries.items()}
             for program, entries in results.items()}
    totals: dict[str, Line] = {}
    for title, group in groups(results).items():
        totals[title] = {
            name: [sorted(time for times in trial for time in times)
                   for trial in zip(*(found[program][name] for program in group))]
            for name in contenders(results) if all(name in found[program] for program in group)}
    return found | totals


def groups(results: Results) -> dict[str, list[str]]:
    drivers = [program for program in results if len(results[program]) == len(contenders(results))]
    if len(drivers) < len(results):
        return {"total": list(results), "total, drivers": drivers}
    return {"total": list(results)}


def contenders(results: Results) -> list[str]:
    fullest = max(results.values(), key=len)
    return list(fullest)


def spread(values: Sequence[int]) -> str:
    return f"{median(values):g} ({min(values)}–{max(values)})"


def comparison(first: Sequence[int], second: Sequence[int]) -> str:
    return (f"{a12(first, second):.2f} (U {mann_whitney_u(first, second):g}, "
            f"p {p_value(first, second):.2g})")


def print_counts(title: str, rows: Counts, programs: Sequence[str]) -> None:
    fullest = max(rows.values(), key=len)
    names = list(fullest)
    print(f"\n## {title}\n\nMedian (least–most).\n")
    table.header("program", *names)
    for label, row in rows.items():
        table.row(label, *(spread(row[name]) if name in row else "" for name in names))
    table.row("sum of medians", *(
        f"{sum(median(rows[program][name]) for program in programs):g}"
        if all(name in rows[program] for program in programs) else "" for name in names))

    first, *others = names
    if others:
        print(f"\nA12 of {first} against each other contender. Above 0.5, {first} finds more.\n")
        table.header("program", *others)
        for label, row in rows.items():
            if first in row:
                table.row(label, *(comparison(row[first], row[name]) if name in row else ""
                                   for name in others))


def bug_counts(results: Results, measure: str) -> Counts:
    return {label: {name: [len(times) for times in trials] for name, trials in line.items()}
            for label, line in lines(results, measure).items()}


def block_counts(results: Results) -> Counts:
    """Only of the contenders that keep a corpus."""
    return {program: {name: blocks for name, trials in entries.items()
                      if (blocks := [trial.blocks for trial in trials if trial.blocks])}
            for program, entries in results.items()}


def print_tables(results: Results, budget: str) -> None:
    names = contenders(results)
    print(f"# Trials of {budget}, {len(max(results.values(), key=len)[names[0]])} of each")
    builds = {result.build for result in every(results)}
    if len(builds) > 1:
        print(f"\nThese trials come from {len(builds)} different builds of symfuzz.")
    for measure, title in MEASURES.items():
        print_counts(title.capitalize(), bug_counts(results, measure), list(results))
    blocks = block_counts(results)
    if any(blocks.values()):
        print_counts("Blocks covered", blocks, list(results))
    print("\n## Runs per second\n\nMedian.\n")
    table.header("program", *names)
    for program, entries in results.items():
        table.row(program, *(median(result.rate for result in entries[name])
                             if name in entries else "" for name in names))


def every(results: Results) -> list[Result]:
    return [result for entries in results.values() for trials in entries.values()
            for result in trials]


def picture(results: Results, measure: str) -> str:
    """The totals come first."""
    rows = lines(results, measure)
    panels = {title: rows[title] for title in (*groups(results), *results)}
    return plot.draw(panels, contenders(results), MEASURES[measure],
                     max(result.seconds for result in every(results)))
