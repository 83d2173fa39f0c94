"""The dashboard as a file, as a table and as a served page."""

import csv
import io
import os
import re
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from apprentice.test_page import MARKUP, fetch
from dashboard.dashboard_output import edit_ledger, figures, written
from lesson_files import FILE, lesson, refused
from loop import BOUNDARY, step, submit, with_change
from panel.ledgers import LEDGER
from panel.scripts import FAULTY, INJECTION, finding, panel, review, shop
from repos import PROJECT
from review_loop.dashboard.page import render as pages


def test_an_empty_ledger_says_how_to_get_data_and_is_not_created(repo):
    assert all(each in written(repo) for each in ("No runs yet", "review-loop review", "ledger import"))
    assert "review-loop review" in repo.run("dashboard", "--format", "markdown").out
    assert figures(repo)["all"]["total"]["cost"] is None
    assert not (repo.path / ".git/review-loop").exists()


def test_it_writes_over_no_other_file_and_says_when_it_cannot_serve(repo, monkeypatch):
    repo.commit({"notes.md": "Mine\n"})
    for name in ("notes.md", "new.json", "new/", "-"):
        refused(repo.run("dashboard", "--output", name), ".html")
    refused(repo.run("dashboard", "--output", "notes.md/page.html"), "cannot be written")
    assert not list(repo.path.glob("new*"))
    assert repo.read("notes.md") == "Mine\n"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused(repo.run("dashboard", "--port", taken.getsockname()[1]), "in use", code=3)

    def sandboxed(_):
        raise PermissionError

    monkeypatch.setattr(socket, "create_server", sandboxed)
    refused(repo.run("dashboard"), "sandbox", "--output", code=3)


def test_names_stay_text_in_a_spreadsheet(repo):
    with_change(repo)
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\uff1d1", "007", 'a",=1', "a;=1", "a\n=1", "né"]
    for name in names:
        edit = "INSERT INTO runs VALUES (NULL, '2026-03-02T00:00:00+00:00', 'agent', ?, '', '', NULL, NULL, NULL)"
        edit_ledger(repo, edit, name) if name != names[0] else submit(repo, BOUNDARY, options=["--reviewer", name])
    text = written(repo, name="table.csv")
    rows = [x for x in csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))) if x["kind"] == "reviewer"]
    assert text.startswith("\ufeff")
    assert {"'=1+1", "'007", 'a",=1', "a;'=1", "a =1", "né"} < {each["name"] for each in rows}
    assert len(rows) == len(names)
    assert all(re.match(r"['a-z]", each["name"]) and each["cost"] == "" for each in rows)


def test_the_page_has_a_bound_whatever_the_ledger_holds(repo, model, monkeypatch):
    shop(repo, {FILE: "".join(lesson(number, "<" * 150) for number in range(1, 500))})
    model.brain = panel(others=[INJECTION])
    review(repo)
    many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO"
    edit_ledger(repo, f"{many} pieces SELECT 1, number + i, i || ?, text, '[1]', '[]', 1, 1, i, 0, i % 2 FROM n, "
                "(SELECT MAX(number) AS number, text FROM pieces)", "<" * 500)  # fmt: skip
    edit_ledger(repo, f"{many} reads SELECT 1, i, 1, NULL FROM n WHERE i != 1000 ON CONFLICT DO NOTHING")
    edit_ledger(repo, f"{many} runs SELECT NULL, '2020-01-01T00:00:00+00:00', 'agent', i || ?, '', '', "
                "NULL, NULL, NULL FROM n LIMIT 300", "<" * 5000)  # fmt: skip
    page = written(repo)
    assert len(page) < 1_500_000
    assert re.search(r'<path class="unread" d="M\d+ 0h[12]v', page)  # One line of 2,000 still shows.
    monkeypatch.setattr(pages, "MAX_PAGE_BYTES", len(page) // 2)
    assert len(smaller := written(repo)) <= len(page) // 2
    assert INJECTION["title"] in smaller
    assert "And 99 more" in page
    assert smaller.count("<b>L-") + int(re.findall(r"And (\d+) more", smaller)[-1]) == 499


@pytest.fixture
def served(repo, model):
    path = "shop/<img src=x onerror=alert(3)>.py"
    shop(repo, {FILE: lesson(title=MARKUP)}, {"shop/orders.py": FAULTY, path: FAULTY})
    model.brain = panel(others=[finding(title=f"Zebra {MARKUP}\u202e", path=path)])
    review(repo, "--model", f"={MARKUP}")
    submit(repo, finding(title="Okapi"), options=["--reviewer", MARKUP])
    command, environment = [sys.executable, "-P", "-m", "review_loop", "dashboard"], os.environ.copy()
    environment["PYTHONPATH"] = str(PROJECT / "scripts")
    with subprocess.Popen(command, cwd=repo.path, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def test_the_served_page_and_the_file(served, repo):
    base = urlsplit(served).path
    assert served.startswith("http://127.0.0.1:")
    assert [fetch(served, x)[0] for x in ("/", "/guess/", f"{base}?run=3", f"{base}?run=x")] == [404] * 4
    assert fetch(served, Host="elsewhere.example")[0] == 400
    os.utime(repo.path / LEDGER, (0, 0))  # So the server keeps what it has read.
    assert "Zebra" in fetch(served)[1]
    if shutil.which("chromium"):
        written(repo)
        _browse(served, (repo.path.parent / "page.html").as_uri())
    step(repo, "start")
    os.utime(repo.path / LEDGER, (0, 0))
    assert "Zebra" not in fetch(served)[1] + fetch(served, f"{base}?run=1")[1]


def _browse(served, file):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults, requests = browser.new_page(viewport={"width": 390, "height": 800}), [], []
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file)
        expect(page.locator("article:visible")).to_contain_text("Okapi")
        page.select_option("[data-picks=run]", "run-1")
        expect(page.locator("article:visible")).to_contain_text(f"Zebra {MARKUP}\\u202e")
        page.click(".measures a >> nth=0")
        expect(page.locator(".charts:visible")).to_have_id("reviewer-1")
        assert page.locator("figure:visible .limit").count() == page.locator("figure:visible").count() == 9
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert requests == [file]

        page.goto(served)
        with page.expect_download() as download:
            page.click("text=Download as CSV")
        assert f",'={MARKUP}," in download.value.path().read_text(encoding="utf-8")
        page.fill("[name=run]", "1")
        page.click("button")
        expect(page.locator("article:visible")).to_have_id("run-1")
        assert faults == []
