"""The dashboard shows what nobody read or checked as just that."""

import csv
import io
import re

from dashboard.dashboard_output import edit_ledger, figures, written
from panel.scripts import FAULTY, INJECTION, finding, level, panel, review, shop
from panel.test_what_servers_get import refuse_tools
from panel.wires import Break
from review_loop.core.masking import forget_secrets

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
    assert "Not shown in full: 2 files." in page
    assert ("1 of 1" in page, page.count("0 of 1<td>all: not shown")) == (False, 2)
    assert figures(repo)["all"]["total"]["coverage"] == 0


def test_a_picture_beside_code_keeps_coverage_under_all(repo, model):
    shop(repo, ALONE, {"logo.png": PICTURE, "shop/orders.py": FAULTY})
    assert review(repo)["verdict"] == "clean"
    shown = " ".join(repo.run("ledger", "show").out.split())
    assert shown.startswith(
        "CLEAN: what was shown was read, and no finding is live. Not shown, or not in full: logo.png."
    )
    assert "Read: 7 of 7 changed lines, with 1 file not shown in full" in shown
    page = written(repo)
    assert strips(page) == [{"unshown": 75, "read": 525}] * 2
    assert "88% of 7 lines and 1 file not shown" in page
    rows = csv.DictReader(io.StringIO(written(repo, name="table.csv").removeprefix("\ufeff")))
    assert {(each["coverage"], each["files_not_shown"]) for each in rows} == {("0.875", "1")}


def test_a_line_too_long_to_show_leaves_a_gap_in_a_file_that_was_read(repo, model):
    shop(repo, ALONE, {"app.py": f"a = 1\nb = '{'x ' * 150_000}'\nc = 3\n"})
    assert review(repo)["verdict"] == "incomplete"
    page = written(repo)
    assert strips(page) == [{"read": 400, "unshown": 200}] * 2
    assert '1 line too long to show</small><td class="n">2<td class="n">0 of 1<td>a part: not shown' in page


def test_secrets_in_an_old_ledger_are_in_no_output(repo, model):
    shop(repo, ALONE)
    model.brain = panel(security=[INJECTION])
    review(repo)
    token, password = "ghp_" + "a1B2c3" * 6, "Xq7" + "vT9mLp2w"
    title = f"{password} {'word ' * 26}{token}"  # The page cuts it inside the token.
    quote = f'db_password = "{password}"'
    edit_ledger(repo, "UPDATE findings SET title = ?, quote = ?", title, quote)
    edit_ledger(repo, "UPDATE raws SET finding = json_set(finding, '$.title', ?, '$.quote', ?)", title, quote)
    edit_ledger(repo, "UPDATE seats SET model = ?, note = ?, stop = 'denied'", token, title)
    for output in (lambda: written(repo), lambda: written(repo, name="table.csv"), lambda: str(figures(repo))):
        forget_secrets()
        text = output()
        assert (token[:10] in text, password in text, "[secret:" in text) == (False, False, True)


def test_an_unchecked_blocker_is_in_view_and_not_dropped(repo, model):
    shop(repo, ALONE)
    model.brain = panel(security=[INJECTION], validator=Break("denied"))
    review(repo)
    page = written(repo)
    assert "0 live findings, of 1 raw, with 1 not checked yet." in page
    assert re.findall(r'<text class="(\w+)" x="[\d.]+%"', page) == ["unchecked"]
    assert "dropped</summary>" not in page


def test_a_dropped_blocker_and_a_reviewer_with_no_tools_are_named(repo, model):
    model.use("openai")
    shop(repo, ALONE)
    refuse_tools(model)
    model.brain = panel(security=[finding(3, "launch(missiles)", path="no/such.py")])
    review(repo)
    page = written(repo)
    assert "<b>security</b> had no tools" in page
    assert "<details open><summary>1 dropped" in page


def test_lines_that_no_reviewer_answered_for_are_not_drawn_as_read(repo, model):
    model.brain = panel(security=Break("refusal"))
    review(shop(repo, ALONE))
    assert strips(written(repo)) == [{"unanswered": 600}] * 2
