"""report.html, in a real Chromium."""

import os
import shutil
import sqlite3

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.chrome.service import Service

from planted import SEED, armed, by_function
from support import wait_until

MARKUP = "<img src=x onerror=alert(1)><!--"


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument("--" + flag)
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=1000):
        self.driver.set_window_size(width, 900)
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def __getitem__(self, selector):
        return self.driver.find_element("css selector", selector)

    def offsets(self, selector):
        return [int(cell.get_attribute("data-at")) for cell in self.all(f"#hex {selector}")]

    def expand(self, bug):
        self[f"#bug-{bug['id']} summary"].send_keys(Keys.ENTER)
        wait_until(lambda: self.all(f"#bug-{bug['id']} pre"), "the bug is open")
        return self[f"#bug-{bug['id']}"].text


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    assert [line for line in chromium.get_log("browser") if line["level"] == "SEVERE"] == []


def test_bug_list_and_plots(page, fuzz, build):
    report = fuzz(build("several"), "bugs", "@@", r=None, runs=20000).report
    page.open(fuzz.saved("report.html"))
    assert [box.get_attribute("id")[4:] for box in page.all("#bugs details")] == [
        bug["id"] for bug in report["bugs"]]
    bug = by_function(report)["read_body"]
    text = page.expand(bug)
    assert f"several.c:{bug['frames'][0]['line']}" in text and bug["reproduce"] in text
    assert "0x1 32 2 33 3" in text
    page[f"#bug-{bug['id']} button"].click()
    assert page.driver.execute_script("return getSelection().toString()") == bug["reproduce"]

    page["#filter"].send_keys("ARITH body")
    assert [box.is_displayed() for box in page.all("#bugs details")].count(True) == 1
    assert len(page.all("#plots svg")) == 3 and "analysed: " in page["#plots"].text
    assert page["#hex"].is_displayed()


def test_hex_view_by_pointer_and_keyboard(page, fuzz, symfuzz, build):
    done = symfuzz("analyze", "-i", fuzz.seed, "--html", "--", build("guarded"), "@@", status=0)
    page.open(symfuzz.write("map.html", done.stdout.encode()))
    assert [cell.text for cell in page.all("#hex [data-at]")] == [f"{byte:02x}" for byte in SEED]
    assert page.offsets(".field") == [0, 2] and not page["#findings"].is_displayed()
    page["#hex [data-at='2']"].click()
    assert "Byte 2 (0x2) depends on 0, 2." in page["#chosen"].text
    assert page.offsets(".needed") == [0, 2]
    page["#hex"].send_keys(Keys.LEFT)
    assert "Byte 1 (0x1) was read by no branch" in page["#chosen"].text
    page["#hex"].send_keys(Keys.HOME)
    assert "2 bytes depend on it" in page["#chosen"].text


def test_markup_stays_text(page, fuzz, symfuzz, build, tmp_path):
    symfuzz.write(MARKUP, SEED)
    program = shutil.copy(build("endings"), tmp_path / ("p" + MARKUP))
    bug = fuzz(program, "rude", "@@", "</script>" + MARKUP, i=MARKUP, r=None, runs=3000).bug
    with sqlite3.connect(fuzz.saved("campaign.db")) as database:
        database.execute("UPDATE frames SET function = ?", ["f" + MARKUP])
    page.open(symfuzz.write("page.html", symfuzz("report", "out", "--html").stdout.encode()))
    text = page.expand(bug)
    assert all(part in text for part in ("p" + MARKUP, "f" + MARKUP, '<script>"quoted"'))
    assert page["#seed"].text == MARKUP and "</script>" in page["#command"].text
    assert not page.all("img") and len(page.all("script")) == 2


def test_large_seed_and_many_bugs_make_few_elements(page, fuzz, symfuzz, build):
    fuzz.seed.write_bytes(SEED + bytes(5 << 20))
    fuzz(build("reader"), "plain", "@@", r=None, strategy="paper", runs=1, status=None)
    symfuzz.write("crash.dat", armed(0))
    symfuzz("triage", "-i", "crash.dat", "-o", "found", "--", build("reader"), "plain", "@@")
    symfuzz("merge", "-o", "out", "found", status=1)
    with sqlite3.connect(fuzz.saved("campaign.db")) as database:
        row = database.execute("SELECT * FROM findings").fetchone()
        database.executemany(f"INSERT INTO findings VALUES (?{', ?' * (len(row) - 1)})",
                             [(f"{number:012x}", *row[1:]) for number in range(999)])
    page.open(symfuzz.write("page.html", symfuzz("report", "out", "--html").stdout.encode()), 380)
    assert len(page.all("#bugs details")) == 1000 and len(page.all("#hex [data-at]")) < 500
    page["#offset"].send_keys("0x500000", Keys.ENTER)
    assert page.offsets(".chosen") == [5 << 20] and page["#hex .chosen"].is_displayed()
    assert page.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_dark_mode(page, fuzz):
    fuzz("cat", "@@", status=0)
    colours = []
    for scheme in ("dark", "light"):
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        page.open(fuzz.saved("report.html"))
        colours.append(page["body"].value_of_css_property("background-color"))
    assert colours[0] != colours[1] and page["#nothing"].text == "No bug was found."


def test_page_is_written_while_the_campaign_runs(fuzz, build):
    campaign = fuzz.start(build("reader"), "plain", "@@", runs=None)
    wait_until(fuzz.saved("report.html").exists, "the page is there")
    assert campaign.poll() is None
