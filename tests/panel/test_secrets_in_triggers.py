"""A secret in a trigger's pattern is masked wherever the pattern is shown (R14)."""

from pathlib import Path

from loop import step
from panel.scripts import review
from reviews import PYTEST
from taught_shop import propose, triggered

TOKEN = f"ghp_{'aB3xYz19Qw' * 4}"


def test_no_reader_shows_it(repo, model):
    more = triggered(3, "The old key is dead", f"`connect('{TOKEN}')`", kind="incident")
    propose(repo, {"jobs/a.py": f"connect('{TOKEN}')\n"}, more, {**PYTEST, "tests/test_a.py": "def test_a(): ...\n"})
    shown = [repo.run("route", "--index", "--format", form).out for form in ("text", "markdown", "json")]
    shown += [str(review(repo)), model.seen[0].text]
    started = repo.run("spec", "start", "-", "--format", "json", stdin="- It connects.\n").json("spec-start")
    shown += [Path(started["brief"]).read_text(), str(step(repo, "start"))]
    repo.run("lessons", "export", "agents")
    shown.append(repo.read("AGENTS.md"))
    assert [("connect(" in text, TOKEN[4:14] in text) for text in shown] == [(True, False)] * len(shown)
