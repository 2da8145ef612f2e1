"""Builds the programs in drivers/, plainly and with AFL++'s instrumentation."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from fuzzers import afl_tool
from programs import FOLDER, Program


def plain(program: Program, folder: Path) -> Program:
    """The program ready to run. Only a driver needs building, which is done below `folder`."""
    if program.driver:
        return compile_driver(program, "gcc", folder / "plain")
    if not program.installed():
        raise SystemExit(f"{program.name} is missing. Run: scripts/install-packages bench")
    return program


def instrumented(program: Program, folder: Path) -> Program:
    return compile_driver(program, str(afl_tool("afl-clang-fast")), folder / "instrumented")


def compile_driver(program: Program, compiler: str, folder: Path) -> Program:
    source, *flags = program.driver
    binary = folder / Path(program.argv[0]).name
    if not shutil.which(compiler):
        raise SystemExit(f"{compiler} is missing. Run: scripts/install-packages build bench")
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run([compiler, "-O2", "-g", *flags, str(FOLDER / "drivers" / source),
                           "-o", str(binary), "-lm"], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"cannot build {program.name}, which needs the package "
                         f"{program.package}:\n{done.stderr}")
    return replace(program, argv=(str(binary), *program.argv[1:]))
