"""The junior's page, served by the real command and used in the real Chromium."""

import http.client
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from lesson_files import FILE, lesson
from loop import BOUNDARY, CODE, FEES, PERMISSION, step, submit, with_change
from repos import PROJECT

MARKUP = "<img src=x onerror=alert(1)></textarea><script>alert(2)</script>{{7*7}}"


@pytest.fixture
def served(repo):
    with_change(repo, {FILE: lesson(title=f"Grace {MARKUP}", kind="domain", why=MARKUP)})
    repo.commit({FEES: f'{CODE}NOTE = "{MARKUP}\u202e"\n'}, MARKUP)
    submit(repo, BOUNDARY | {"title": f"Zebra thirty {MARKUP}", "body": f"Okapi {MARKUP}"}, PERMISSION)
    command = [sys.executable, "-P", "-m", "review_loop", "apprentice", "start", "--web", "--format", "json"]
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "scripts")}
    with subprocess.Popen(command, cwd=repo.path, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")["url"]
        finally:
            server.terminate()


def fetch(url, path=None, body=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    connection.request("POST" if body else "GET", path or parts.path, body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_only_the_printed_address_works_and_it_holds_no_finding(served, repo):
    base = urlsplit(served).path
    assert served.startswith("http://127.0.0.1:")
    for path, body in (("/", None), ("/guess/", None), ("/guess/submit", "session=1&text=x"), (f"{base}page.py", None)):
        assert fetch(served, path, body)[0] == 404
    assert fetch(served, Host="elsewhere.example")[0] == 400
    assert fetch(served, f"{base}submit", "session=2&text=x")[0] == 400
    pages = [fetch(served), fetch(served, f"{base}?judged=1")]
    pages += [fetch(served, base + name, "session=1&number=1&stance=agree&text=x") for name in ("judge", "caught")]
    assert [status for status, _ in pages] == [200, 200, 400, 400]
    assert not any(word in text for _, text in pages for word in ("Zebra", "Okapi"))
    assert step(repo, "status")["stage"] == "reading"


def test_a_form_that_is_too_large_is_refused_and_every_answer_has_the_security_headers(served, repo):
    assert fetch(served, f"{urlsplit(served).path}submit", "session=1&text=".ljust(750_001, "x"))[0] == 413
    assert step(repo, "status")["stage"] == "reading"
    for name, status in {"": 200, "page.css": 200, "missing": 404}.items():
        with closing(http.client.HTTPConnection(urlsplit(served).netloc, timeout=30)) as connection:
            connection.request("GET", urlsplit(served).path + name)
            response = connection.getresponse()
        assert (response.status, response.getheader("Cache-Control")) == (status, "no-store")
        assert response.getheader("Content-Security-Policy").startswith("default-src 'none'; style-src 'self';")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is missing")
def test_a_whole_session_in_chromium(served, repo):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        faults, requests = [], []
        page.on("dialog", faults.append)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: requests.append(request.url))

        def is_all_text():
            assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
            assert MARKUP in page.inner_text("body")

        page.goto(served)
        is_all_text()
        assert "\\u202e" in page.inner_text("#line-0-10")
        assert page.locator("#line-0-1 .keyword").inner_text() == "def"
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

        page.fill("#text", "The names are unclear")
        page.click("#line-0-3")
        page.fill(".editor textarea", "A float for <b>money</b>")
        page.click(".editor .main")
        expect(page.locator(".mine")).to_have_text("A float for <b>money</b>")
        page.focus("#line-0-1")
        page.keyboard.type("jcday thirty is free")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".mine")).to_have_count(2)
        page.wait_for_load_state()
        page.keyboard.press("h")
        expect(page.locator(".hint")).to_have_count(1)
        expect(page.locator("#text")).to_have_value("The names are unclear")
        assert "Zebra" not in page.content()
        assert len(step(repo, "status")["comments"]) == 2  # The terminal sees the same session.
        page.click("text=Submit and lock")

        for _ in range(2):
            page.wait_for_selector("fieldset")
            page.wait_for_load_state()
            assert "Okapi" not in page.content()
            page.keyboard.type("a" if "thirty" in page.inner_text(".claim") else "d")
            page.keyboard.type(f"because {MARKUP}")
            page.keyboard.press("Control+Enter")
            expect(page.locator("aside")).to_contain_text("Okapi")
            is_all_text()
            page.click("text=Go on")

        expect(page.locator("aside h2")).to_have_text("1 found by both, 1 only by the agent, and 2 only by you.")
        is_all_text()
        assert "anyone can waive" in page.input_value("#note")
        page.click("text=/I had/")
        expect(page.locator("aside h2")).to_contain_text("2 found by both")
        assert (faults, [url for url in requests if not url.startswith(served)]) == ([], [])
    assert step(repo, "progress")["caught"] == {"got": 2, "of": 2}
