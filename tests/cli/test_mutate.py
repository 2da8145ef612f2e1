"""The mutate command."""

import pytest

from planted import SEED, mutate


def distance(mutant):
    assert len(mutant) == len(SEED)
    return (int.from_bytes(mutant, "big") ^ int.from_bytes(SEED, "big")).bit_count()


@pytest.mark.parametrize("flips", [1, 2, 64, 127, 128])
def test_exactly_that_many_bits_flip(fuzz, flips):
    for index in range(5):
        assert distance(mutate(fuzz.seed, "--flips", flips, "--index", index)) == flips


@pytest.mark.parametrize("ratio, flips", [(0.0001, 1), (0.1, 13), (0.25, 32), (1, 128)])
def test_ratio_gives_the_number_of_flips(fuzz, ratio, flips):
    assert distance(mutate(fuzz.seed, "-r", ratio)) == flips


def test_mutant_is_a_function_of_rng_seed_and_index(fuzz):
    def all_mutants():
        return [
            mutate(fuzz.seed, "--flips", 20, "--rng-seed", rng_seed, "--index", index)
            for rng_seed in (0, 1, 2**64 - 1)
            for index in (0, 1, 2**40)
        ]

    first = all_mutants()
    assert len(set(first)) == len(first)
    assert all_mutants() == first
    assert fuzz.seed.read_bytes() == SEED


@pytest.mark.parametrize("options", ["", "--flips 129", "--flips -1", "--flips 1 -r 0.1", "-r 2"])
def test_bad_amount(fuzz, symfuzz, options):
    done = symfuzz("mutate", "-i", fuzz.seed, *options.split(), status=2)
    assert done.stdout == "" and done.stderr.startswith("symfuzz: ")


def test_failed_output_is_reported(fuzz, symfuzz):
    to_full_disk = ("sh", "-c", '"$@" >/dev/full', "sh")
    symfuzz("mutate", "-i", fuzz.seed, "--flips", 1, through=to_full_disk, status=2)
