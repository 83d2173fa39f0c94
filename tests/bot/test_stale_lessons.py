"""The one issue about stale lessons."""

from lesson_files import FILE, PATH, STATEMENT, edited, lesson, teach

ROUNDED_UP = {PATH: edited(STATEMENT, "rounding=ROUND_HALF_EVEN", "rounding=ROUND_UP")}


def merged(bot, files):
    bot.protect(files)
    bot.handle("push", number=None)
    return bot.hub.issues()


def test_it_opens_names_who_to_ask_and_closes_itself(bot, hub):
    teach(hub.work, title="Totals round half to even, says @mallory")
    assert merged(bot, {}) == []
    (issue,) = merged(bot, ROUNDED_UP)
    assert (issue["state"], "L-001" in issue["body"], "Ask @dana." in issue["body"]) == ("open", True, True)
    assert "@mallory" not in issue["body"]
    hub.log.clear()
    bot.handle("schedule")
    assert hub.writes == []
    (issue,) = merged(bot, {PATH: STATEMENT})
    assert (issue["state"], hub.comments(1)) == ("closed", [])


def test_a_later_one_reopens_it_with_a_comment_since_an_edit_tells_nobody(bot, hub):
    teach(hub.work)
    merged(bot, ROUNDED_UP)
    hub.close(1)
    hub.unlabel(1, "stale lessons")
    assert [each["state"] for each in merged(bot, {"other.txt": "x\n"})] == ["closed"]
    expired = lesson(2, kind="exception", taught_by="@erin, 2020-01-01", expires="2020-02-01")
    (issue,) = merged(bot, {FILE: hub.work.read(FILE) + expired})
    (comment,) = hub.comments(1)
    assert (issue["state"], "@erin" in comment["body"], "@dana" in comment["body"]) == ("open", True, False)


def test_a_repository_without_issues_gets_a_warning(bot, hub):
    hub.has_issues = False
    teach(hub.work)
    bot.protect(ROUNDED_UP)
    assert "410" in bot.handle("schedule")["warnings"][0]["text"]


def test_it_shows_what_changed_with_secrets_masked(bot, hub):
    teach(hub.work)
    (issue,) = merged(bot, {PATH: edited(STATEMENT, 'label = "total due"', 'password = "tr0ub4dor-and-3"')})
    assert "Ask @dana.\n  ```diff\n" in issue["body"]
    assert '\n  -    label = "total due"\n  +    password = ' in issue["body"]
    assert "tr0ub4dor" not in issue["body"]
