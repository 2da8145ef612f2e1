"""Bugs behind checksums, compression, long loops and computed values."""

import io
import re
import struct
import subprocess
import zipfile
import zlib

import pytest

from support import ROOT

DATA = b"v1: some words that are words, and more words that are words"


def with_own_sum(data):
    total = 77
    for byte in data:
        total = ((total << 7 | total >> 25) * 2654435761 + byte) & 0xffffffff
    return struct.pack("<I", total) + data


def as_record(data):
    packed = zlib.compress(data)
    record, total = b"REC" + struct.pack("<I", len(packed)) + packed, 0
    for byte in record:
        total ^= byte
        for _ in range(8):
            total = total >> 1 ^ (0xa001 if total & 1 else 0)
    return record + struct.pack("<H", total)


def as_zip(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first", b"another member, another member")
        archive.writestr("last", data)
    return out.getvalue()


GATES = {
    "crc": (DATA + struct.pack("<I", zlib.crc32(DATA)), "CRC-32"),
    "own": (with_own_sum(DATA), "a sum of the program's own"),
    "record": (as_record(DATA), "deflate streams, Adler-32, CRC-16/ARC"),
    "zip": (as_zip(DATA), "deflate streams, CRC-32"),
    "loop": (b"abcd", None),
    "computed": (DATA[:12], None),
}


@pytest.mark.parametrize("gate", GATES)
def test_a_bug_behind_a_gate_is_found(symfuzz, build, gate):
    seed, learned = GATES[gate]
    program = build("gates", "-O1", "-lz")
    symfuzz.write("seed", seed)
    report = symfuzz.fuzz_until_found("-i", "seed", "--", program, gate, "@@")
    (defect,) = report["defects"]
    smallest = symfuzz.folder / "out" / defect["input"]
    assert subprocess.run([program, gate, smallest]).returncode == -6
    reasons = dict(zip(report["verdict"]["names"], report["verdict"]["reasons"]))
    assert "checksum" not in reasons
    if learned:
        assert learned in reasons["repaired"]
        assert len(smallest.read_bytes()) < len(seed) - 20
    if gate in ("record", "zip"):
        unpacked = defect["ticket"].split("streams unpacked:")[1]
        assert b"BUG" in bytes.fromhex(" ".join(re.findall(r"\b[0-9a-f]{2}\b", unpacked)))


def test_the_packed_header_of_a_7z_file_is_mutated(symfuzz, build):
    """The name of a member, which stands in the header, opens the gate."""
    symfuzz.write("seed", (ROOT / "bench" / "seeds" / "texts.7z").read_bytes())
    report = symfuzz.fuzz_until_found("-i", "seed", "--without", "analysis", "--",
                                      build("gates", "-O1", "-lz"), "7z", "@@", file="original*")
    found = (symfuzz.folder / "out" / report["bugs"][0]["original"]).read_bytes()
    start_sum, place, size, header_sum = struct.unpack_from("<IQQI", found, 8)
    header = found[32 + place:][:size]
    assert (start_sum, header_sum) == (zlib.crc32(found[12:32]), zlib.crc32(header))
    assert b"B\0" in header


def test_without_repair_the_verdict_warns_of_the_checksum(symfuzz, build):
    symfuzz.write("seed", GATES["crc"][0])
    symfuzz("fuzz", "-i", "seed", "-o", "out", "--runs", 3000, "-j1", "--without", "repair",
            "--without", "analysis", "--", build("gates", "-O1", "-lz"), "crc", "@@", status=0)
    assert "checksum" in symfuzz.report()["verdict"]["names"]


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
def test_the_bits_of_a_packed_header_are_told_apart(symfuzz, build, optimization):
    symfuzz.write("seed", bytes([0x6a, 0xe0, 0x03]))
    command = ("-i", "seed", "--", build("analysis/packed", optimization), "@@")
    result = symfuzz.json("analyze", "--json", "--bits", *command)
    assert result["dependence"] == [
        {"bits": [0, 1], "on": [[0, 1]]},
        {"bits": [3, 3], "on": [[3, 7]]},
        {"bits": [4, 7], "on": [[4, 7]]},
        {"bits": [13, 17], "on": [[3, 7], [13, 17]]}]
    if optimization == "-O0":
        assert "1.5-2.1 on 0.3-0.7, 1.5-2.1" in symfuzz("analyze", "--bits", *command).stdout
        assert result["ratio"] > symfuzz.json("analyze", "--json", *command)["ratio"]
