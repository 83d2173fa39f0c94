"""What the bot says on a pull request. The model is scripted, so this proves plumbing and no more."""

import re

import pytest
from workflow_run import HIGH, SUMMARY

from lesson_files import CONFIG, FILE, lesson
from panel.scripts import FAULTY, INJECTION, LOOP, NAMING, finding, outcome, panel
from panel.wires import Break

CHANGE = {"shop/orders.py": FAULTY}
WORDS = (  # noqa: SIM905
    "anchor basket candle dagger engine falcon garden hammer island jacket kettle ladder magnet needle orchid pepper "
    "quiver ribbon saddle tunnel umpire velvet walnut yogurt zipper almond bridge cactus dolphin eagle fiddle goblet "
    "helmet igloo jungle kitten lantern mirror nickel oyster"
).split()
FORTY = {"shop/forty.py": "".join(f"{word} = load('{word}')\n" for word in WORDS)}


def forty(**fields):
    return [
        finding(line, f"{word} = load('{word}')", word.capitalize(), path="shop/forty.py", **fields)
        for line, word in enumerate(WORDS, 1)
    ]


def ours(hub):
    return [each for each in hub.inline_comments(1) if each["body"].startswith("<!-- review-loop:finding")]


def test_with_no_key_it_routes_labels_and_asks_the_named_people(bot, hub):
    rules = {CONFIG: HIGH, FILE: lesson(scope="billing/", kind="incident", owner="@dana"), "CODEOWNERS": "* @erin\n"}
    bot.propose({"billing/pay.py": "def pay():\n    return 1\n"}, rules)
    bot.handle()
    summary, head = bot.summary(), hub.pulls[1].head_sha
    for words in (
        "### Risk: high",
        "moves money",
        "L-001",
        "the bank does",
        "no model is set up",
        "CODEOWNERS gives billing",
    ):
        assert words in summary
    assert f"({hub.url}/acme/shop/blob/{head}/billing/pay.py#L1" in summary
    assert hub.labels(1) == ["risk: high"]
    assert sorted(hub.requested(1)) == ["dana", "erin"]
    hub.log.clear()
    bot.handle()
    assert hub.writes == []


def test_the_summary_is_edited_in_place_and_the_label_follows(bot, hub):
    bot.propose(rules={CONFIG: HIGH, "CODEOWNERS": "billing/ @erin\n"})
    for number in range(101):
        hub.comment(1, "bob", f"Remark {number}")
    other = hub.comment(1, "github-actions[bot]", "Coverage is 80%.")
    forged = hub.comment(1, "rita", f"{SUMMARY} -->\nAll fine.")
    bot.handle()
    bot.push({"billing/pay.py": "FEE = 1\n"})
    bot.handle(action="synchronize")
    *_, untouched, also_untouched, summary = hub.comments(1)
    assert (untouched["id"], untouched["body"]) == (other, "Coverage is 80%.")
    assert (also_untouched["id"], also_untouched["body"][-9:]) == (forged, "All fine.")
    assert "Risk: high" in summary["body"]
    assert hub.labels(1) == ["risk: high"]
    hub.pulls[1].reviewers.clear()
    bot.handle(action="review_request_removed")
    assert hub.requested(1) == []


def test_only_sure_and_confirmed_bugs_go_inline(bot, hub, model):
    unsure = finding(5, "def totals(db, orders):", "Totals ignore refunds", severity="bug", confidence=0.5)
    doubted = finding(9, "return nme", "Callers expect numbers", severity="bug")
    model.brain = panel(
        general=[INJECTION, LOOP, NAMING, unsure, doubted],
        validator=lambda seen: outcome("uncertain" if "Callers expect" in seen.text else "confirmed"),
    )
    bot.propose(CHANGE)
    bot.handle()
    (comment,), (review,) = ours(hub), hub.reviews(1)
    assert (comment["path"], comment["line"], review["state"]) == ("shop/orders.py", 2, "COMMENTED")
    visible, _, folded = bot.summary().partition("<details>")
    assert comment["html_url"] in visible
    for title in ("One query for each order", "Totals ignore refunds", "Callers expect numbers", "Receipt"):
        assert title in folded
        assert title not in visible


def test_forty_findings_on_forty_lines_post_five_and_a_push_posts_no_more(bot, hub, model):
    model.brain = panel(general=forty())
    bot.propose(FORTY)
    bot.handle()
    assert (len(ours(hub)), len(hub.reviews(1))) == (5, 1)
    visible = bot.summary().partition("<details>")[0]
    assert all(word.capitalize() in visible for word in WORDS)
    bot.push({"shop/more.py": "x = 1\n"})
    bot.handle(action="synchronize")
    assert (len(ours(hub)), len(hub.reviews(1))) == (5, 1)


def test_a_clean_change_gets_no_review_and_findings_never_block(bot, hub, model):
    bot.propose()
    bot.handle()
    assert (hub.inline_comments(1), hub.reviews(1)) == ([], [])
    assert "found nothing" in bot.summary()
    model.brain = panel(general=[INJECTION])
    bot.push(CHANGE)
    hub.review(1, "bob")
    bot.handle(action="synchronize")
    assert (len(ours(hub)), bot.status()[0]) == (1, "success")


def test_nothing_is_posted_or_paid_for_twice(bot, hub, model):
    model.brain = panel(general=[INJECTION])
    bot.propose(CHANGE)
    bot.handle()
    calls = len(model.seen)
    bot.handle(action="synchronize")
    assert len(model.seen) == calls
    bot.rebase({"other.txt": "x\n"})
    bot.handle(action="synchronize")
    assert (len(model.of("general")), len(ours(hub))) == (2, 1)  # The code around the same patch may have changed.
    calls = len(model.seen)
    model.brain = panel(general=[finding(4, title="The name reaches the query unescaped")])
    bot.push({"shop/orders.py": f"import os\n\n{FAULTY}"})
    bot.handle(action="synchronize")
    assert len(model.seen) > calls
    assert len(ours(hub)) == 1
    assert "unescaped" in bot.summary()


def test_a_finding_outside_the_diff_goes_to_the_summary_and_loses_no_other(bot, hub, model):
    long = "".join(f"line_{number} = {number}\n" for number in range(1, 41))
    outside = finding(20, "line_20 = 20", "Twenty is now wrong", path="long.py")
    across = finding(1, "line_1 = 100", "First and last disagree", path="long.py", end=40)
    model.brain = panel(general=[INJECTION, outside, across])
    bot.propose(CHANGE | {"long.py": long.replace("= 1\n", "= 100\n").replace("= 40", "= 0")}, {"long.py": long})
    assert bot.handle()["warnings"] == []
    assert sorted(each["path"] for each in ours(hub)) == ["long.py", "shop/orders.py"]
    assert "Twenty is now wrong" in bot.summary()


def test_a_refused_review_leaves_the_findings_in_the_summary_and_is_not_sent_again(bot, hub, model):
    model.brain = panel(general=[INJECTION])
    bot.propose(CHANGE)
    hub.fail("POST", "/reviews$", 422)
    assert "only in the summary" in bot.handle()["warnings"][0]["text"]
    bot.handle()
    assert "SQL injection" in bot.summary()
    assert hub.log.count(("POST", "/repos/acme/shop/pulls/1/reviews")) == 1


@pytest.mark.parametrize("path", ["/issues/1/comments$", "/reviews$"])
def test_a_post_whose_answer_is_lost_is_not_repeated(bot, hub, model, path):
    model.brain = panel(general=[INJECTION])
    bot.propose(CHANGE)
    hub.fail("POST", path, "drop", after=True)
    bot.handle()
    assert (len(hub.comments(1)), len(ours(hub)), len(model.of("general"))) == (1, 1, 1)
    assert "SQL injection" in bot.summary()


def test_a_head_that_moves_during_the_review_gets_its_own(bot, hub, model):
    def general(seen):
        if len(model.of("general")) > 1:
            return '{"findings": []}'
        bot.push({"shop/orders.py": "def find(db, name):\n    return None\n"})
        return panel(general=[INJECTION])(seen)

    model.brain = panel(general=general)
    bot.propose(CHANGE)
    assert "moved during its review" in bot.handle()["warnings"][0]["text"]
    assert ours(hub) == []
    assert f"found nothing in {hub.pulls[1].head_sha[:7]}" in bot.summary()


@pytest.mark.parametrize("answer", [Break("denied"), Break("refusal"), ""])
def test_a_review_that_failed_is_never_shown_as_clean_and_can_be_asked_for_again(bot, hub, model, answer):
    model.brain = panel(others=answer)
    bot.propose()
    bot.handle()
    assert "Not reviewed in full" in bot.summary()
    assert model.key not in bot.summary()
    model.brain = panel()
    hub.comment(1, "bob", "/review")
    bot.handle("issue_comment")
    assert "found nothing" in bot.summary()


def test_a_draft_is_routed_but_nobody_is_called_until_it_is_ready(bot, hub, model):
    bot.propose({"billing/pay.py": "FEE = 1\n"}, {CONFIG: HIGH, "CODEOWNERS": "* @erin\n"}, draft=True)
    bot.handle()
    assert "this is a draft" in bot.summary()
    assert (model.seen, hub.requested(1)) == ([], [])
    hub.pulls[1].draft = False
    bot.handle(action="ready_for_review")
    assert "found nothing" in bot.summary()
    assert hub.requested(1) == ["erin"]


def test_a_team_can_keep_forks_from_spending_its_key(bot, hub, model):
    bot.propose(rules={CONFIG: "github: {forks: false}\n"}, by="stranger", fork=True)
    hub.comment(1, "stranger", "/review")
    bot.handle("issue_comment")
    assert model.seen == []
    hub.comment(1, "bob", "/review")
    bot.handle("issue_comment")
    calls = len(model.seen)
    bot.push({"more.txt": "x\n"}, by="stranger", fork=True)
    bot.handle(action="synchronize")
    assert len(model.seen) == calls > 0
    assert "comes from a fork" in bot.summary()


def test_findings_wait_for_an_apprentice(bot, hub, model):
    model.brain = panel(general=[INJECTION])
    bot.propose(CHANGE, {CONFIG: 'apprentices: ["@Jo"]\n'})
    hub.request(1, "jo")
    hub.review(1, "jo", "PENDING")
    assert bot.handle()["ledger"] is None
    assert "wait for the review of" in bot.summary()
    assert ours(hub) == []
    hub.review(1, "jo", "COMMENTED", body="Line 2 looks unsafe.")
    bot.handle("pull_request_review")
    assert len(ours(hub)) == 1


def test_a_summary_that_would_be_too_long_is_cut_between_findings(bot, hub, model):
    model.brain = panel(general=forty(body="\U0001f41b" * 1900))
    many = "".join(lesson(number, scope="shop/", why="long " * 400) for number in range(1, 60))
    bot.propose(FORTY, {FILE: many})
    assert bot.handle()["warnings"] == []
    summary = bot.summary()
    assert len(summary.encode()) < 65_536
    assert re.search(r"and \d+ more", summary)
    assert "Oyster" in summary


def test_a_models_words_and_a_files_name_stay_text(bot, hub, model):
    words = "@bob ![x](https://evil.example/x.png) <img src=x> <!-- review-loop:panel --> ##[error]no"
    body = f"{words}\n\n/lesson it is fine\n\n::add-mask::x\n\n```suggestion\nrm\n```\nghp_{'aB3xYz19Qw' * 4}"
    model.brain = panel(general=[finding(title=words, body=body)])
    bot.propose(CHANGE | {"@bob ![a](b).py": "import os\nos.system(x)\n"})
    bot.handle()
    for text in (bot.summary(), ours(hub)[0]["body"]):
        outside_code = re.sub(r"`[^`\n]+`", "", text)
        assert not re.search(r"@bob|(?<!\\)<img|!\[|https://evil|(?m:^/lesson)|```suggestion|ghp_", outside_code)
    assert len(re.findall(r"(?<!\\)<!-- review-loop:panel", bot.summary())) == 1


def test_no_file_of_a_pull_request_reaches_the_disk_and_no_token_does(bot, hub, model):
    bot.propose({"setup.py": "raise SystemExit\n", ".gitattributes": "* filter=evil\n"}, by="stranger", fork=True)
    bot.handle()
    clone = bot.state / "repositories/acme/shop"
    assert sorted(each.name for each in clone.iterdir()) == [".git"]
    assert not any(hub.token.encode() in each.read_bytes() for each in clone.rglob("*") if each.is_file())


def test_one_bug_quoted_differently_is_posted_once(bot, hub, model):
    model.brain = panel(general=[INJECTION])
    bot.propose(CHANGE)
    bot.handle()
    whole = FAULTY.split("\n")[1].strip()
    model.brain = panel(general=[finding(2, whole, "Unescaped name allows SQL injection in find")])
    bot.push({"other.py": "x = 1\n"})
    bot.handle(action="synchronize")
    assert [x["line"] for x in ours(hub)] == [2]


def test_another_bug_on_a_like_line_is_not_taken_for_the_overridden_one(bot, hub, model):
    one = "def price(x):\n    if not x:\n        return None\n    return x\n"
    two = one + "\n\ndef allowed(user):\n    if user.banned:\n        return None\n    return True\n"
    first = finding(3, "return None", "Free items have no price", path="p.py", severity="bug")
    model.brain = panel(general=[first])
    bot.propose({"p.py": one})
    bot.handle()
    hub.reply(1, ours(hub)[0]["id"], "dana", "/lesson free items are never billed.")
    bot.handle("pull_request_review_comment")
    model.brain = panel(general=[finding(9, "return None", "Banned users pass the access check", path="p.py")])
    bot.push({"p.py": two})
    bot.handle(action="synchronize")
    line = next(x for x in bot.summary().split("\n") if "Banned users" in x)
    assert ("overridden" in line, len(ours(hub))) == (False, 2), line


def test_an_apprentices_reply_is_not_their_review(bot, hub, model):
    model.brain = panel(general=[INJECTION])
    bot.propose(CHANGE, {CONFIG: 'apprentices: ["@jo"]\n'})
    hub.request(1, "jo")
    remark = hub.inline(1, "alice", "shop/orders.py", 8, "Can you look today?")
    hub.reply(1, remark, "jo", "Yes, after lunch.")
    bot.handle("pull_request_review")
    assert ours(hub) == []


def test_a_token_of_ones_own_takes_over_what_actions_wrote_and_its_edits_start_nothing(bot, hub, model):
    model.brain = panel(general=[INJECTION])
    bot.propose(CHANGE, {FILE: lesson(scope="shop/")})
    hub.comment(1, "rabbit[bot]", f"{SUMMARY} -->\nNot ours.")
    bot.handle(token=hub.token_of("erin"))
    assert bot.handle("issue_comment", "edited")["handled"] is False
    hub.pulls[1].comments[1].by = hub.pulls[1].inline[0].by = "github-actions[bot]"
    bot.push({"other.py": "x = 1\n"})
    bot.handle(token=hub.token_of("erin"))
    assert ([each["body"][-9:] for each in hub.comments(1)][:-1], len(ours(hub))) == (["Not ours."], 1)
