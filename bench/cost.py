"""The time and peak memory of one symfuzz command."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SYMFUZZ_BUILD") or ROOT / "build").resolve()
EXAMPLE = (BUILD / "examples" / "imgview", "@@")
EXAMPLE_SEED = ROOT / "examples" / "heart.img"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # resident, in its largest process


def measure(*arguments: object) -> Cost:
    """Exits with symfuzz's message if it cannot do the job."""
    # GNU time is used because a child of Python starts with Python's own peak memory.
    with tempfile.NamedTemporaryFile("r") as figures:
        timer = ["time", "--quiet", "--format=%e %M", f"--output={figures.name}"]
        command = [*timer, str(BUILD / "symfuzz"), *map(str, arguments)]
        try:
            done = subprocess.run(command, capture_output=True, text=True)
        except FileNotFoundError:
            raise SystemExit("GNU time is missing. Run: scripts/install-packages bench") from None
        if done.returncode not in (0, 1):
            raise SystemExit(done.stderr)
        seconds, kilobytes = figures.read().split()
    return Cost(float(seconds), int(kilobytes) / 1024)
