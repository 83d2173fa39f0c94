import re

import pytest
from leaks import leaks, secrets
from stored import name_of

from review_loop.install.demo.scenarios import all_scenarios, find_scenario

TYPO = find_scenario("readme-typo")


def lesson_words(repo):
    """The titles, the first line of each why, and the ids of the lessons on main."""
    text = repo.git("show", "main:REVIEW-LESSONS.md")
    return [*re.findall(r"^(?:## L-\d+|- why:) (.+)", text, re.MULTILINE), *re.findall(r"L-\d+", text)]


@pytest.mark.parametrize("with_lessons", [True, False])
def test_a_built_repo_leaks_no_answer(scenario, built, with_lessons):
    assert leaks(built(scenario, with_lessons), secrets(scenario)) == set()


@pytest.mark.parametrize("scenario", [each for each in all_scenarios() if each.repo.name != "rooms"], ids=name_of)
def test_a_repo_built_without_lessons_has_no_trace_of_them(scenario, built):
    repo, words = built(scenario, with_lessons=False), lesson_words(built(scenario))
    assert words
    if "REVIEW-LESSONS.md" in repo.git("diff", "--name-only", "main", "work"):
        words.remove("L-001")  # The change's own lesson is the first.
        assert "lesson" not in repo.git("log", "--patch", "main").lower()
    else:
        words.append("lesson")
    assert leaks(repo, words) == set()


def test_only_the_change_tells_the_scenarios_of_one_repo_apart(built):
    mains = {(scenario.repo, built(scenario).git("rev-parse", "main")) for scenario in all_scenarios()}
    assert len(mains) == len(dict(mains))


@pytest.mark.parametrize(
    ("command", "leak"),
    [
        (["branch", "fixed", "main"], "other refs"),
        (["tag", "before"], "other refs"),
        (["notes", "add", "-m", "Look at the README"], "other refs"),
        (["commit", "--allow-empty", "-m", "Undo it"], "other commits"),
        (["reset", "--hard", "HEAD"], "files in .git"),
        (["switch", "main"], "reflog"),
        (["hash-object", "-w", "--stdin"], "unreachable objects"),
        (["rm", "--cached", "README.md"], "files on disk"),
        (["commit", "--amend", "-m", "Plant readme-typo"], "says readme-typo"),
        (["config", "shop.built", "readme-typo"], "says readme-typo"),
    ],
)
def test_a_leak_is_noticed(built, command, leak):
    repo = built(TYPO)
    repo.git(*command, stdin="the answer")
    assert leak in leaks(repo, secrets(TYPO))


def test_a_name_that_is_only_in_the_history_is_noticed(built):
    repo = built(TYPO)
    repo.commit({"expected.yml": "level: low\n"})
    repo.commit({"expected.yml": None})
    assert "says expected" in leaks(repo, secrets(TYPO))


def test_lessons_that_were_merely_deleted_are_noticed(built):
    repo = built(TYPO)
    words = lesson_words(repo)
    repo.commit({"REVIEW-LESSONS.md": None})
    assert leaks(repo, words) >= {f"says {word}" for word in words}
