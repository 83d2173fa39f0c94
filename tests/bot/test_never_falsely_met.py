"""The bot does not wave through an empty pull request, or one under a lesson that it could not read."""

from lesson_files import CONFIG, FILE


def test_an_empty_pull_request_needs_one_approval(bot, hub):
    bot.propose({"a.txt": "a\n"}, {CONFIG: "approvals: {low: 0}\n"})
    assert bot.count()[0] == "success"
    bot.push({"a.txt": None})
    bot.handle()
    assert bot.status() == ("pending", "Still needs 1 approval")
    assert "changes no file. Still needs 1 approval." in bot.summary()
    hub.review(1, "bob")
    assert bot.count()[0] == "success"


def test_the_summary_names_the_line_that_is_not_read(bot):
    bot.propose(rules={FILE: "| Rule | Files | Kind |\n|-|-|-|\n| Keep the limit | shop/notes.py | incident |\n"})
    bot.handle()
    assert bot.status() == ("pending", "Still needs 2 approvals")
    assert "line 3: this row of a table is not read" in bot.summary()
