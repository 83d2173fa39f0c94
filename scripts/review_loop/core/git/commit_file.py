"""Committing one file at the top of the repository, without touching the checkout or the index."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from review_loop.core.errors import Unfinished
from review_loop.core.git.locks import locked
from review_loop.core.git.repository import Repository


def commit_on_new_branch(repository: Repository, parent: str, branch: str, name: str, text: str, message: str) -> None:
    try:
        commit = commit_file(repository, parent, name, text, message)
        refs = Path(repository.run("rev-parse", "--path-format=absolute", "--git-common-dir")) / "refs"
        with locked(refs):
            with suppress(OSError):  # Only we make this branch, so git's lock on it is from a run that was killed.
                (refs / "heads" / f"{branch}.lock").unlink()
            _git(repository, "update-ref", f"refs/heads/{branch}", commit, "")
    except Unfinished as failure:
        fix = "run it where git may write and knows your name and email, or leave out --commit"
        raise Unfinished(f"the branch {branch} was not made: {failure.fault}", fix) from None


def commit_file(repository: Repository, parent: str, name: str, text: str, message: str, by: Sequence[str] = ()) -> str:
    """Return the new commit. `by` is a name and an email to use in place of git's own."""
    blob = _git(repository, "hash-object", "-w", "--no-filters", "--stdin", stdin=text)
    kept = [entry for entry in repository.records("ls-tree", "-z", parent) if entry.partition("\t")[2] != name]
    entries = "".join(f"{entry}\0" for entry in (*kept, f"100644 blob {blob}\t{name}"))
    tree = _git(repository, "mktree", "-z", "--missing", stdin=entries)
    identity = ["-c", f"user.name={by[0]}", "-c", f"user.email={by[1]}"] if by else []
    return _git(repository, *identity, "commit-tree", tree, "-p", parent, stdin=f"{message}\n")


def _git(repository: Repository, *arguments: str, stdin: str = "") -> str:
    result = repository.attempt(*arguments, stdin=stdin.encode(errors="surrogateescape"))
    if result.status:
        raise Unfinished(result.error_message, "run it where git may write")
    return result.text
