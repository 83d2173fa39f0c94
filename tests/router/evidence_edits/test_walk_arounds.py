"""What each edit in `cases/` does to a decision, for a change that is built in memory as the edit hook builds it.

A file of cases starts with the project, as `@ path` and its text. The line that ends in `<<<` is the evidence, or the
lines between two such. Then each case has `== its name`, `> what must come of it`, and its edits: `@ path`, lines to
find (` ` and `-`) and lines to put there (` ` and `+`). `@ old -> new` renames a file, and `@ old ->` deletes it.
"""

import random
import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from repos import Repo
from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.change.diff import find_hunks
from review_loop.core.git.refs import Refs
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.router.applicable_lessons import find_applicable_lessons


def sections(mark, text):
    first, *parts = re.split(rf"(?m)^{mark} (.*)\n", text)
    return first, list(zip(parts[::2], parts[1::2], strict=True))


PROJECTS = {file.stem: sections("==", file.read_text()) for file in sorted((Path(__file__).parent / "cases").iterdir())}
CASES = [(project, name, body) for project, (_, cases) in PROJECTS.items() for name, body in cases]


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    made = {}

    def make(name):
        if name not in made:
            marked = dict(sections("@", PROJECTS[name][0])[1])
            files = {path: text.replace(" <<<", "").rstrip() + "\n" for path, text in marked.items()}
            path = next(path for path, text in marked.items() if "<<<" in text)
            lines = [number for number, line in enumerate(marked[path].split("\n"), 1) if "<<<" in line]
            repo = Repo.init(tmp_path_factory.mktemp(name) / "repo")
            evidence = f"{path}:{lines[0]}-{lines[-1]} @ {repo.commit(files)}"
            lesson = (
                f"## L-001 Fees\n- kind: decision\n- why: the bank does.\n- evidence: {evidence}\n- taught by: @ana\n"
            )
            repo.commit({"REVIEW-LESSONS.md": lesson})
            change = repo.change(head="main")
            repository = change.base.repository
            made[name] = files, change, load_policy(repository, find_protected(Refs(repository), "main"))
        return made[name]

    return make


def file_changes(files, edits):
    after = {}
    for heading, diff in edits:
        old_path, _, new_path = heading.partition(" ->")
        text, lines = after.get(old_path, (None, files.get(old_path, "")))[1], diff.rstrip("\n").split("\n")
        old, new = ("".join(f"{line[1:]}\n" for line in lines if diff.strip() and line[:1] != sign) for sign in "+-")
        assert not old or f"\n{text}".count(f"\n{old}") == 1, old
        text = f"\n{text}".replace(f"\n{old}", f"\n{new}")[1:] if old else text + new
        after[old_path] = new_path.strip() if "->" in heading else old_path, text
    for old_path, (path, text) in after.items():
        old, new = tuple(files.get(old_path, "").splitlines()), tuple(text.splitlines() if path else ())
        status = FileStatus.MODIFIED if old else FileStatus.ADDED
        if path != old_path:
            status = FileStatus.RENAMED if path else FileStatus.DELETED
        source = old_path if status is FileStatus.RENAMED else None
        modes = ("100644" if lines else None for lines in (old, new))
        yield FileChange(path or old_path, source, status, FileForm.TEXT, *modes, old, new, find_hunks(old, new))


@pytest.mark.parametrize(("project", "name", "body"), CASES, ids=[f"{project}: {name}" for project, name, _ in CASES])
def test_case(projects, project, name, body):
    files, change, policy = projects(project)
    wanted, edits = sections("@", body)
    change = replace(change, files=tuple(file_changes(files, edits)))

    outcome = "nothing"
    for lesson in find_applicable_lessons(change, policy, date(2027, 1, 1)):
        for place, because in lesson.places[:1]:
            outcome = f"{'touched' if lesson.touched else 'nearby'} {place.path}:{place.start} {because}"
            assert place.path in lesson.files
    assert outcome == wanted.strip().removeprefix("> ")


@pytest.mark.parametrize("project", PROJECTS)
def test_any_edit_gives_places_that_are_in_the_change(projects, project):
    files, change, policy = projects(project)
    diffs = [body for name, _, body in CASES if name.startswith(project.partition("_")[0])]
    lines = [*re.findall(r"(?m)^[-+ ](.*)", "".join(diffs)), "Object.keys({", "define(", "= 1", "import", "[0] = 1"]
    chance = random.Random(project)
    for _ in range(8):
        edits = []
        for path, text in files.items():
            old, new = tuple(text.splitlines()), text.splitlines()
            for _ in range(chance.randint(1, 3)):
                line, at = chance.choice(lines), chance.randint(0, len(new))
                new[at : at + chance.randint(0, 1)] = [line[: chance.choice([200, chance.randint(0, 30)])]]
            sides = old, tuple(new)
            edits.append(FileChange(path, None, FileStatus.MODIFIED, FileForm.TEXT, "", "", *sides, find_hunks(*sides)))
        lengths = {edit.path: len(edit.new_lines) for edit in edits}
        for lesson in find_applicable_lessons(replace(change, files=tuple(edits)), policy, date(2027, 1, 1)):
            assert all(1 <= place.start <= place.end <= lengths[place.path] for place, _ in lesson.places)
