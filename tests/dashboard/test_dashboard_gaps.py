"""The dashboard shows what nobody read or checked as just that."""

import csv
import io
import re

from dashboard.boards import figures, written
from panel.scripts import FAULTY, INJECTION, finding, level, panel, review, shop
from panel.test_what_servers_get import refuse_tools
from panel.wires import Break

ALONE = level("high", "panel: {high: [security]}")
PICTURE = b"\x89PNG\r\n\x1a\n\0\0"


def strips(page):
    """For anyone and then each reviewer, the cells in each state."""
    found = re.findall(r'aria-label="Lines that (?:anyone|this reviewer) read">(.*?)</svg>', page)
    return [
        {
            state: sum(map(int, re.findall(r"h(\d+)", path)))
            for state, path in re.findall(r'class="(\w+)" d="(.*?)"', strip)
        }
        for strip in found
    ]


def test_files_that_were_not_shown_are_not_drawn_or_counted_as_read(repo, model):
    shop(repo, ALONE, {"logo.png": PICTURE, "run.py": "print(1)\n".encode("utf-16")})
    review(repo)
    page = written(repo)
    assert strips(page) == [{"unshown": 600}] * 2
    assert "Nobody was shown 2 files." in page
    assert ("1 of 1" in page, page.count("0 of 1<td>Not shown")) == (False, 2)
    assert figures(repo)["all"]["total"]["coverage"] == 0


def test_a_picture_beside_code_keeps_coverage_under_all(repo, model):
    shop(repo, ALONE, {"logo.png": PICTURE, "shop/orders.py": FAULTY})
    assert review(repo)["verdict"] == "clean"
    shown = " ".join(repo.run("ledger", "show").out.split())
    assert shown.startswith("CLEAN: what was shown was read, and no finding is live. Not shown, so not read: logo.png.")
    assert "Read: 7 of 7 changed lines, not counting 1 file that nobody was shown" in shown
    page = written(repo)
    assert strips(page) == [{"unshown": 75, "read": 525}] * 2
    assert ("of 7 lines and 1 file not shown" in page, ">100%<" in page.partition("</figure>")[0]) == (True, False)
    rows = csv.DictReader(io.StringIO(written(repo, name="table.csv").removeprefix("\ufeff")))
    assert {(each["coverage"], each["files_not_shown"]) for each in rows} == {("0.875", "1")}


def test_an_unchecked_blocker_is_in_view_and_not_dropped(repo, model):
    shop(repo, ALONE)
    model.brain = panel(security=[INJECTION], validator=Break("denied"))
    review(repo)
    page = written(repo)
    assert "0 live findings, of 1 raw, with 1 not checked yet." in page
    assert re.findall(r'<text class="(\w+)" x="[\d.]+%"', page) == ["unchecked"]
    assert "dropped</summary>" not in page


def test_a_dropped_blocker_and_a_seat_with_no_tools_are_named(repo, model):
    model.use("openai")
    shop(repo, ALONE)
    refuse_tools(model)
    model.brain = panel(security=[finding(3, "launch(missiles)", path="no/such.py")])
    review(repo)
    page = written(repo)
    assert "<b>security</b> had no tools" in page
    assert "<details open><summary>1 dropped" in page
