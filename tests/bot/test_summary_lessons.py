"""Hits, walk-arounds and related lessons in the bot's summary."""

from markdown_it import MarkdownIt

from bot.test_pull_update import ours
from lesson_files import CONFIG, FILE, lesson
from panel.scripts import finding, panel
from taught_shop import FEES, HIT, PATTERN, RELATED, WALK_AROUND, triggered


def summary_of(bot, change, more="", files=None):
    text = lesson(1, "Card fees round up", scope="shop/fees.py", evidence="shop/fees.py:7-8", why="the acquirer does.")
    text += triggered(2, "Imports use COPY", why="one insert a row timed out.") + more
    bot.propose(change, {"shop/fees.py": FEES, FILE: text, **(files or {})})
    bot.handle()
    return bot.summary()


def test_a_low_change_gets_its_hit_with_a_link_and_no_comment(bot, hub, model):
    summary = summary_of(bot, HIT, files={f"jobs/{FILE}": triggered(3, "Jobs log", "`for $A in $B: $$$`")})
    assert "### Risk: low" in summary
    assert "Why: one insert a row timed out.\n  - At [`jobs/load.py:3`](" in summary
    assert f"/jobs/load.py#L3), the change adds `{PATTERN}`." in summary
    assert f"/jobs/{FILE}?plain=1#L1)" in summary
    assert ("Related" in summary, "L-001" in summary, "found nothing" in summary, ours(hub)) == (False, False, True, [])


def test_a_walk_around_has_its_reason_and_the_teacher_is_asked(bot, hub):
    summary = summary_of(bot, WALK_AROUND)
    assert "/shop/fees.py#L7), the change returns before" in summary
    assert hub.pulls[1].reviewers == ["dana"]


def test_a_strong_related_lesson_takes_one_line(bot):
    related = summary_of(bot, RELATED).partition("**Related lessons**\n")[2].partition("\n\n")[0]
    assert [text in related for text in ("L-001", "weekly.py#L", "CARD_FEE_RATE", "\n")] == [True, True, True, False]


def test_long_lessons_lose_their_whys_before_a_hit_is_lost(bot):
    wide = "".join(lesson(n, scope="**", kind="domain", why="long " * 200) for n in range(20, 60))
    hits = "".join(triggered(n, f"Rule {n}", why="long " * 200) for n in range(3, 14))
    assert summary_of(bot, HIT, wide + hits).count("/jobs/load.py#L3), the change adds") == 12


def test_patterns_and_titles_stay_text(bot):
    pattern = "<img src=x> `@bob` $a$ \\ [x](y)"
    more = triggered(3, "<b>$x$ @bob</b>", f"`` {pattern} ``", scope="*.txt")
    lessons = summary_of(bot, {"a.txt": f"{pattern}\n"}, more).partition("**Lessons**")[2].partition("<sub>")[0]
    tokens = [child for token in MarkdownIt().parse(lessons) for child in token.children or ()]
    prose = "".join(token.content for token in tokens if token.type == "text")
    assert [token.type for token in tokens if "html" in token.type or token.type == "image"] == []
    assert sum(token.type == "link_open" for token in tokens) == 2
    assert ("@bob" in prose, " $" in prose, "<img src=x>" in "".join(x.content for x in tokens)) == (False, False, True)


def test_the_author_gets_the_lesson_while_findings_wait_for_an_apprentice(bot, hub, model):
    model.brain = panel(general=[finding(3, "Order.objects", "Zebra", path="jobs/load.py")])
    bot.propose(HIT, {FILE: triggered(1, "Imports use COPY"), CONFIG: 'apprentices: ["@jo"]\n'})
    hub.request(1, "jo")
    bot.handle()
    summary = bot.summary()
    assert [text in summary for text in ("Imports use COPY", "wait for the review", "Zebra")] == [True, True, False]
