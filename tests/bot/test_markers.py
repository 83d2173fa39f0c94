"""Which marked comments the bot takes for its own, and the format of what it stores in them."""

import json
from base64 import b64decode, b64encode

import msgspec
import pytest
import yaml
from workflow_run import SUMMARY

from released.releases import VERSIONS, stored_text
from repos import PROJECT
from review_loop.bot.markers import CommentMarker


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


@pytest.mark.parametrize("version", VERSIONS)
def test_a_marker_is_written_back_byte_for_byte_as_a_release_wrote_it(version):
    kinds = {kind.KIND: kind for kind in CommentMarker.__subclasses__()}
    bodies = [item["body"] for items in json.loads(stored_text(version, "comments.json")).values() for item in items]
    lines = [body.partition("\n")[0] for body in bodies if body.startswith("<!-- review-loop:")]
    seen = set()
    for line in lines:
        name, payload = line.removeprefix("<!-- review-loop:").removesuffix(" -->").split(" ")
        assert msgspec.json.decode(b64decode(payload), type=kinds[name]).prepend_to("") == f"{line}\n"
        seen.add(name)
    assert seen >= {"summary", "review", "finding", "reply", "stale"}


@pytest.mark.parametrize("payload", [b"", b"{", b"[1]", b"\xff", b'{"asked": "soon", "findings": [{}]}'])
def test_a_summary_whose_marker_was_damaged_is_repaired_and_not_doubled(bot, hub, payload):
    bot.propose()
    body = f"{SUMMARY}{b64encode(payload).decode()} -->\nOld\n\n<!-- review-loop:panel -->\nOld"
    hub.comment(1, "github-actions[bot]", body)
    bot.handle("pull_request", None, 1, "--lane", "talk")
    assert ("Risk: low" in bot.summary(), "Old" in bot.summary()) == (True, False)
