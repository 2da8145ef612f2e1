"""Fixtures for the command-line tests. $SYMFUZZ_BUILD names the build folder to test."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import EXECUTORS, Compiler, Symfuzz


@pytest.fixture
def symfuzz(tmp_path: Path) -> Iterator[Symfuzz]:
    product = Symfuzz(tmp_path)
    if not product.path.exists():
        pytest.fail(f"{product.path} is missing. Run make, or set SYMFUZZ_BUILD.", pytrace=False)
    yield product
    product.stop_all()


@pytest.fixture(scope="session")
def build(tmp_path_factory: pytest.TempPathFactory) -> Compiler:
    """build("name", *flags, compiler="gcc") gives the path of tests/programs/name.c, compiled."""
    base = tmp_path_factory.getbasetemp()
    session = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    return Compiler(session / "programs")


@pytest.fixture(params=EXECUTORS)
def executor(request: pytest.FixtureRequest) -> str:
    return str(request.param)
