"""The bot under each `github.mode`. The model is scripted, so this proves plumbing and no more."""

import pytest
from workflow_run import HIGH

from lesson_files import CONFIG
from panel.scripts import FAULTY, INJECTION, LOOP, panel
from review_loop.core.errors import Failure
from review_loop.core.policy.config import ScoreConfig, parse_config

CHANGE = {"shop/orders.py": FAULTY}


def mode(name):
    return {CONFIG: f"{HIGH}github: {{mode: {name}}}\n"}


def test_suggestions_are_folded_and_never_inline_and_an_open_pull_request_follows_the_mode(bot, hub, model):
    model.brain = panel(general=[INJECTION, LOOP])
    bot.propose(CHANGE, mode("suggest"))
    hub.comment(1, "dana", "/review")
    bot.handle("issue_comment")
    visible, _, folded = bot.summary().partition("<details><summary>2 suggestions")
    assert "The panel has suggestions" in visible
    assert (INJECTION["title"] in visible, INJECTION["title"] in folded, LOOP["title"] in folded) == (False, True, True)
    assert (hub.inline_comments(1), hub.reviews(1)) == ([], [])
    model.seen.clear()
    bot.handle(action="synchronize")
    assert model.seen == []
    bot.protect(mode("post"))
    bot.handle(action="synchronize")
    assert (len(hub.inline_comments(1)), "suggestion" in bot.summary()) == (1, False)
    bot.protect(mode("drop"))
    bot.handle(action="synchronize")
    assert ("Not reviewed by the panel" in bot.summary(), INJECTION["title"] in bot.summary()) == (True, False)


def test_a_dropped_panel_calls_no_model_whatever_the_pull_request_says_and_the_rest_goes_on(bot, hub, model):
    bot.propose(CHANGE | mode("post"), mode("drop"))
    hub.comment(1, "dana", "/review")
    hub.comment(1, "dana", "/lesson shop/orders.py:2 the name is checked at the door.")
    bot.handle("issue_comment")
    assert (model.seen, hub.reviews(1), hub.labels(1), bot.status()[0]) == ([], [], ["risk: high"], "pending")
    assert "**Not reviewed by the panel:** `github.mode` is `drop` on main" in bot.summary()
    assert any("Added [L-001]" in each["body"] for each in hub.comments(1))


def test_the_thresholds_have_defaults_and_can_be_tuned():
    assert parse_config("").score == ScoreConfig(0.3, 0.6, 0.3, 1.0, 0.8, ())
    score = parse_config("score: {post_from: 1, generic: 2.5, generic_phrases: [nice  work]}").score
    assert (score.post_from, score.generic, score.generic_phrases) == (1, 2.5, ("nice work",))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("score: {reviewed: .nan}", "reviewed"),
        ("score: {precision: 30}", "precision"),
        ("score: {drop_under: 0.7}", "post_from"),
        ("github: {mode: off}", "mode"),
    ],
)
def test_a_setting_that_makes_no_sense_is_named(text, named):
    with pytest.raises(Failure) as refusal:
        parse_config(text)
    assert named in refusal.value.fault
