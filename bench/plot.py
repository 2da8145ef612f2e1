"""Bugs against time, as SVG: panels with a line for each contender, the median of its trials."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import count
from statistics import median

Trials = Sequence[Sequence[float]]  # for each trial, the times of its finds in order

COLUMNS = 3
WIDTH, HEIGHT = 330, 230  # of a panel, with its margins
LEFT, TOP, RIGHT, BOTTOM = 40, 28, 18, 42
LEGEND_LINE = 20
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("none", "6 3", "2 3")


def median_steps(trials: Trials) -> list[tuple[float, float]]:
    """Each time at which the median count changes, and its new value."""
    steps = [(0.0, 0.0)]
    for moment in sorted({moment for times in trials for moment in times}):
        level = median(bisect_right(times, moment) for times in trials)
        if level != steps[-1][1]:
            steps.append((moment, level))
    return steps


def tick_step(top: float) -> int:
    """The least round number that reaches `top` in six steps."""
    return next(step for power in count() for digit in (1, 2, 5)
                if (step := digit * int(10 ** power)) * 6 >= top)


def stroke(index: int) -> str:
    return (f'fill="none" stroke="{COLOURS[index % len(COLOURS)]}" stroke-width="1.8" '
            f'stroke-dasharray="{DASHES[index // len(COLOURS) % len(DASHES)]}"')


def text(x: float, y: float, words: object, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(str(words))}</text>'


def panel(title: str, line: Mapping[str, Trials], names: Sequence[str],
          seconds: float) -> Iterator[str]:
    curves = {name: median_steps(trials) for name, trials in line.items()}
    most = max([1, *(steps[-1][1] for steps in curves.values())])
    step = tick_step(most)
    top = -int(-most // step) * step

    def x(moment: float) -> float:
        return LEFT + min(moment / seconds, 1) * (WIDTH - LEFT - RIGHT)

    def y(level: float) -> float:
        return HEIGHT - BOTTOM - level / top * (HEIGHT - TOP - BOTTOM)

    yield text(LEFT, TOP - 10, title)
    for level in range(0, top + 1, step):
        yield f'<path d="M{LEFT} {y(level):.1f}H{x(seconds):.1f}" stroke="#ddd"/>'
        yield text(LEFT - 6, y(level) + 4, level, "end")
    for moment in range(0, int(seconds) + 1, tick_step(seconds)):
        yield text(x(moment), y(0) + 16, moment, "middle")
    yield text(x(seconds / 2), y(0) + 31, "seconds", "middle")
    for name, steps in curves.items():
        path = "".join(f"H{x(moment):.1f}V{y(level):.1f}" for moment, level in steps)
        yield (f'<path d="M{LEFT} {y(0):.1f}{path}H{x(seconds):.1f}" {stroke(names.index(name))}>'
               f"<title>{escape(name)}</title></path>")


def draw(panels: Mapping[str, Mapping[str, Trials]], names: Sequence[str], what: str,
         seconds: float) -> str:
    head = (2 + -(-len(names) // COLUMNS)) * LEGEND_LINE
    width, height = COLUMNS * WIDTH, head + -(-len(panels) // COLUMNS) * HEIGHT
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>',
             text(LEFT, LEGEND_LINE, f"Distinct {what} against time, median of the trials")]
    for index, name in enumerate(names):
        left, level = index % COLUMNS * WIDTH + LEFT, (index // COLUMNS + 2) * LEGEND_LINE
        parts += [f'<path d="M{left} {level - 4}h28" {stroke(index)}/>',
                  text(left + 36, level, name)]
    for index, (title, line) in enumerate(panels.items()):
        left, level = index % COLUMNS * WIDTH, head + index // COLUMNS * HEIGHT
        parts += [f'<g transform="translate({left} {level})">',
                  *panel(title, line, names, seconds), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
