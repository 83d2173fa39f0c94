import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lesson_files import FILE, PATH, STATEMENT, edited, lesson, refused, teach
from loop import BOUNDARY, CODE, FEES, PERMISSION, as_json, override, run, submit, with_change


@pytest.fixture
def work(repo):
    return with_change(repo)


ROUNDING = BOUNDARY | {
    "path": PATH,
    "start": 14,
    "end": 14,
    "title": "Rounding is half to even",
    "body": "Totals elsewhere round half up.",
    "quote": "rounding=ROUND_HALF_EVEN",
}


def test_findings_are_kept_with_their_rulings(work):
    assert work.run("findings", "list").out.startswith("No findings")
    assert not (work.path / ".git/review-loop").exists()
    assert submit(work, BOUNDARY, PERMISSION)["run"] == submit(work, BOUNDARY, PERMISSION)["run"] == 1
    run(work, "findings-ruling", "findings", "accept", "f2", "--by", "@kim")
    assert override(work, "F-1")["lesson"] is None
    work.commit({FEES: CODE + "X = 1\n"})
    submit(work)
    assert run(work, "findings", "findings", "list")["findings"] == []
    for command in (["findings", "list", "--all"], ["ledger", "list"], ["ledger", "show", "1"], ["ledger", "export"]):
        found = run(work, "findings", *command)["findings"]
        assert [(each["title"], each["rulings"][0]["kind"]) for each in found] == [
            (BOUNDARY["title"], "overridden"),
            (PERMISSION["title"], "accepted"),
        ]
    assert work.git("status", "--short") == ""
    refused(work.run("findings", "accept", "F-9"), "no finding")
    refused(work.run("ledger", "show", "9"), "no run 9")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"quote": "if days >= 30:"}, "the quote is not in ledger/fees.py"),
        ({"start": 8, "end": 9}, "the quote is at ledger/fees.py:2, not at ledger/fees.py:8-9"),
        ({"end": 99}, "has only 9 lines"),
        ({"start": 3}, "`end` comes before `start`"),
        ({"path": "../secret.py"}, "is not a text file here"),
        ({"severity": "high"}, "findings[1].severity: 'high' is not one of"),
        ({"confidence": 80}, "maximum of 1"),
        ({"confidence": float("nan")}, "not of type 'number'"),
        ({"quote": " "}, "findings[1].quote"),
        ({"lessons": ["L-9"]}, "no lesson L-009 on main"),
        ({"lessons": ["L-1"]}, "L-001 is marked stale, so it cannot be cited"),
        ({"title": "\ud800"}, "not JSON"),
    ],
)
def test_one_bad_finding_stops_all_and_says_what_to_fix(repo, edit, said):
    with_change(repo, {FILE: lesson(status="stale")})
    refused(repo.run("findings", "submit", "-", stdin=as_json(PERMISSION, BOUNDARY | edit)), said)
    assert not (repo.path / ".git/review-loop").exists()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace(', "', ',\r\n"'),
        lambda text: f"```json\n{text}\n```\n",
        lambda text: text.partition(":")[2].removesuffix("}"),
        lambda text: text.replace("if days > 30:", "\\tif  days>30:\\r\\n").replace('"ledger/', '"./ledger/'),
    ],
)
def test_it_reads_the_same_however_a_model_saved_it(work, saved):
    (found,) = run(work, "findings", "findings", "submit", "-", stdin=saved(as_json(BOUNDARY)))["findings"]
    assert (found["path"], found["code"]) == (FEES, "    if days > 30:")


def test_a_verdict_is_ignored_and_removed_code_may_be_quoted(work):
    work.write({PATH: edited(STATEMENT, "    statement.touch(today)\n", "")})
    removed = BOUNDARY | {"path": PATH, "start": 20, "end": 20, "quote": "statement.touch(today)"}
    result = work.run("findings", "submit", "-", stdin=as_json(removed).replace("{", '{"verdict": "approve", ', 1))
    assert (result.code, "verdict was ignored" in result.err, "approve" in result.out) == (0, True, False)


@pytest.mark.parametrize(
    ("fields", "finding", "wanted"),
    [
        ({}, {}, ("explained", "L-001")),
        ({}, {"severity": "blocker"}, ("live", "L-001")),
        ({}, {"lessons": ["L-001"]}, ("live", "L-001")),
        ({}, {"title": "Overflow on huge input", "body": ""}, ("live", "L-001")),
        ({}, {"start": 7, "end": 7, "quote": "entry.name"}, ("live", None)),
        ({"kind": "incident"}, {}, ("live", None)),
        ({"status": "stale"}, {}, ("live", "L-001")),
        ({"kind": "exception", "expires": "2999-01-01"}, {}, ("silenced", "L-001")),
        ({"kind": "exception", "expires": "2999-01-01", "evidence": None}, {}, ("explained", "L-001")),
        (
            {"kind": "exception", "expires": "2999-01-01", "evidence": None},
            {"severity": "nitpick"},
            ("silenced", "L-001"),
        ),
        (
            {"kind": "exception", "expires": "2999-01-01", "evidence": None},
            {"title": "SQL injection in round_totals", "body": ""},
            ("live", None),
        ),
        ({"why": "to_cents must match."}, {"title": "to_cents crashes on a float", "body": ""}, ("live", "L-001")),
        ({"kind": "exception", "expires": "2999-01-01"}, {"severity": "blocker"}, ("live", "L-001")),
        ({"kind": "exception", "expires": "2020-01-01"}, {}, ("live", "L-001")),
        ({"kind": "exception"}, {}, ("live", "L-001")),
        ({"kind": "exception", "expires": "2999-01-01", "taught_by": None}, {}, ("live", "L-001")),
    ],
)
def test_which_lessons_answer_a_finding(repo, fields, finding, wanted):
    teach(repo, **fields)
    repo.write({"ledger/notes.txt": "a\n"})
    (found,) = submit(repo, ROUNDING | finding)["findings"]
    assert (found["standing"], (found["answer"] or {}).get("lesson")) == wanted
    assert found["title"] in " ".join(repo.run("findings", "list").out.split())


def test_a_lesson_answers_nothing_when_the_change_edits_its_lines_or_brings_it(repo):
    teach(repo)
    repo.write({PATH: edited(STATEMENT, "HALF_EVEN)", "HALF_UP)")})
    assert submit(repo, ROUNDING | {"quote": "HALF_UP"})["findings"][0]["standing"] == "live"
    repo.write({FEES: CODE, FILE: lesson(2, "Day thirty is not charged", kind="exception", expires="2999-01-01")})
    assert submit(repo, BOUNDARY)["findings"][0]["answer"] is None


def test_writers_at_once_lose_nothing(work):
    def one(number):
        return work.spawn("findings", "submit", "-", stdin=as_json(BOUNDARY | {"title": f"No. {number}"})).code

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one, range(4))) == [0] * 4
    assert len({each["title"] for each in run(work, "findings", "findings", "list")["findings"]}) == 4


def test_a_writer_that_is_killed_leaves_what_was_acknowledged(work):
    submit(work, BOUNDARY)
    script = (
        "import os, sqlite3; db = sqlite3.connect('.git/review-loop/ledger.sqlite');"
        "db.execute('PRAGMA cache_size = 1');"
        "db.execute('UPDATE findings SET title = zeroblob(9000000)'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=work.path).returncode == 9
    assert [each["title"] for each in run(work, "findings", "findings", "list")["findings"]] == [BOUNDARY["title"]]


def test_a_ledger_that_is_newer_or_damaged_is_left_alone(work):
    submit(work, BOUNDARY)
    file = work.path / ".git/review-loop/ledger.sqlite"
    with sqlite3.connect(file) as ledger:
        ledger.execute("PRAGMA user_version = 999")
    refused(work.run("findings", "list"), "later version")
    file.write_bytes(b"not a database" * 100)
    refused(work.run("findings", "submit", "-", stdin=as_json()), "damaged", code=3)
    assert file.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize("cause", ["expired", "accepted"])
def test_a_silenced_finding_comes_back(repo, cause):
    teach(repo, kind="exception", expires="2999-01-01")
    assert submit(repo, ROUNDING)["findings"][0]["standing"] == "silenced"
    if cause == "expired":
        repo.commit({FILE: repo.read(FILE).replace("2999", "2020")})
    else:
        repo.run("findings", "accept", "F-1")
    assert run(repo, "findings", "findings", "list")["findings"][0]["standing"] == "live"
