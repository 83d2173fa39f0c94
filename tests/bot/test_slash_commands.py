"""`/lesson` and `/miss`."""

from datetime import date, timedelta

import pytest

from lesson_files import CONFIG, FILE, check, lesson, refused
from panel.scripts import FAULTY, INJECTION, LOOP, panel

BRANCH = "review-loop-lessons"
CHANGE = {"shop/orders.py": FAULTY}
WHY = "names come from our own enum,\nnever from a user."


def say(bot, body, by="dana", to=None, number=1):
    """Gives the bot's reply, if it makes one."""
    hub = bot.hub
    comment = hub.reply(number, to, by, body) if to else hub.comment(number, by, body)
    bot.handle(
        "pull_request_review_comment" if to else "issue_comment", None, number, "--lane", "talk", comment=comment
    )
    later = [each for each in (hub.inline_comments if to else hub.comments)(number) if each["id"] > comment]
    return next((each["body"].partition("\n")[2] for each in later if "review-loop:reply" in each["body"]), None)


def lessons(hub, ref=f"origin/{BRANCH}"):
    hub.work.git("fetch", "-q", "origin")
    return check(hub.work, "--ref", ref)["lessons"]


@pytest.fixture
def thread(bot, hub, model):
    model.brain = panel(general=[INJECTION | {"severity": "bug"}, LOOP])
    bot.propose(CHANGE)
    bot.handle()
    return hub.inline_comments(1)[0]["id"]


def test_the_whole_loop_from_a_reply_to_a_lesson_that_answers_the_finding(bot, hub, thread):
    reply = say(bot, f"/lesson {WHY}".replace("\n", "\r\n"), to=thread)
    assert f"Added [L-001]({hub.url}/acme/shop/pull/2)" in reply
    (finding,) = bot.ledger()["findings"]
    assert (finding["title"], finding["rulings"][0]["person"], finding["rulings"][0]["lesson"]) == (
        INJECTION["title"],
        "@dana",
        "L-001",
    )
    assert hub.git("diff", "--name-only", "main", BRANCH) == FILE
    hub.review(2, "dana")
    assert bot.count(2)[0] == "pending"
    hub.review(2, "bob")
    assert bot.count(2)[0] == "success"
    hub.merge(1)
    hub.merge(2)
    (taught,) = lessons(hub, "origin/main")
    assert (taught["state"], taught["kind"], taught["why"].split()) == ("active", "decision", WHY.split())
    assert (taught["evidence"][0]["start"], taught["title"]) == (2, "On purpose: SQL injection through the name")
    later = bot.propose({"shop/orders.py": f"{FAULTY}\n\nLIMIT = 5\n"}, {"shop/orders.py": FAULTY}, branch="later")
    bot.handle(number=later)
    assert "L-001" in bot.summary(later)
    assert hub.inline_comments(later) == []


def test_lessons_gather_in_one_pull_request_and_the_next_starts_afresh(bot, hub, thread):
    say(bot, f"/lesson {WHY}", to=thread)
    assert "L-002" in say(bot, "/lesson shop/orders.py:8 there are at most three orders.", by="bob")
    assert [each["title"] for each in lessons(hub)][1] == "On purpose: One query for each order"
    assert list(hub.pulls) == [1, 2]
    hub.close(2)
    hub.merge(1)
    assert "/pull/3" in say(bot, "/lesson domain: `shop/orders.py:5-9` Totals include tax. The law says so.")
    assert [(each["kind"], each["title"]) for each in lessons(hub)] == [("domain", "Totals include tax")]


@pytest.mark.parametrize("path", ["/replies$", "/pulls$", r"\.git/git-receive-pack"])
def test_a_lesson_is_added_once_wherever_the_run_is_cut(bot, hub, thread, path):
    hub.fail("POST", path, "drop", after=True)
    say(bot, f"/lesson {WHY}", to=thread)
    bot.handle()
    assert (len(lessons(hub)), len(hub.pulls), len(hub.inline_comments(1))) == (1, 2, 3)


def test_only_a_person_with_write_access_who_means_it_teaches(bot, hub):
    hub.people |= {"robot": "write", "helper[bot]": "write"}
    bot.propose(CHANGE, {CONFIG: 'agents: ["@robot"]\n'})
    command = "/lesson shop/orders.py:2 it is fine."
    for by in ("helper[bot]", "github-actions[bot]", "robot", "rita", "stranger"):
        hub.comment(1, by, command)
    for body in (f"> {command}", f"> They said\n{command}", f"```\n{command}\n```", f"Try {command}", f"    {command}"):
        hub.comment(1, "dana", body)
    bot.handle("issue_comment")
    assert list(hub.bare.branches()) == ["feature", "main"]
    assert len(hub.comments(1)) == 11
    assert "L-001" in say(bot, f"> The query is unsafe.\n\n{command}")


def test_an_exception_needs_its_end_and_an_edit_gives_it(bot, hub, thread):
    assert "needs an end date" in say(bot, "/lesson fine for now.", to=thread)
    assert BRANCH not in hub.bare.branches()
    mine = hub.inline_comments(1)[1]["id"]
    hub.inline_by_id[mine].body = f"/lesson fine until {date.today() + timedelta(30)}, when the table goes."
    bot.handle("pull_request_review_comment", "edited", comment=mine)
    assert [each["kind"] for each in lessons(hub)] == ["exception"]


def test_what_cannot_be_a_lesson_gets_a_reason(bot, hub):
    bot.propose(CHANGE)
    remark = hub.inline(1, "bob", "shop/orders.py", 2, "Unsafe?")
    bot.push({"shop/orders.py": FAULTY.replace("WHERE name", "WHERE id")})
    asked = {
        "/lesson shop/orders.py:2": "needs a why",
        "/lesson it is fine.": "which code",
        "/lesson shop/order.py:2 fine.": "there is no file",
        "/lesson shop/orders.py:90 fine.": "has no lines 90",
        "/lesson shop/orders.py:2 fine until 2020-01-01.": "already passed",
        "/miss shop/orders.py:2": "a few words",
    }
    for body in asked:
        hub.comment(1, "dana", body)
    assert "has changed since" in say(bot, "/lesson fine.", to=remark)
    replies = [each["body"] for each in hub.comments(1) if "Nothing was recorded" in each["body"]]
    assert [words in reply for words, reply in zip(asked.values(), replies, strict=True)] == [True] * len(asked)
    assert BRANCH not in hub.bare.branches()


def test_another_tools_finding_can_be_overridden_and_its_markup_stays_out_of_the_file(bot, hub):
    bot.propose(CHANGE)
    remark = hub.inline(
        1, "rabbit[bot]", "shop/orders.py", 8, "_Issue_ | _Major_\n\n**[Slow](http://x) loop.** Fix.", 7
    )
    assert "shop/orders.py:7-8" in say(bot, "/lesson three orders at most.", to=remark)
    assert "answers: [Slow] (http://x) loop" in hub.show(BRANCH, FILE).replace("\\", "")


def test_where_the_bot_may_not_open_a_pull_request_it_links_to_the_page_that_does(bot, hub, thread):
    hub.fail("POST", "/pulls$", 403, times=9)
    assert f"/compare/{BRANCH}" in say(bot, f"/lesson {WHY}", to=thread)
    say(bot, "/lesson shop/orders.py:8 few orders.")
    assert len(lessons(hub)) == 2
    hub.review(hub.open_pull(BRANCH), "dana")
    assert bot.count(2)[0] == "pending"


def test_a_miss_is_recorded_with_who_found_it_and_who_confirmed_it(bot, hub, thread):
    remark = hub.inline(1, "rabbit[bot]", "shop/orders.py", 9, "Returns rows, where callers want numbers. Map them.")
    assert "recorded" in say(bot, "/miss blocker", to=remark)
    (report,) = bot.ledger()["reports"]
    assert (report["start"], report["severity"], report["person"], report["author"]) == (
        9,
        "blocker",
        "@dana",
        "@rabbit[bot]",
    )
    assert report["title"] == "Returns rows, where callers want numbers"
    assert "own finding" in say(bot, "/miss", to=thread)


def test_a_person_confirms_a_pull_requests_comments_against_the_bots_own_ledger(bot, hub, thread, monkeypatch):
    reviewed, clone = bot.state, hub.work
    found = hub.inline(1, "rabbit[bot]", "shop/orders.py", 9, "Returns rows, where callers want numbers.")
    hub.reply(1, found, "alice", "Good catch.")
    chat = hub.comment(1, "bob", "Thanks!")
    say(bot, f"/lesson {WHY}", to=thread)
    assert clone.run("ledger", "import", bot.state, reviewed).code == 0
    findings = clone.run("ledger", "export").json("findings")["findings"]
    assert [[x["lesson"] for x in each["rulings"]] for each in findings] == [["L-001"], []]
    clone.git("remote", "set-url", "origin", f"{hub.url}/acme/shop.git")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", hub.token_of("dana"))
    refused(clone.run("ledger", "miss", "--pr", 1), "401", "GH_HOST")
    monkeypatch.setenv("GH_HOST", hub.url.removeprefix("http://"))

    def listed(*more):
        return clone.run("ledger", "miss", "--pr", 1, "--format", "json", *more).json("miss-comments")["comments"]

    assert [(each["id"], each["confirmed"]) for each in listed()] == [(found, False), (chat, False)]
    refused(clone.run("ledger", "miss", "--pr", 1, "--confirm", found, "--confirm", 7), "no comment 7")
    for _ in range(2):
        assert "had those lines" in listed("--confirm", found, "--by", "@dana")[0]["note"]
    (miss,) = clone.run("ledger", "export").json("findings")["misses"]
    assert (miss["start"], miss["cause"], miss["person"]) == (9, "read_not_noticed", "@dana")


def test_a_branch_in_the_way_is_named_and_does_not_silence_the_bot(bot, hub):
    bot.propose(CHANGE)
    hub.work.git("branch", f"{BRANCH}/old")
    hub.push(f"{BRANCH}/old")
    assert "Nothing was recorded" in say(bot, "/lesson shop/orders.py:2 it is fine.")
    assert "### Risk" in bot.summary()


def test_a_lesson_goes_to_its_folders_file_under_the_id_that_the_reply_gives(bot, hub):
    bot.propose(CHANGE, {f"shop/{FILE}": lesson(scope="orders.py", kind="domain")})
    reply = say(bot, "/lesson glossary: shop/orders.py:8 An order is a paid basket.")
    (new,) = (each for each in lessons(hub) if each["id"] != "L-001")
    assert (new["file"], new["kind"], new["evidence"][0]["path"]) == (f"shop/{FILE}", "domain", "shop/orders.py")
    assert f"Added [{new['id']}]" in reply
