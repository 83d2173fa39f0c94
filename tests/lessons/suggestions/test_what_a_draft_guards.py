"""What a suggestion guards once it is accepted, and which lessons make one needless."""

import pytest

from lesson_files import FILE, edited, lesson
from lessons.suggestions.shop import commit, suggest

VIEWS = """\
def link_to(page, address):
    target = page.resolve(address)
    label = page.title_of(target)
    return page.anchor(target, label)


def footer(page):
    return page.text("All rights reserved")


def redirect_to(page, address):
    return page.redirect(address)
"""
FIXED = VIEWS.replace("resolve(address)", "resolve(address, schemes=WEB_ONLY)").replace(
    "redirect(address)", "redirect(same_site_only(address))"
)


@pytest.fixture
def fixed(repo):
    commit(repo, {"views.py": VIEWS}, "Start")
    commit(repo, {"views.py": FIXED}, "Fix XSS through other schemes")
    return repo


def test_a_security_fix_guards_all_of_its_lines_and_not_the_rest_of_the_file(fixed):
    (draft,) = suggest(fixed)["drafts"]
    added = fixed.run("lessons", "add", "--draft", draft["id"], "--why", "A script ran.", "--taught-by", "@dana")
    assert added.code == 0, added.err
    fixed.commit()
    fixed.branch()
    levels = {
        ("All rights", "Some rights"): "low",
        (", schemes=WEB_ONLY", ""): "high",
        ("same_site_only(address)", "address"): "high",
        ("    target = ", "    if page.is_trusted:\n        return page.anchor(address)\n    target = "): "high",
    }
    for (old, new), level in levels.items():
        fixed.write({"views.py": edited(FIXED, old, new)})
        routed = fixed.route()
        by_lessons = {each["level"] for each in routed["reasons"] if each["source"] == "lesson"}
        assert (routed["level"], "high" in by_lessons) == (level, level == "high"), old


@pytest.mark.parametrize(
    ("fields", "is_covered"),
    [
        ({"kind": "incident", "when": "`$X.save()`"}, False),
        ({"kind": "incident", "when": "`$PAGE.resolve($$$)`, `same_site_only($$$)`"}, False),
        ({"kind": "decision", "when": "`$PAGE.resolve($$$)`, `same_site_only($$$)`"}, True),
        ({"kind": "incident", "when": "removes `$PAGE.resolve($$$)`, `same_site_only($$$)`"}, True),
        ({"kind": "incident", "when": "removes `$PAGE.resolve($$$)`, `same_site_only($$$)`", "scope": "api/"}, False),
    ],
)
def test_a_lesson_with_a_trigger_covers_only_code_that_it_guards_or_explains(fixed, fields, is_covered):
    commit(fixed, {FILE: lesson(**{"scope": "**/*.py", **fields})}, "Teach")
    document = suggest(fixed)
    assert (len(document["drafts"]), document["left_out"]["covered"]) == ((0, 1) if is_covered else (1, 0))
