"""Fixtures for the command-line tests. $SYMFUZZ_BUILD names the build folder to test."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("planted")

from planted import Fuzz  # noqa: E402
from support import EXECUTORS, PATIENCE, Compiler, Symfuzz  # noqa: E402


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


@pytest.fixture
def fuzz(symfuzz: Symfuzz, request: pytest.FixtureRequest) -> Fuzz:
    """Runs campaigns, under the test's executor if it asks for that fixture."""
    chosen = request.getfixturevalue("executor") if "executor" in request.fixturenames else None
    return Fuzz(symfuzz, chosen)


@pytest.fixture
def spinners() -> Iterator[Callable[..., None]]:
    """spinners(core, count=1) keeps a core busy until the test ends."""
    started: list[subprocess.Popen[bytes]] = []
    loop = f"while [ $SECONDS -lt {PATIENCE} ]; do :; done"

    def start(core: int, count: int = 1) -> None:
        for _ in range(count):
            started.append(subprocess.Popen(["taskset", "-c", str(core), "bash", "-c", loop]))

    yield start
    for process in started:
        process.kill()
        process.wait()
