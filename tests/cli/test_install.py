"""The installed product, its manual page, completion, and the first page of the docs."""

import re
import shutil
import subprocess

import pytest

from support import BUILD, PATIENCE, ROOT


def output(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=PATIENCE,
                          **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def subcommands(symfuzz):
    return re.findall(r"^  ([a-z-]+)  ", symfuzz("--help").stdout, re.MULTILINE)


@pytest.fixture(params=["moved tree", "package"])
def prefix(request, tmp_path):
    if request.param == "moved tree":
        output("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
        return (tmp_path / "first").rename(tmp_path / "second")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "made")
    (package,) = (tmp_path / "made").glob("*.deb")
    needs = output("dpkg-deb", "--field", package, "Depends")
    assert all(name in needs for name in ("valgrind", "libzydis", "libseccomp", "libsqlite3"))
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    return tmp_path / "root" / "usr"


def test_installed_product_does_the_main_job(prefix, fuzz, symfuzz, build):
    for path in ("libexec/symfuzz/afl-mutator.so", "share/man/man1/symfuzz.1",
                 "share/bash-completion/completions/symfuzz",
                 "share/doc/symfuzz/docs/internals/triage.md"):
        assert (prefix / path).exists()
    symfuzz.path = prefix / "bin" / "symfuzz"
    report = fuzz(build("reader"), "plain", "@@", r=None, strategy="paper").report
    assert (report["executor"], report["strategy"]) == ("snapshot", "paper")


def test_manual_page_lists_the_options_that_help_does(symfuzz):
    page = output("groff", "-man", "-Tascii", "-P-cbou", "-rLL=200n", "-ww", BUILD / "symfuzz.1")
    commands = page[page.index("COMMANDS"):page.index("EXIT STATUS")]
    sections = re.split(r"^   ([a-z-]+)$", commands, flags=re.MULTILINE)[1:]
    assert sections[::2] == subcommands(symfuzz) and len(sections) > 10
    for command, section in zip(sections[::2], sections[1::2]):
        text = symfuzz(command, "--help").stdout
        assert f"symfuzz {command} " in text[text.index("Example:"):]
        assert re.findall(r"\n\n {7}(-[\w-]+)", section) == re.findall(r"\n  (-[\w-]+)", text)


@pytest.mark.parametrize("line, expected", [
    ("re", ["replay", "report"]),
    ("fuzz --stra", ["--strategy"]),
    ("fuzz --executor s", ["spawn", "snapshot"]),
])
def test_completion(symfuzz, line, expected):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _symfuzz "$1"; echo "${COMPREPLY[@]}" """
    assert output("bash", "-c", script, "-", ROOT / "packaging" / "symfuzz.bash", symfuzz.path,
                  *line.split()).split() == expected


def test_commands_of_the_first_campaign_page(symfuzz, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    page = (ROOT / "docs" / "first-campaign.md").read_text()
    steps = re.findall(r"^    \$ (.*?)(?: +# status (\d))?$", page, re.MULTILINE)
    assert len(steps) > 5
    for command, status in steps:
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True,
                              env={"PATH": f"{BUILD}:/usr/bin:/bin"}, timeout=PATIENCE)
        assert done.returncode == int(status or 0), command + done.stdout + done.stderr
