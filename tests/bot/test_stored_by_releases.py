"""The bot takes up the comments, and the service the queue, that a release left. See tests/released."""

import json
import re

import pytest
from serving import Service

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


@pytest.fixture
def posted(hub, version):
    """What the release posted, back on the hub under the same ids, since replies refer to them."""
    stored = json.loads(stored_text(version, "comments.json"))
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


def test_the_service_finishes_the_tasks_that_the_release_was_killed_at(bot, hub, version, tmp_path):
    state = tmp_path / "service"
    for name in ("inbox", "queue"):
        restore_database(state / f"{name}.sqlite", stored_text(version, f"service-{name}.sql"))
    (worker,) = re.findall(r"host-\w+", stored_text(version, "service-inbox.sql"))
    (state / "worker").write_text(worker)
    service = Service(hub, state)
    try:
        service.settle()
    finally:
        service.kill()
    assert bot.status()[0] == "pending"
    assert "04cb49a" in bot.summary()
