"""Secrets in added, removed and context lines reach nothing. The model is scripted, and repeats them all."""

import json
import re

import pytest

from lesson_files import FILE, lesson
from loop import judge_all, override, step, submit
from made_up_secrets import ADDED, AFTER, BEFORE, CONTEXT, EVERY, REMOVED, SETTINGS, leaked, state_of, telling_all
from panel.conftest import model  # noqa: F401
from panel.scripts import answer, finding, level, outcome, panel, review, shop, steps
from panel.test_sub_agents import pages
from panel.wires import Use
from review_loop.apprentice.page.view import render_page
from review_loop.apprentice.steps import session_context
from review_loop.core.git.repository import Repository

PLACEHOLDER = re.compile(r"\[secret:[0-9a-f]+\]")


@pytest.fixture
def changed(repo):
    repo.commit({SETTINGS: BEFORE, **level("medium")}, "Start")
    repo.branch()
    repo.commit({SETTINGS: AFTER}, f"Rotate the keys\n\n{ADDED[2].text}")
    return repo


def printed(repo, *commands):
    results = [repo.run(*command.split()) for command in commands]
    assert [each.err for each in results if each.code] == []
    return "".join(each.out + each.err for each in results)


def in_each_format(*commands):
    return [f"{command} --format {form}" for command in commands for form in ("text", "json", "markdown")]


@pytest.mark.parametrize("backend", ["anthropic", "openai"])
def test_a_review_sends_stores_and_prints_none(changed, model, backend, tmp_path):  # noqa: F811
    model.use(backend)
    looks = [Use("read_file", {"path": SETTINGS, "before": before}) for before in (False, True)]
    looks += [Use("search", {"text": "="}), Use("description")]
    reason = " ".join(value for each in EVERY for value in each.values)
    model.brain = panel(general=steps(*looks, answer(*telling_all())), validator=outcome(reason=reason))
    done = review(changed, "--backend", backend, "--about", CONTEXT[0].text)
    assert (done["verdict"], done["counts"]["raw"]) == ("changes_needed", len(telling_all()))
    assert {each["start"] for each in done["findings"]} == {each["start"] for each in telling_all()}
    assert len(PLACEHOLDER.findall(model.of("security")[0].text)) > len(EVERY)
    # The scripted reviewer's own turns come back to it, and it alone was given the real values.
    assert not leaked(EVERY, "".join(each.text for each in model.seen))
    assert not leaked(EVERY, json.dumps([each.body for each in model.seen if each.role != "general"]))
    assert not leaked(EVERY, json.dumps(done))
    commands = in_each_format("route", "review", "findings list", "ledger list", "ledger show 1", "ledger export")
    files = [tmp_path / "page.html", tmp_path / "figures.csv"]
    commands += ["review --format sarif", "dashboard --format json", *(f"dashboard --output {each}" for each in files)]
    assert not leaked(EVERY, printed(changed, *commands))
    assert not leaked(EVERY, b"".join(each.read_bytes() for each in files))
    assert not leaked(EVERY, state_of(changed.path))


def test_a_hosts_sub_agent_is_given_none_and_what_it_read_on_disk_is_not_kept(changed):
    review(changed, "--backend", "host")
    given = pages(changed, "1/security")
    texts = [each["text"] for each in given]
    texts += [printed(changed, f"panel read 1/security {SETTINGS} {side}") for side in ("", "--before")]
    assert len(set(PLACEHOLDER.findall("".join(texts)))) > len(EVERY)
    assert not leaked(EVERY, "".join(texts))
    handed = changed.run(
        "panel", "submit", "1/security", "-", "--after", given[-1]["receipt"], stdin=answer(*telling_all())
    )
    assert handed.code == 0, handed.err
    assert not leaked(EVERY, state_of(changed.path))


def test_a_finding_that_quotes_a_placeholder_is_placed_and_its_override_pins_the_real_line(changed, model):  # noqa: F811
    def quoting(seen):
        number, line = re.search(r"(?m)^(\d+)\+ (db_password = .*)", seen.text).groups()
        return answer(finding(1, line, "A password is hard-coded", path=SETTINGS, body=f"On line {number}."))

    model.brain = panel(security=quoting)
    (found,) = review(changed)["findings"]
    line = AFTER.split("\n").index(ADDED[27].text) + 1
    assert (found["start"], bool(PLACEHOLDER.search(found["quote"]))) == (line, True)
    taught = override(changed, "F-1", "--why", "this account only exists in the sandbox")
    assert taught["lesson"]["evidence"][0]["start"] == line
    assert changed.run("lessons", "check", "--ref", "WORKTREE").code == 0
    assert not leaked(EVERY, changed.read(FILE))


def test_a_lesson_pinned_to_a_masked_line_still_answers_a_finding(repo, model):  # noqa: F811
    code = f"{CONTEXT[27].text}\nLIMIT = 1\n"
    pinned = repo.commit({SETTINGS: code})
    rules = lesson(title="The sandbox password is hard-coded", scope=SETTINGS, evidence=f"{SETTINGS}:1 @ {pinned}")
    shop(repo, {FILE: rules}, {SETTINGS: code.replace("LIMIT = 1", "LIMIT = 2")})
    said = finding(1, CONTEXT[27].text, "The sandbox password is hard-coded", path=SETTINGS, severity="bug")
    model.brain = panel(others=[said])
    assert [each["standing"] for each in review(repo)["findings"]] == ["explained"]


def test_an_agents_findings_and_a_juniors_session_hold_none(changed):
    partial = ADDED[2].values[0][4:30]
    line = next(at for at, text in enumerate(AFTER.split("\n"), 1) if partial in text)
    cut = finding(line, partial, "Half of a token is quoted", path=SETTINGS)
    for _ in range(2):
        assert {each["run"] for each in submit(changed, *telling_all(), cut)["findings"]} == {1}
    shown = [step(changed, "start"), step(changed, "diff")]
    with session_context(Repository(changed.path)) as context:
        shown.append(render_page(context))
    signs = [row["sign"] for row in shown[1]["files"][0]["lines"]]
    lines = [sum(len(each.text.split("\n")) for each in group) for group in (ADDED, REMOVED)]
    assert 0 < signs.count("+") <= lines[0]
    assert 0 < signs.count("-") <= lines[1]
    shown += [step(changed, "submit", f"I saw {ADDED[27].values[0]} in it"), step(changed, "next")]
    shown.append(judge_all(changed, {"": ("disagree", f"It is only {ADDED[2].values[0]}")}))
    assert not leaked(
        EVERY, json.dumps(shown) + printed(changed, "findings list", "apprentice debrief", "ledger export")
    )
    assert not leaked(EVERY, state_of(changed.path))


def test_a_change_cannot_blank_our_own_words_by_naming_them_as_passwords(repo, model, tmp_path):  # noqa: F811
    words = ("changes_needed", "validator-2", "correctness", repo.commit())
    shop(repo, change={SETTINGS: "".join(f'password = "{each}"\n' for each in words)})
    model.brain = panel(others=[finding(1, "password", path=SETTINGS)])
    done = review(repo)
    assert done["verdict"] == "changes_needed"
    assert not PLACEHOLDER.search(json.dumps(done["seats"]))
    (exported := tmp_path / "export.json").write_text(repo.run("ledger", "export").out)
    assert repo.clone(tmp_path / "other").run("ledger", "import", exported).err == ""


def test_a_scored_command_is_given_a_masked_diff(changed, tmp_path):
    commits = {"base": changed.git("rev-parse", "main"), "head": changed.git("rev-parse", "HEAD")}
    golden = tmp_path / "golden.json"
    golden.write_text(
        json.dumps({"schema_version": 1, "cases": [{"id": "a", "title": "Keys", **commits, "labels": []}]})
    )
    done = changed.run("score", golden, "--command", f"cat > {tmp_path / 'given'}; echo LGTM", "--runs", 1)
    assert done.code == 0, done.err
    assert PLACEHOLDER.search(given := (tmp_path / "given").read_text())
    assert not leaked(EVERY, given)


def test_an_untracked_env_file_that_an_earlier_version_stored_is_not_sent_again(repo, model, monkeypatch):  # noqa: F811
    shop(repo).write({".env": "DB_PASS=sunshine\nADMIN_PIN=48213377\n"})
    with monkeypatch.context() as earlier:
        for module in ("git.snapshot", "change.secrets"):
            earlier.setattr(f"review_loop.core.{module}.is_secrets_file", lambda _: False)
        review(repo)
    assert "48213377" in model.seen[0].text
    model.seen.clear()
    review(repo, "--replay", 1)
    review(repo)
    assert model.seen
    assert not re.search("sunshine|48213377", "".join(each.text for each in model.seen))
