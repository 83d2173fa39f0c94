"""The dashboard's figures, from real runs of the panel with a scripted model."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from dashboard.dashboard_output import edit_ledger, figures, reviewer, some_of, written
from lesson_files import FILE, lesson, refused
from loop import BOUNDARY, FEES, PERMISSION, override, run, step, submit, with_change
from panel.ledgers import LEDGER, export, released_ledger
from panel.scripts import FAULTY, INJECTION, LOOP, NAMING, finding, level, outcome, panel, review, shop
from panel.wires import Break
from review_loop.core.findings.finding import Run
from review_loop.dashboard import history
from review_loop.dashboard.periods import MAX_PERIODS, make_timeline

MISQUOTED = finding(quote="no such code", title="Made up", severity="improvement")
DOUBTFUL = finding(9, "return nme", "Returns the wrong type", severity="bug")


def validator(seen):
    return outcome("rejected" if DOUBTFUL["title"] in seen.text else "confirmed")


def accept(repo, identity):
    run(repo, "findings-ruling", "findings", "accept", identity, "--by", "@dana")


def test_the_figures_are_those_of_the_ledger(repo, model):
    shop(repo, level("medium"), {"shop/orders.py": FAULTY, "package-lock.json": '{\n"lockfileVersion": 3\n}\n'})
    model.use("openai")
    model.brain = panel(
        validator,
        correctness=lambda seen: json.dumps(
            {"findings": [INJECTION, LOOP] if "gpt" in seen.body["model"] else [INJECTION]}
        ),
        security=[INJECTION, MISQUOTED],
        general=[NAMING, DOUBTFUL],
        tests=Break("denied"),
    )
    found = {x["title"]: x["id"] for x in review(repo, "--backend", "anthropic", "--second", "openai")["findings"]}
    accept(repo, found[LOOP["title"]])
    override(repo, found[NAMING["title"]], "--no-lesson")
    run(repo, "miss", "ledger", "miss", "shop/orders.py:9", "--title", DOUBTFUL["title"])
    (shown,), document = run(repo, "findings", "ledger", "show")["reviews"], figures(repo)
    whole = document["all"]["total"]

    assert {name: whole[name] for name in shown["counts"]} == shown["counts"]
    assert some_of(whole, "raw misquoted duplicate rejected live accepted overridden") == [7, 1, 2, 1, 3, 1, 1]
    assert some_of(whole, "lines lines_read incomplete") == [shown["coverage"]["changed"]] * 2 + [1]
    assert (whole["tokens"], whole["cost"]) == (
        shown["usage"]["input"] + shown["usage"]["output"],
        pytest.approx(shown["usage"]["cost"], abs=1e-6),
    )
    assert whole["stops"] == {"done": len(shown["seats"]) - 1, "denied": 1}
    assert whole["tokens_per_live"] == whole["tokens"] / 3
    for seat in shown["seats"]:
        theirs = reviewer(document, seat["role"], seat["model"])
        assert some_of(theirs, "lines lines_read raw") == some_of(seat, "given read raw")
        assert theirs["cost"] == pytest.approx(seat["usage"]["cost"], abs=1e-6)
    assert document["run"]["review"].items() <= shown.items()
    assert {(x["name"], x["detail"]) for x in document["prompts"]} == {(x["role"], x["prompt"]) for x in shown["seats"]}

    causes = {x: max(y := reviewer(document, x)["misses"], key=y.get) for x in ("general", "security", "tests")}
    assert causes == {"general": "wrongly_rejected", "security": "read_not_noticed", "tests": "never_read"}
    assert [some_of(x, "family shared alone accepted overridden") for x in document["families"]] == [
        ["anthropic", 1, 1, 0, 1],
        ["openai", 1, 1, 1, 0],
    ]
    assert "was denied access" in written(repo)


def test_what_is_carried_or_replayed_counts_once(repo, model):
    shop(repo)
    model.brain = panel(validator, others=[INJECTION, DOUBTFUL])
    override(repo, review(repo)["findings"][0]["id"], "--no-lesson")
    model.brain = panel(validator)
    repo.commit({"shop/notes.py": "NOTE = 1\n"})
    again = review(repo)
    assert (again["counts"]["rejected"], len(again["findings"][0]["rulings"])) == (1, 1)
    names = "runs live rejected accepted overridden"
    first = figures(repo)
    assert some_of(first["all"]["total"], names) == [2, 1, 1, 0, 1]
    assert [each["live"] for each in first["all"]["periods"]] == [1, 0]
    assert first["run"]["before"][0]["total"]["runs"] == 1

    accept(repo, again["findings"][0]["id"])
    model.brain = panel(others=[LOOP])
    review(repo, "--replay", 1)
    last = figures(repo)
    assert some_of(last["all"]["total"], names) == [2, 1, 1, 1, 0]
    assert some_of(last["all"]["total"], "raw cost") == some_of(first["all"]["total"], "raw cost")
    assert (last["replays"], last["run"]["review"]["replay_of"]) == (1, 1)
    assert "It is an experiment" in written(repo)


def test_unknown_is_never_zero(repo, model):
    shop(repo)
    model.brain = panel(others=[INJECTION])
    review(repo, "--model", "in-house")
    repo.run("review", "--backend", "host", "--fresh")
    submit(repo, INJECTION, options=["--reviewer", "other-bot"])
    document = figures(repo)
    whole = document["all"]["total"]
    assert some_of(whole, "runs panel_runs runs_with_tokens runs_with_cost cost live") == [3, 2, 1, 0, None, 2]
    assert whole["tokens_per_live"] == whole["tokens"]
    assert some_of(reviewer(document, "other-bot"), "live coverage tokens rejection_rate") == [1, None, None, None]
    assert document["run"]["review"] is None
    assert "$0" not in written(repo) + repo.run("dashboard", "--format", "markdown").out


def test_a_pasted_ruling_counts_once_however_many_twins_it_has(repo):
    with_change(repo)
    for name in ("one", "two"):
        submit(repo, BOUNDARY, options=["--reviewer", name, "--head", "HEAD"])
    submit(repo, BOUNDARY, options=["--reviewer", "a note or comment", "--head", "HEAD"])
    edit_ledger(repo, "UPDATE runs SET source = 'pasted' WHERE number = 3")
    edit_ledger(repo, "INSERT INTO rulings SELECT NULL, number, '2026', 'overridden', '@dana', '', NULL FROM findings")
    assert some_of(figures(repo)["all"]["total"], "runs live overridden") == [2, 2, 1]


def test_nothing_that_is_held_back_shows(repo, model):
    def shown():
        document, page = figures(repo), written(repo)
        return document | {"at": ""}, page[: page.index("<footer")], written(repo, name="table.csv")

    with_change(repo, {FILE: lesson(kind="domain")})
    submit(repo, PERMISSION)
    step(repo, "start")
    document, page, _ = shown()
    assert (document["withheld"], document["run"], document["all"]["total"]["runs"]) == (True, None, 0)
    assert "Zebra" not in page
    assert "an apprentice is reviewing first" in page.lower()

    repo.git("switch", "-qc", "other", "main")
    repo.commit({"other.py": "X = 1\n"})
    step(repo, "start")
    step(repo, "submit", "I found nothing")  # The first session is put aside, and still holds back its files.
    review(repo)
    before = shown()
    assert before[0]["all"]["total"]["runs"] == 1
    repo.git("switch", "-q", "feature")
    repo.commit({"more.py": "Y = 1\n"})
    model.brain = panel(outcome("rejected"), others=[BOUNDARY | {"lessons": ["L-001"]}])
    held = repo.run("review", "--format", "json").json("review")["run"]
    miss = "INSERT INTO misses VALUES (NULL, ?, '2026', '@dana', ?, 2, 2, 'bug', 'Zebra', 'never_read', '', NULL)"
    edit_ledger(repo, miss, before[0]["run"]["number"], FEES)
    assert shown() == before
    assert repo.run("dashboard", "--run", held).err == repo.run("dashboard", "--run", 9).err.replace("9", str(held))


def test_a_miss_on_a_held_file_leaves_the_ledger_only_when_the_junior_has_reviewed(repo, model):
    def shown():
        commands = (["show", "1"], ["export"], ["list"])
        return [repo.run("ledger", *x, "--format", form).out for x in commands for form in ("json", "text")]

    with_change(repo, {FEES: "FEE = 0\n"})
    step(repo, "start")
    repo.git("switch", "-qc", "other", "main")
    repo.commit({"other.py": "X = 1\n"})
    step(repo, "start")
    step(repo, "submit", "I found nothing")
    review(repo)
    run(repo, "miss", "ledger", "miss", "other.py:1", "--title", "Okapi")
    before = shown()
    run(repo, "miss", "ledger", "miss", f"{FEES}:1", "--title", "Zebra")
    assert shown() == before
    assert [each["title"] for each in export(repo)["tables"]["misses"]] == ["Okapi"]
    edit_ledger(repo, "UPDATE sessions SET record = json_set(record, '$.stage', 'done')")
    assert [each["title"] for each in export(repo)["tables"]["misses"]] == ["Okapi", "Zebra"]


def test_a_writer_need_not_wait_while_an_old_ledger_is_read(repo, monkeypatch):
    def read_beside_a_writer(ledger):
        with closing(sqlite3.connect(repo.path / LEDGER, timeout=0)) as writer, writer:
            writer.execute("UPDATE runs SET reviewer = 'later'")
        return read(ledger)

    released_ledger(repo.path / LEDGER)
    read = history._read_history
    monkeypatch.setattr(history, "_read_history", read_beside_a_writer)
    assert [figures(repo)["run"]["reviewer"] == "later" for _ in range(2)] == [False, True]


def test_lessons_have_health_and_use(repo, model):
    lessons = lesson(1, scope="shop/", kind="domain") + lesson(2, "Old", status="stale") + lesson(3, "Unused")
    shop(repo, {FILE: lessons})
    model.brain = panel(others=[INJECTION | {"lessons": ["L-001"]}, LOOP])
    override(repo, review(repo)["findings"][1]["id"], "--why", "there are never more than three orders")
    rows = [some_of(each, "id state given cited taught") for each in figures(repo)["lessons"]]
    assert rows == [
        ["L-002", "stale", 0, 0, 0],
        ["L-001", "active", 1, 1, 0],
        ["L-003", "active", 0, 0, 0],
        ["L-004", None, 0, 0, 1],
    ]
    repo.git("branch", "-qm", "main", "trunk")
    assert [some_of(each, "id state") for each in figures(repo)["lessons"]] == [["L-001", None], ["L-004", None]]
    assert "No protected branch was found" in written(repo)
    assert figures(repo, "--policy-ref", "trunk")["health_unknown"] is None


def test_runs_go_by_time_and_not_by_number(repo):
    with_change(repo)
    for each in (BOUNDARY, PERMISSION):
        submit(repo, each)
    edit_ledger(repo, "UPDATE runs SET at = '2020-01-01T00:00:00+00:00' WHERE number = 2")
    document = figures(repo)
    assert (document["run"]["number"], [each["label"] for each in document["periods"]]) == (1, ["Run 2", "Run 1"])
    assert figures(repo, "--run", 2)["run"]["before"][0]["total"]["runs"] == 0
    assert [figures(repo, "--since", x)["all"]["total"]["runs"] for x in ("2020-01-01", "4w", "9999-01-01")] == [
        2,
        1,
        0,
    ]
    refused(repo.run("dashboard", "--since", "last week"), "30d")
    refused(repo.run("dashboard", "--run", 3), "no run 3")


def test_each_run_falls_in_its_own_period_of_a_few():
    dice, last = random.Random(1), datetime(2026, 3, 2, tzinfo=UTC)
    for _ in range(100):
        seconds = 10 ** dice.uniform(0, 10.7)
        times = sorted(
            (last - timedelta(seconds=int(dice.uniform(0, seconds)))).isoformat() for _ in range(MAX_PERIODS + 5)
        )
        steps = make_timeline([Run(at, time, *[""] * 7) for at, time in enumerate(times)])
        starts = [*(each.start for each in steps.periods), "9999"]
        assert len(steps.periods) <= MAX_PERIODS
        assert all(starts[at] <= time < starts[at + 1] for at, time in zip(steps.period_of_run, times, strict=True))
    assert (
        len(make_timeline([Run(at, "2025-13-45T00:00:00+00:00", *[""] * 7) for at in range(MAX_PERIODS + 1)]).periods)
        == 1
    )
