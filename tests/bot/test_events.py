"""Events that are not ours or not sound, and a GitHub that says no."""

import pytest

from lesson_files import refused
from review_loop.bot.events import tasks_for_event


def test_every_published_example_is_read_and_only_ours_give_tasks(hub):
    with_tasks = {name for name, payload in hub.examples() if tasks_for_event(name, payload)}
    assert with_tasks == {
        "installation",
        "installation_repositories",
        "merge_group",
        "pull_request",
        "pull_request_review",
        "push",
        "workflow_dispatch",
    }


@pytest.mark.parametrize(("name", "payload"), [("star", {}), ("invented", {"action": 1}), ("ping", {"zen": "x"})])
def test_an_unknown_event_needs_nothing_and_no_token(bot, hub, name, payload):
    result = bot.deliver(name, payload, token="")
    assert (result.code, result.json("github")["handled"], hub.log) == (0, False, [])


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        (b"", "not JSON"),
        (b'{"action": "ope', "not JSON"),
        ([], "not a pull_request event"),
        ({"action": "opened"}, "not a pull_request event"),
        ({"action": "opened", "pull_request": {"number": "1/../2"}}, "not a pull_request event"),
        ({"action": "opened", "pull_request": {"number": 1}, "repository": {"full_name": "acme/.."}}, "not a pull"),
        pytest.param(b" " * (25 * 2**20 + 1), "over 25 MB", id="huge"),
    ],
)
def test_a_bad_event_is_refused_before_any_request(bot, hub, payload, words):
    refused(bot.deliver("pull_request", payload), words)
    assert hub.log == []


def test_a_missing_or_wrong_token_is_named_and_never_printed(bot, hub):
    bot.propose()
    event = hub.event("pull_request", number=1)
    refused(bot.deliver("pull_request", event, token=""), "GITHUB_TOKEN")
    result = bot.deliver("pull_request", event, token="ghs_wrong0123456789")
    assert (result.code, "401" in result.err, "wrong0123" in result.err + result.out) == (3, True, False)


def test_a_token_that_cannot_write_leaves_the_summary_on_the_job_and_fails_it_while_unmet(bot, hub, tmp_path):
    bot.propose(by="stranger", fork=True)
    options = {"token": hub.read_only_token, "env": {"GITHUB_STEP_SUMMARY": str(tmp_path / "job.md")}}
    bot.handle(code=1, **options)
    assert (tmp_path / "job.md").read_text().count("### Risk: low") == 1
    hub.review(1, "bob")
    bot.handle(code=0, **options)
    assert (hub.comments(1), bot.status()) == ([], None)


def test_a_missing_permission_costs_only_its_own_step(bot, hub):
    bot.propose()
    hub.fail("POST", "/labels$", 403, times=9)
    assert "label was not set" in bot.handle()["warnings"][0]["text"]
    assert (bot.status()[0], "Risk: low" in bot.summary()) == ("pending", True)


@pytest.mark.parametrize("secondary", [False, True])
def test_a_short_rate_limit_is_waited_out_and_a_long_one_is_reported(bot, hub, monkeypatch, secondary):
    waits = []
    monkeypatch.setattr("review_loop.bot.handler.sleep", waits.append)
    bot.propose()
    hub.rate_limit(secondary=secondary, wait=30)
    assert bot.count()[0] == "pending"
    assert waits == [pytest.approx(30, abs=10)]
    hub.rate_limit(secondary=secondary, wait=3000)
    assert "rate limit" in bot.handle("pull_request", None, 1, "--lane", "gate", code=3)["errors"][0]["text"]


def test_a_change_cannot_put_a_workflow_command_in_the_log(bot, hub):
    bot.propose(rules={".review-loop.yml": '"##[error]x ::stop-commands::y": 1\n'})
    result = bot.deliver("pull_request", hub.event("pull_request", number=1), "--format", "text")
    assert "stop-commands" in result.out + result.err
    assert "##[" not in result.out + result.err
    assert "::" not in result.out + result.err


def test_an_event_from_before_a_rename_is_carried_out_under_the_new_name(bot, hub):
    bot.propose()
    hub.redirect("/repos/acme/old", "/repos/acme/shop")
    event = hub.event("pull_request", number=1) | {"repository": {"full_name": "acme/old"}}
    assert bot.deliver("pull_request", event).code == 0
    assert "Risk: low" in bot.summary()


def test_a_named_protected_branch_sets_the_rules(bot, hub):
    hub.work.branch("release")
    hub.work.commit({".review-loop.yml": "approvals: {low: 3, medium: 3, high: 3}\n"})
    hub.push("release")
    hub.work.branch("fix")
    hub.work.commit({"a.txt": "x\n"})
    hub.open_pull("fix", base="release")
    bot.handle("pull_request", None, 1, "--policy-ref", "release")
    assert bot.status() == ("pending", "Still needs 3 approvals")
