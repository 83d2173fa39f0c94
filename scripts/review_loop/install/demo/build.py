"""From a stored scenario to a git repository that holds the change and nothing about its answer."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from pathlib import Path
from shutil import rmtree

from review_loop.core.errors import Failure
from review_loop.core.git.scratch import new_repository
from review_loop.install.demo.recipes import LESSONS_FILE, CommitRecipe, fill_placeholders
from review_loop.install.demo.scenarios import Scenario

PROTECTED_BRANCH = "main"
CHANGE_BRANCH = "work"


def build_repository(scenario: Scenario, folder: Path, *, with_lessons: bool, today: date) -> None:
    history = [recipe for recipe in scenario.history() if with_lessons or not _teaches(recipe)]
    commits = [*((PROTECTED_BRANCH, recipe) for recipe in history), (CHANGE_BRANCH, scenario.change())]
    files: dict[str, str] = {}
    parent = ""
    with _empty_folder(folder), new_repository(folder, CHANGE_BRANCH) as importer:
        for branch, recipe in commits:
            touched = recipe.apply(files, partial(fill_placeholders, files=files, commit=parent, today=today))
            parent = importer.commit(branch, recipe.author, recipe.when, recipe.message, touched)
            files = {path: text for path, text in (files | touched).items() if text is not None}


def _teaches(recipe: CommitRecipe) -> bool:
    # The whole commit is left out, because its message would tell of the lessons too.
    return any(step.path == LESSONS_FILE for step in recipe.steps)


@contextmanager
def _empty_folder(folder: Path) -> Iterator[None]:
    """Refuse a folder that holds anything. Take a half-built repository away, so that the build can be run again."""
    fix = "name a new or empty folder that you can write to"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise Failure(f"{folder} is not empty, so nothing was built.", fix)
    except OSError as error:
        raise Failure(f"cannot build in {folder}: {error.strerror}.", fix) from None
    try:
        yield
    except BaseException:
        with suppress(OSError):
            rmtree(folder / ".git")
        raise
