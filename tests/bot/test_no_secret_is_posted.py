"""The bot, on a pull request that is full of secrets. The model is scripted, and repeats them all."""

import json
from pathlib import Path

from made_up_secrets import AFTER, BEFORE, EVERY, SETTINGS, leaked, telling_all
from panel.scripts import panel


def test_no_comment_log_request_or_artifact_holds_a_secret(bot, hub, model):
    bot.propose({SETTINGS: AFTER}, {SETTINGS: BEFORE})
    model.brain = panel(others=telling_all())
    done = bot.handle()
    posted = [*hub.comments(1), *hub.inline_comments(1), *hub.reviews(1)]
    assert len(hub.inline_comments(1)) == len(telling_all())
    assert not leaked(EVERY, json.dumps([done, [each["body"] for each in posted]], ensure_ascii=False))
    assert not leaked(EVERY, json.dumps([each.body for each in model.seen]))
    assert not leaked(EVERY, Path(done["ledger"]).read_bytes())
