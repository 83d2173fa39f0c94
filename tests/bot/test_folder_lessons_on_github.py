"""The bot and the lessons files of folders."""

from lesson_files import FILE, lesson

OURS = f"till/{FILE}"


def test_a_folders_lesson_merged_later_takes_the_green_away(bot, hub):
    bot.propose({"till/fees.py": "RATE = 1\n"})
    hub.review(1, "bob")
    assert bot.count()[0] == "success"
    bot.protect({OURS: lesson(kind="owner", scope="**")})
    bot.handle("push", None, None, "--lane", "gate")
    state, text = bot.status()
    assert (state, "@dana" in text) == ("pending", True)


def test_the_stale_issue_links_to_the_folders_file_and_stays_open_while_that_is_broken(bot, hub):
    bot.protect({OURS: lesson(scope="**", expires="2020-02-01")})
    bot.handle("push", number=None)
    assert f"/blob/main/{OURS}" in hub.issues()[0]["body"]
    bot.protect({OURS: b"\xff"})
    assert OURS in bot.handle("push", number=None)["warnings"][0]["text"]
    assert [each["state"] for each in hub.issues()] == ["open"]
