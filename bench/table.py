"""Markdown tables, printed a row at a time."""


def header(*titles: str) -> None:
    row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1), flush=True)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(cell, cells)) + " |", flush=True)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
