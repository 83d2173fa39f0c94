"""The bot takes up the comments, and the service the queue, that a release left. See tests/released."""

import json
import re
import sqlite3
from base64 import b64decode, b64encode
from contextlib import closing

import pytest
from serving import Service, ask

from panel.scripts import finding, panel
from released.releases import SHIPPING, VERSIONS, restore_commits, restore_database, stored_text

BOUNDARY = finding(11, "> FREE_FROM", "The limit itself is not free", path=SHIPPING)
EXPRESS = finding(10, "return EXPRESS", "Express is never free", path=SHIPPING)


@pytest.fixture(params=VERSIONS)
def version(request, hub):
    """The release, with pull request 1 open as it saw it."""
    restore_commits(hub.work)
    hub.push("main")
    hub.open_pull("work")
    return request.param


def with_keys(**keys):
    return lambda payload: b64encode(json.dumps(json.loads(b64decode(payload)) | keys).encode()).decode()


EDITS = {
    "unknown keys": with_keys(later={"a": [1]}),
    "wrong types": with_keys(refused=False, lesson=2, code=7, findings=[{}], ids=None, mode=[]),
    "cut short": lambda payload: payload[:9],
    "not base64": lambda _: "was edited, by hand",
}


@pytest.fixture
def posted(hub, version):
    return post(hub, json.loads(stored_text(version, "comments.json")))


def post(hub, stored):
    """Put what a release posted back on the hub, under the same ids, since replies refer to them."""
    (summary,), (review,) = stored["comments"], stored["reviews"]
    hub.comment(1, summary["by"], summary["body"])
    hub.review(1, review["by"], "COMMENTED", body=review["body"])
    later_ids = hub.ids
    for each in stored["inline"]:
        hub.ids = iter([next(later_ids), each["id"]])  # Each comes with a review, which takes an id first.
        if "in_reply_to_id" in each:
            hub.reply(1, each["in_reply_to_id"], each["by"], each["body"])
        else:
            hub.inline(1, each["by"], each["path"], each["line"], each["body"])
    hub.ids = iter(range(2000, 3000))
    return stored


def test_a_reviewed_head_is_not_reviewed_again_nor_a_command_answered_twice(bot, hub, model, posted):
    bot.handle()
    assert (model.seen, len(hub.comments(1)), len(hub.inline_comments(1)), list(hub.pulls)) == ([], 1, 4, [1])
    assert "Exactly 5000 cents is still charged" in bot.summary()


def test_after_a_push_findings_are_known_by_their_code_and_keep_their_lesson(bot, hub, model, posted):
    model.brain = panel(general=[BOUNDARY, EXPRESS])
    bot.push({"NOTES.txt": "More.\n"}, branch="work")
    bot.handle()
    assert BOUNDARY["title"] in bot.summary()
    assert "L-002" in bot.summary()
    assert len(hub.inline_comments(1)) == 4


def test_a_reply_to_an_old_finding_teaches_a_lesson_about_it(bot, hub, posted):
    reply = hub.reply(1, posted["inline"][0]["id"], "dana", "/lesson the till adds one cent for packing")
    bot.handle("pull_request_review_comment", None, 1, "--lane", "talk", comment=reply)
    (ruled,) = bot.ledger()["findings"]
    assert (ruled["title"], ruled["start"], ruled["severity"]) == ("Exactly 5000 cents is still charged", 11, "bug")
    assert [each["why"] for each in ruled["rulings"]] == ["the till adds one cent for packing"]


def test_the_issue_about_stale_lessons_is_found_and_holds_no_news(bot, hub, posted):
    (issue,) = posted["issues"]
    number = hub.open_issue(issue["title"], issue["body"], issue["by"])
    bot.protect({SHIPPING: hub.show("main", SHIPPING).replace("return EXPRESS", "return EXPRESS * 2")})
    bot.handle("schedule")
    assert [(each["state"], "L-001" in each["body"]) for each in hub.issues()] == [("open", True)]
    assert hub.comments(number) == []


@pytest.mark.parametrize("version", VERSIONS[-1:], indirect=True)
@pytest.mark.parametrize("edit", EDITS)
def test_edited_markers_neither_open_the_gate_nor_get_anything_posted_twice(bot, hub, model, version, edit):
    text = stored_text(version, "comments.json")
    text, edited = re.subn(r"(<!-- review-loop:\w+ )([\w+/=]+)", lambda found: found[1] + EDITS[edit](found[2]), text)
    assert edited >= 5
    (issue,) = post(hub, json.loads(text))["issues"]
    model.brain = panel(general=[BOUNDARY | {"title": "Exactly 5000 cents is still charged"}])
    bot.handle()
    assert bot.status()[0] == "pending"
    bot.push({"NOTES.txt": "More.\n"}, branch="work")
    bot.handle()
    assert "[thread]" in bot.summary()
    assert (len(hub.comments(1)), len(hub.inline_comments(1)), list(hub.pulls)) == (1, 4, [1])
    number = hub.open_issue(issue["title"], issue["body"], issue["by"])
    bot.protect({SHIPPING: hub.show("main", SHIPPING).replace("return EXPRESS", "return EXPRESS * 2")})
    bot.handle("schedule")
    assert (len(hub.issues()), hub.comments(number)) == (1, [])


@pytest.fixture
def state(version, tmp_path):
    """The folder of a service that was killed with a gate task and a talk task running."""
    state = tmp_path / "service"
    for name in ("inbox", "queue"):
        restore_database(state / f"{name}.sqlite", stored_text(version, f"service-{name}.sql"))
    (worker,) = re.findall(r"host-\w+", stored_text(version, "service-inbox.sql"))
    (state / "worker").write_text(worker)
    return state


def test_the_service_finishes_the_tasks_that_the_release_was_killed_at(bot, hub, state):
    service = Service(hub, state)
    try:
        service.settle()
    finally:
        service.kill()
    assert bot.status()[0] == "pending"
    assert "04cb49a" in bot.summary()


@pytest.mark.parametrize("version", VERSIONS[-1:], indirect=True)
def test_a_step_that_failed_with_an_exception_from_a_module_that_is_gone_stops_nothing(bot, hub, state):
    error = b64encode(b"creview_loop.github.faults\nPassing\n(VGitHub did not answer.\ntR.").decode()  # A pickle.
    with closing(sqlite3.connect(state / "queue.sqlite")) as queue, queue:
        columns = "workflow_uuid, function_id, function_name, error, serialization"
        steps = "SELECT workflow_uuid, 1, 'attempt', ?, 'py_pickle' FROM workflow_status"
        queue.execute(f"INSERT INTO operation_outputs ({columns}) {steps}", [error])
        # One workflow had ended with the error. The other was killed before it could, and so is replayed.
        queue.execute("UPDATE workflow_status SET status = 'ERROR', error = ? WHERE queue_name = 'talk'", [error])
    service = Service(hub, state)
    try:
        service.settle()
        assert hub.comments(1) == []
        service.deliver()
        service.settle()
        assert ask(service.port, "GET", "/health")[0] == 200
    finally:
        service.kill()
    assert bot.status()[0] == "pending"
    assert "04cb49a" in bot.summary()
