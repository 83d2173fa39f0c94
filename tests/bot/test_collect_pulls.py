"""`golden collect --from pulls`, with a token for the loopback GitHub."""

import pytest

from lesson_files import refused
from panel.scripts import FAULTY, ORDERS
from repos import Repo
from scorecard.golden.golden_sets import FILE, brings_the_faults, cases, collect

PATH = "shop/orders.py"


@pytest.fixture
def cloned(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("GH_HOST", hub.url.removeprefix("http://"))
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", hub.token_of("dana"))

    def cloned():
        clone, url = Repo(hub.bare.path).clone(tmp_path / "clone", "--single-branch"), f"{hub.url}/acme/shop.git"
        clone.git("remote", "set-url", "origin", url)
        clone.git("config", f"url.{hub.bare.path.as_uri()}.insteadOf", url)
        return clone

    return cloned


def test_reviewers_comments_are_proposed_on_the_commit_that_they_were_made_on(bot, hub, cloned):
    bot.propose({PATH: FAULTY}, title="Look up totals, and escape the name")
    base, commented = hub.work.git("rev-parse", "main"), hub.pulls[1].head_sha
    first = hub.inline(1, "bob", PATH, 2, "This is open to injection.<!-- id -->")
    hub.inline(1, "github-actions[bot]", PATH, 8, "Nit: a query in a loop", start=7)
    hub.reply(1, first, "carol", "I agree.")
    hub.inline(1, "alice", PATH, 6, "I will rename this.")
    hub.inline(1, "github-actions[bot]", PATH, 9, "<!-- review-loop:finding e30= -->\nOurs")
    hub.work.write({PATH: ORDERS + "LIMIT = 1\n"})
    hub.work.git("commit", "-qa", "--amend", "-m", "Escape the name")
    hub.push("feature")
    hub.merge(1)
    hub.close(bot.propose(branch="abandoned"))
    clone = cloned()
    assert not clone.git("rev-parse", "-q", "--verify", f"{commented}^{{commit}}", check=False)
    collect(clone, "pulls")
    (case,) = cases(clone)
    assert (case["base"], case["head"], case["draft"], brings_the_faults(case)) == (base, commented, True, True)
    assert "scape" not in case["title"] + case["diff"]
    assert [(x["text"], x["severity"], x["by"]["kind"], x["start"], x["end"]) for x in case["labels"]] == [
        ("This is open to injection.", "improvement", "person", 2, 2),
        ("Nit: a query in a loop", "nitpick", "model", 7, 8),
    ]
    assert case["labels"][0]["source"] == hub.inline_comments(1)[0]["html_url"]
    hub.log.clear()
    assert collect(clone, "pulls")["added"]["cases"] == []
    assert hub.log == [("GET", "/repos/acme/shop/pulls")]


def test_what_came_before_a_fault_is_kept_and_the_next_run_goes_on(bot, hub, cloned, monkeypatch):
    for name in ("one", "two"):
        hub.merge(bot.propose({f"{name}.py": "x = 1\n"}, branch=name))
    clone = cloned()
    hub.fail("GET", "/pulls/1/comments", 502)
    done = clone.run("golden", "collect", FILE, "--from", "pulls")
    assert (done.code, "502" in done.err, len(cases(clone))) == (3, True, 1)
    assert collect(clone, "pulls", "--since", "2099-01-01")["added"]["cases"] == []
    assert collect(clone, "pulls")["added"]["cases"] == [f"pull-1-{hub.pulls[1].head_sha[:7]}"]
    assert [(each["labels"], "diff" in each) for each in cases(clone)] == [([], False)] * 2
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "wrong")
    refused(clone.run("golden", "collect", FILE, "--from", "pulls"), "401", "token")
