"""Lessons in the brief give only the team's text. Their places wait for the report."""

from pathlib import Path

from lesson_files import lesson
from reviews import PYTEST, Review
from taught_shop import BROKEN, HIT, LOADER, PATTERN, RELATED, propose, triggered

SPEC = "- No rows load as nothing.\n"
FILES = {**PYTEST, "tests/test_old.py": "def test_old():\n    assert True\n"}


def start(repo):
    started = repo.run("spec", "start", "-", "--format", "json", stdin=SPEC).json("spec-start")
    return started, Path(started["brief"])


def test_places_and_reasons_wait_for_the_seal(repo):
    more = lesson(3, "Wide", scope="**", kind="convention") + triggered(4, "Never sleep", "`time.sleep($$$)`")
    more += triggered(5, "Orders are unique", f"`other()`, `{PATTERN}`", kind="domain")
    more += triggered(6, "Doubted", status="stale") + triggered(7, "Fine", kind="exception", expires="2999-01-01")
    propose(repo, HIT | RELATED | {"jobs/more.py": LOADER.replace("marker", "other")}, more, FILES)
    started, path = start(repo)
    brief = path.read_text()
    assert brief.index("L-002") < brief.index("L-003") < brief.index("may not apply") < brief.index("L-001")
    assert [each["lesson"] for each in started["requirements"]] == [None, "L-005"]
    assert f"adds code that matches `other()` or `{PATTERN}`" in brief
    hidden = ("Never sleep", "marker_argument", "CARD_FEE_RATE", "load.py:3", "weekly.py:")
    assert [text for text in hidden if text in brief + str(started)] == []
    review = Review(repo, SPEC)
    review.write("from jobs.load import load\n\n\ndef test_r1_empty():\n    assert load([]) is None\n")
    review.seal()
    lines = [(x["lesson"], x["path"], x["related"]) for x in review.run()["lessons"]]
    assert sorted(lines) == [
        ("L-001", "shop/weekly.py", True),
        ("L-002", "jobs/load.py", False),
        ("L-002", "jobs/more.py", False),
        ("L-005", "jobs/load.py", False),
        ("L-005", "jobs/more.py", False),
    ]
    shown = " ".join(repo.run("spec", "report").out.partition("Lessons to check")[2].split())
    assert [shown.count(text) for text in ("jobs/load.py:3 L-002", "L-002", "Also at jobs/more.py:3.")] == [1, 1, 2]


def test_many_lessons_spill_over_and_an_untried_exception_is_left_out(repo):
    more = "".join(lesson(n, f"Rule {n}", scope="**", why="so. " * 50) for n in range(4, 100))
    more += triggered(3, "EXCUSE", kind="exception", expires="2999-01-01")
    propose(repo, {"jobs/load.py": BROKEN}, more, FILES)
    _, path = start(repo)
    brief, rest = path.read_text(), path.with_name("LESSONS.md").read_text()
    assert ((brief + rest).count("(decision)"), brief.count("(decision)") < 40) == (96, True)
    assert ("LESSONS.md" in brief, "EXCUSE" in brief + rest) == (True, False)
