"""Committing a few files without touching the checkout or the index."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from review_loop.core.errors import Unfinished
from review_loop.core.git.locks import locked
from review_loop.core.git.repository import Repository


def commit_on_new_branch(
    repository: Repository, parent: str, branch: str, files: Mapping[str, str], message: str
) -> None:
    try:
        commit = commit_files(repository, parent, files, message)
        refs = Path(repository.run("rev-parse", "--path-format=absolute", "--git-common-dir")) / "refs"
        with locked(refs):
            with suppress(OSError):  # Only we make this branch, so git's lock on it is from a run that was killed.
                (refs / "heads" / f"{branch}.lock").unlink()
            _git(repository, "update-ref", f"refs/heads/{branch}", commit, "")
    except Unfinished as failure:
        fix = "run it where git may write and knows your name and email, or leave out --commit"
        raise Unfinished(f"the branch {branch} was not made: {failure.fault}", fix) from None


def commit_files(
    repository: Repository, parent: str, files: Mapping[str, str], message: str, by: Sequence[str] = ()
) -> str:
    """Return the new commit. `files` has each path's text. `by` is a name and an email to use in place of git's own."""
    tree = parent
    for path, text in files.items():
        tree = _with_file(
            repository, tree, path, _git(repository, "hash-object", "-w", "--no-filters", "--stdin", stdin=text)
        )
    identity = ["-c", f"user.name={by[0]}", "-c", f"user.email={by[1]}"] if by else []
    return _git(repository, *identity, "commit-tree", tree, "-p", parent, stdin=f"{message}\n")


def _with_file(repository: Repository, tree: str | None, path: str, blob: str) -> str:
    """Return a tree like `tree`, with this blob at `path`."""
    name, _, rest = path.partition("/")
    records = repository.records("ls-tree", "-z", tree) if tree else []
    entries = {entry: fields for fields, _, entry in (record.partition("\t") for record in records)}
    if rest:
        folder = entries[name].split()[2] if " tree " in entries.get(name, "") else None
        entries[name] = f"040000 tree {_with_file(repository, folder, rest, blob)}"
    else:
        entries[name] = f"100644 blob {blob}"
    listing = "".join(f"{fields}\t{entry}\0" for entry, fields in entries.items())
    return _git(repository, "mktree", "-z", "--missing", stdin=listing)


def _git(repository: Repository, *arguments: str, stdin: str = "") -> str:
    result = repository.attempt(*arguments, stdin=stdin.encode(errors="surrogateescape"))
    if result.status:
        raise Unfinished(result.error_message, "run it where git may write")
    return result.text
