"""Which marked comments the bot takes for its own."""

import yaml
from workflow_run import SUMMARY

from repos import PROJECT


def test_another_bot_that_repeats_our_marker_is_not_believed(bot, hub):
    bot.propose()
    forged = hub.comment(1, "echo[bot]", f"{SUMMARY} -->\nAll fine.")
    bot.handle("pull_request", None, 1, "--account", "github-actions[bot]")
    untouched, summary = hub.comments(1)
    assert (untouched["id"], untouched["body"][-9:]) == (forged, "All fine.")
    assert "Risk: low" in summary["body"]


def test_the_action_names_the_account_of_a_workflows_own_token():
    steps = yaml.safe_load((PROJECT / "action.yml").read_bytes())["runs"]["steps"]
    (handle,) = [each for each in steps if each.get("id") == "handle"]
    assert "github-actions[bot]" in handle["env"]["ACCOUNT"]
    assert "--account=$ACCOUNT" in handle["run"]
