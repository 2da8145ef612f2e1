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


def lines(results: Results, measure: str) -> dict[str, Line]:
    """One for each program, then totals. A total pools each trial with those of its number.

    Contenders that need source enter fewer programs, so those programs get a total of their own.
    """
    found = {program: {name: [result.times(measure) for result in trials]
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


def counts(trials: list[list[float]]) -> list[int]:
    return [len(times) for times in trials]


def spread(values: Sequence[int]) -> str:
    return f"{median(values):g} ({min(values)}–{max(values)})"


def comparison(first: Sequence[int], second: Sequence[int]) -> str:
    return (f"{a12(first, second):.2f} (U {mann_whitney_u(first, second):g}, "
            f"p {p_value(first, second):.2g})")


def print_counts(results: Results, measure: str) -> None:
    names = contenders(results)
    rows = lines(results, measure)
    print(f"\n## {MEASURES[measure].capitalize()}\n\nMedian (least–most).\n")
    table.header("program", *names)
    for title, line in rows.items():
        table.row(title, *(spread(counts(line[name])) if name in line else "" for name in names))
    table.row("sum of medians", *(
        f"{sum(median(counts(rows[program][name])) for program in results):g}"
        if name in rows["total"] else "" for name in names))

    first, *others = names
    if others:
        print(f"\nA12 of {first} against each other contender. Above 0.5, {first} finds more.\n")
        table.header("program", *others)
        for title, line in rows.items():
            if first in line:
                table.row(title, *(comparison(counts(line[first]), counts(line[name]))
                                   if name in line else "" for name in others))


def print_tables(results: Results, budget: str) -> None:
    names = contenders(results)
    print(f"# Trials of {budget}, {len(max(results.values(), key=len)[names[0]])} of each")
    builds = {result.build for result in every(results)}
    if len(builds) > 1:
        print(f"\nThese trials come from {len(builds)} different builds of symfuzz.")
    for measure in MEASURES:
        print_counts(results, measure)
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
