"""Merging other ledgers into this one."""

import json
import shutil

import pytest

from lesson_files import refused
from loop import override, run, step, submit
from panel.ledger.test_misses import report
from panel.ledgers import LEDGER, added, export, released_ledger, rows, zipped
from panel.scripts import INJECTION, LOOP, finding, level, panel, review, shop
from repos import Repo

RELEASED = {"runs": 1, "findings": 2, "rulings": 1, "misses": 1}
TOKEN = "ghp_" + "aB3dE6gH9jK2" * 3
LEAK = finding(6, "nme = []", f"Logs {TOKEN}", severity="bug")


@pytest.fixture
def action(repo, model):
    """A checkout with a change that the panel has yet to review."""
    model.brain = panel(security=[INJECTION])
    return shop(repo, level("medium", "panel: {medium: [security]}"))


@pytest.fixture
def clone(action, tmp_path):
    return lambda name="mine": action.clone(tmp_path / name)


def test_a_ledger_of_the_second_release_opens_whole_and_imports_whole(repo, tmp_path):
    old = released_ledger(tmp_path / "old.sqlite")
    before, untouched = rows(released_ledger(repo.path / LEDGER)), old.read_bytes()
    opened, mine = export(repo), Repo.init(tmp_path / "mine")
    assert all(before.values())
    assert before.items() <= rows(repo.path / LEDGER).items()
    assert (added(mine, old), old.read_bytes()) == (RELEASED, untouched)
    assert rows(mine.path / LEDGER)["sessions"] == []
    for each in (opened, imported := export(mine)):
        del each["tables"]["run_keys"][0]["is_imported"]
    assert imported == opened
    assert added(repo, old) == added(mine, repo.path / LEDGER) == {}


def test_a_ledger_of_the_first_release_imports(repo, tmp_path):
    assert added(repo, released_ledger(tmp_path / "old", version=1)) == {"runs": 1, "findings": 2, "rulings": 1}


def test_each_form_gives_the_same_record_once(action, tmp_path):
    review(action)
    file, folder = action.path / LEDGER, Repo(tmp_path / "download")
    folder.write({"ledger-7/ledger.sqlite": file.read_bytes(), "coverage/notes.txt": "Not a ledger."})
    artifact = zipped(tmp_path / "artifact.zip", {"ledger.sqlite": file.read_bytes(), "log.txt": "Nor this."})
    (tmp_path / "export.json").write_text(action.run("ledger", "export").out, encoding="utf-8")
    forms, shown = [file, artifact, folder.path, tmp_path / "export.json"], run(action, "findings", "ledger", "show")
    for at, form in enumerate(forms):
        mine = Repo.init(tmp_path / f"mine-{at}")
        assert added(mine, form) == {"runs": 1, "findings": 1}
        assert run(mine, "findings", "ledger", "show") == shown
    before = rows(mine.path / LEDGER)
    assert mine.run("ledger", "import", *forms).out.startswith("Imported 4 ledgers: nothing new.")
    assert rows(mine.path / LEDGER) == before


def test_numbers_are_given_afresh_and_rulings_travel_both_ways(action, clone, tmp_path):
    review(action)
    added(mine := clone(), released_ledger(tmp_path / "old"), action.path / LEDGER)
    assert [x["id"] for x in run(mine, "findings", "ledger", "show", 2)["findings"]] == ["F-3"]
    override(mine, "F-3", "--no-lesson", "--why", "the name comes from a fixed list")
    assert added(action, mine.path / LEDGER) == RELEASED | {"rulings": 2}
    assert run(action, "findings", "ledger", "show", 1)["findings"][0]["rulings"][0]["kind"] == "overridden"
    (old,) = (x for x in export(action)["reviews"] if x["run"] == 2)
    assert [(x["run"], x["raw"]) for x in export(action)["misses"]] == [(2, "R-3")]
    assert [x["id"] for x in old["findings"]] == ["F-2", "F-3"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_ruling_on_a_copy_and_a_reported_miss_find_their_review(action, clone, model, order):
    model.brain = panel(security=[INJECTION, LEAK])
    review(action)
    bot, mine, head = clone("bot"), clone(), action.git("rev-parse", "HEAD")
    copies = [
        (INJECTION, head[:7]),
        (LEAK | {"title": "Logs [secret]"}, head),
        (INJECTION | {"title": "Something else on that line"}, head),
    ]
    for copy, commit in copies:
        pasted = {"path": copy["path"], "line": copy["end"], "title": copy["title"], "commit_id": commit}
        run(bot, "findings-ruling", "findings", "accept", "--from", "-", "--by", "@dana", stdin=json.dumps(pasted))
    report(bot, 8, LOOP["title"])
    first, second = [action.path / LEDGER, bot.path / LEDGER][::order]
    assert ("1 reported miss with no cause yet" in mine.run("ledger", "import", first).out) == (order == -1)
    assert added(mine, second)["attributed"] == 1
    assert added(mine, first, second) == {}
    merged = export(mine)
    assert {x["title"].partition(" [")[0]: (bool(x["body"]), len(x["rulings"])) for x in merged["findings"]} == {
        INJECTION["title"]: (True, 1),
        "Logs": (True, 1),
        "Something else on that line": (False, 1),
    }
    assert (len(merged["findings"]), [x["cause"] for x in merged["misses"]]) == (3, ["read_not_noticed"])


def test_a_ruling_on_another_commit_stays_with_its_copy(action, clone):
    submit(action, INJECTION)
    pasted = {"path": INJECTION["path"], "line": 2, "title": INJECTION["title"], "commit_id": "a" * 40}
    run(mine := clone(), "findings-ruling", "findings", "accept", "--from", "-", stdin=json.dumps(pasted))
    added(mine, action.path / LEDGER)
    assert [len(x["rulings"]) for x in export(mine)["findings"]] == [1, 0]


def test_an_apprentice_here_learns_nothing_from_an_import(action, clone):
    review(action)
    step(mine := clone(), "start", "--policy-ref", "origin/main")
    said = mine.run("ledger", "import", action.path / LEDGER).out
    assert (said.startswith("Imported 1 ledger."), "held back" in said) == (True, True)
    assert run(mine, "ledger-import", "ledger", "import", action.path / LEDGER)["added"] is None
    assert "injection" not in said + mine.run("ledger", "export").out + mine.run("findings", "list").out
    step(mine, "submit", "I found nothing.")
    assert [x["title"] for x in export(mine)["findings"]] == [INJECTION["title"]]


def test_what_a_source_holds_for_its_apprentice_stays_there(action, clone):
    review(action)
    report(action, 8, LOOP["title"])
    step(action, "start")
    done = (mine := clone()).run("ledger", "import", action.path / LEDGER)
    assert (done.code, "holds findings back" in done.err) == (0, True)
    assert not any(rows(mine.path / LEDGER).values())
    step(action, "submit", "I found nothing.")
    assert added(mine, action.path / LEDGER) == {"runs": 1, "findings": 1, "misses": 1, "reports": 1, "attributed": 1}


def test_an_incomplete_run_goes_on_only_where_it_began(action, clone):
    assert review(action, "--budget-tokens", 1)["verdict"] == "incomplete"
    added(mine := clone(), action.path / LEDGER)
    refused(mine.run("review", "--resume", 1), "was imported")
    refused(mine.run("panel", "next", "1/security"), "was imported")
    review(action, "--resume", 1, "--budget-tokens", 10**7)
    assert added(mine, action.path / LEDGER) == {"advanced": 1, "findings": 1}
    assert run(mine, "findings", "ledger", "show") == run(action, "findings", "ledger", "show")


def test_a_run_that_went_on_in_two_copies_keeps_its_record_here(action, clone, model):
    review(action, "--budget-tokens", 1)
    shutil.copytree((action.path / LEDGER).parent, ((mine := clone()).path / LEDGER).parent)
    review(action, "--resume", 1, "--budget-tokens", 10**7)
    model.brain = panel()
    review(mine, "--resume", 1, "--budget-tokens", 10**7)
    before = rows(mine.path / LEDGER)
    assert "run 1 went on both here and in" in mine.run("ledger", "import", action.path / LEDGER).err
    after = rows(mine.path / LEDGER)
    assert (len(before.pop("findings")), len(after.pop("findings")), after) == (0, 1, before)


def test_an_imported_review_spares_no_reading(action, clone):
    review(action)
    added(mine := clone(), action.path / LEDGER)
    tokens = [
        run(x, "review-estimate", "review", "--dry-run", "--policy-ref", ref)["tokens"]
        for x, ref in [(action, "main"), (mine, "origin/main")]
    ]
    assert tokens[0] == 0 < tokens[1]


def test_a_second_review_and_a_replay_still_point_at_their_first(action, clone, tmp_path):
    review(action)
    action.commit({"shop/tax.py": "RATE = 0.2\n"})
    review(action)
    review(action, "--replay", 1)
    added(mine := clone(), released_ledger(tmp_path / "old"))
    assert added(mine, action.path / LEDGER) == {"runs": 3, "findings": 3}
    tables = export(mine)["tables"]
    assert [x["replay_of"] for x in tables["reviews"]] == [None, None, None, 2]
    assert {x["carried_from"] for x in tables["reads"]} == {None, 2}
    assert {x["earlier"] for x in tables["raws"]} == {"[]", "[3]"}
