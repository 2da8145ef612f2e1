"""Whether one fuzzer's counts differ from another's, and by how much."""

from collections import Counter
from collections.abc import Sequence
from math import comb


def mann_whitney_u(first: Sequence[float], second: Sequence[float]) -> float:
    """The pairs in which the first sample's value is the greater, a tie counting half."""
    ranks = doubled_ranks([*first, *second])
    return (sum(ranks[:len(first)]) - len(first) * (len(first) + 1)) / 2


def a12(first: Sequence[float], second: Sequence[float]) -> float:
    """Vargha and Delaney's effect size: the chance that a trial of the first beats the second's."""
    return mann_whitney_u(first, second) / (len(first) * len(second))


def p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided Mann-Whitney test, exact even with ties.

    Bug counts are few and often tied, which suits the normal approximation badly. So this counts
    the ways to split the pooled values whose rank sum is at least as far from its mean.
    """
    ranks = doubled_ranks([*first, *second])
    ways: list[Counter[int]] = [Counter() for _ in range(len(first) + 1)]  # by size, then sum
    ways[0][0] = 1
    for rank in ranks:
        for size in range(len(first), 0, -1):
            for total, count in ways[size - 1].items():
                ways[size][total + rank] += count
    mean = len(first) * (len(ranks) + 1)
    observed = abs(sum(ranks[:len(first)]) - mean)
    extreme = sum(count for total, count in ways[-1].items() if abs(total - mean) >= observed)
    return extreme / comb(len(ranks), len(first))


def doubled_ranks(values: Sequence[float]) -> list[int]:
    """Equal values share the mean of their ranks, which doubling keeps whole."""
    ordered = sorted(values)
    return [2 * ordered.index(value) + ordered.count(value) + 1 for value in values]
