"""Includes point one way, in the order of the architecture page."""

import re

from support import ROOT

SOURCE = ROOT / "src"
# All that the fuzzer may take from the parts that run in other processes.
SHARED = {"launcher/protocol.h", "agent/protocol.h", "tracer/protocol.h", "tracer/sets.h"}


def includes(folder):
    return {(path.name, header) for path in (SOURCE / folder).glob("*.[ch]")
            for header in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.MULTILINE)}


def test_a_folder_includes_only_those_below_it():
    page = (ROOT / "docs" / "architecture.md").read_text()
    layers, helpers = (re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", rows, re.M)))
                       for rows in page.split("\n## ")[1].split("| folder in")[1:])
    assert sorted(layers + helpers) == sorted(path.name for path in SOURCE.iterdir())
    for at, folder in enumerate(layers):
        upward = {(name, header) for name, header in includes(folder)
                  if header.split("/")[0] not in layers[at:] and header not in SHARED}
        assert not upward, folder
