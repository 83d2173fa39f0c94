"""A pull request that changes no file is neither waved through nor blocked for good."""

from lesson_files import CONFIG


def test_it_needs_one_approval(bot, hub):
    bot.propose({"a.txt": "a\n"}, {CONFIG: "approvals: {low: 0}\n"})
    assert bot.count()[0] == "success"
    bot.push({"a.txt": None})
    bot.handle()
    assert bot.status() == ("pending", "Still needs 1 approval")
    assert "changes no file. Still needs 1 approval." in bot.summary()
    hub.review(1, "bob")
    assert bot.count()[0] == "success"
