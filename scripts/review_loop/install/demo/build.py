"""Builds a scenario into a git repository with no trace of its answers, unaffected by the user's git settings."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cache
from io import BytesIO
from pathlib import Path
from shutil import rmtree

from review_loop.core.errors import Failure
from review_loop.core.git.process import isolated_environment, run_isolated_git
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.install.demo.scenarios import CommitRecipe, Scenario

PROTECTED_BRANCH = "main"
CHANGE_BRANCH = "work"


def build_repository(scenario: Scenario, folder: Path, *, with_lessons: bool, today: date) -> None:
    """Build the scenario in `folder`. Not thread-safe: it replaces `os.environ` while it runs."""
    # Without lessons, drop every commit that touches them, because its message would mention them too.
    history = [recipe for recipe in scenario.history() if with_lessons or LESSONS_FILE not in recipe.paths]
    recipes, fix = [*history, scenario.change()], "name a new or empty folder that you can write to"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise Failure(f"{folder} is not empty, so nothing was built.", fix)
    except OSError as error:
        raise Failure(f"cannot build in {folder}: {error.strerror}.", fix) from None
    try:
        # `Repo.init` would expand `$NAME` in the folder's name.
        run_isolated_git(folder, "init", "--template=", "--object-format=sha1", f"--initial-branch={CHANGE_BRANCH}")
        with git_settings_hidden():
            _write_commits(folder, recipes, today)
        run_isolated_git(folder, "read-tree", "--reset", "-u", "HEAD")
    except BaseException:
        rmtree(folder / ".git", ignore_errors=True)  # So that the build can be run again.
        raise


@contextmanager
def git_settings_hidden() -> Iterator[None]:
    """Hide the user's git settings from the whole process.

    GitPython's own `update_environment` comes too late: its import runs git, which fails on a broken global config, and
    `Repo()` follows GIT_OBJECT_DIRECTORY and GIT_COMMON_DIR into the user's repository.
    """
    saved, isolated = dict(os.environ), isolated_environment()
    try:
        os.environ.clear()
        os.environ.update(isolated)
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)


def _write_commits(folder: Path, recipes: Sequence[CommitRecipe], today: date) -> None:
    # GitPython is imported here because importing it is slow and runs git.
    from git import Actor, BaseIndexEntry, Blob, Commit, IndexEntry, IndexFile, Repo
    from gitdb import IStream, LooseObjectDB  # type: ignore[import-untyped]

    with Repo(folder.resolve(), odbt=LooseObjectDB, expand_vars=False) as repo:
        # GitPython would read /etc/gitconfig in spite of GIT_CONFIG_NOSYSTEM.
        repo.config_level = ("repository",)  # type: ignore[assignment]
        store_blob = cache(lambda data: repo.odb.store(IStream(Blob.type, len(data), BytesIO(data))).binsha)
        files: dict[str, str] = {}
        parents: list[Commit] = []
        for recipe in recipes:
            files, index = recipe.apply(files, parents[0].hexsha if parents else "", today), IndexFile(repo)
            for path, text in files.items():
                entry = BaseIndexEntry((Blob.file_mode, store_blob(text.encode()), 0, path))
                index.entries[path, entry.stage] = IndexEntry.from_base(entry)
            author, when = Actor(recipe.name, recipe.email), recipe.when
            commit = Commit.create_from_tree(
                repo, index.write_tree(), recipe.message, parents,
                author=author, author_date=when, committer=author, commit_date=when,
            )  # fmt: skip
            repo.create_head(CHANGE_BRANCH if recipe is recipes[-1] else PROTECTED_BRANCH, commit, force=True)
            parents = [commit]
