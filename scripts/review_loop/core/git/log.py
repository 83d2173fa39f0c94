"""Asking git about history. This is the one reader of `git log`."""

import os
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from review_loop.core.git.repository import Repository
from review_loop.core.regexes import lazy_regex

_BLAMED = lazy_regex(r"(?ms)^([0-9a-f]{40,64}) (\d+) \d+[ \n].*?^filename ([^\n]*)\n\t")


class GitIdentity(NamedTuple):
    name: str
    email: str


class LogEntry(NamedTuple):
    commit: str
    parents: tuple[str, ...]
    time: int  # When it was committed, in seconds since 1970. It is 0 if the commit has no usable date.
    author: GitIdentity
    committer: GitIdentity
    message: str
    paths: tuple[str, ...]  # Empty unless the log was read `with_paths`.

    @property
    def subject(self) -> str:
        return subject_of(self.message)


class BlamedLine(NamedTuple):
    commit: str
    path: str  # The path and the line number are those in that commit.
    line: int


def subject_of(message: str) -> str:
    return message.strip().partition("\n")[0].strip()


def log(
    repository: Repository, *arguments: str, with_paths: bool = False, mailmap_from: str = "", stdin: bytes = b""
) -> list[LogEntry]:
    """Run `git log` with these options and revisions.

    `with_paths` lists the files of each commit but a merge; a renamed file has both its names. `mailmap_from` is a
    commit whose `.mailmap` corrects names and emails.
    """
    settings = ["-c", f"mailmap.blob={mailmap_from}:.mailmap"] if mailmap_from else []
    people = "%aN%n%aE%n%cN%n%cE" if mailmap_from else "%an%n%ae%n%cn%n%ce"
    options = ["-z", "--no-mailmap", "--encoding=UTF-8", f"--format=%x00%H %P%n%ct%n{people}%n%B"]
    if with_paths:
        options += ["--name-only", "--no-renames"]
    result = repository.attempt(*settings, "log", *options, *arguments, "--", stdin=stdin)
    repository.require_success("log", result)
    # NUL ends each commit's text and each path. Neither is ever empty, so only a new commit follows two in a row.
    return [_parse_entry(record) for record in result.stdout.strip(b"\0").split(b"\0\0") if record]


def log_of_commits(repository: Repository, commits: Sequence[str]) -> Iterator[LogEntry]:
    """Yield these commits in the order given, with only a few thousand messages in memory at once."""
    for start in range(0, len(commits), 5000):
        names = "".join(f"{commit}\n" for commit in commits[start : start + 5000])
        yield from log(repository, "--stdin", "--no-walk=unsorted", stdin=names.encode())


def _parse_entry(record: bytes) -> LogEntry:
    text, _, paths = record.lstrip(b"\0").partition(b"\0\n")
    ids, time, author, author_email, committer, committer_email, message = text.decode(errors="replace").split("\n", 6)
    commit, *parents = ids.split()
    return LogEntry(
        commit=commit,
        parents=tuple(parents),
        time=int(time) if time.isdigit() and len(time) < 12 else 0,
        author=GitIdentity(author, author_email),
        committer=GitIdentity(committer, committer_email),
        message=message,
        paths=tuple(map(os.fsdecode, paths.split(b"\0"))) if paths else (),
    )


def since_options(day: date | None) -> list[str]:
    """Return the options that start a log on this day. Given a bare date, git would start at the present hour."""
    return [f"--since={day}T00:00:00Z"] if day else []


def is_ancestor(repository: Repository, commit: str, tip: str) -> bool:
    return not repository.attempt("merge-base", "--is-ancestor", commit, tip).status


def before_merge(repository: Repository, commit: str, tip: str) -> str | None:
    """Return where the branch at `tip` stood just before it took in `commit`, or `tip` if it never did."""
    if not is_ancestor(repository, commit, tip):
        return tip
    later = set(repository.run("rev-list", "--ancestry-path", f"{commit}..{tip}").split())
    merges = [entry for entry in log(repository, "--first-parent", f"{commit}..{tip}") if entry.commit in later]
    if merges and merges[-1].parents[0] != commit:
        return merges[-1].parents[0]
    return next(iter(log(repository, "-1", commit)[0].parents), None)


def blame(repository: Repository, commit: str, path: str, lines: Sequence[int]) -> Iterator[BlamedLine]:
    """Yield the origin of each line, ignoring changes of spacing and moves among one commit's files."""
    ranges = [f"-L{line},{line}" for line in lines]
    options = "--line-porcelain", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file"
    result = repository.attempt("-c", "core.quotePath=true", "blame", *options, *ranges, commit, "--", path)
    for origin, line, name in _BLAMED.findall(result.stdout.decode("latin-1")):
        yield BlamedLine(origin, unquote_path(name.encode("latin-1")), int(line))


def unquote_path(name: bytes) -> str:
    """Decode a path that git printed with `core.quotePath`."""
    return os.fsdecode(name[1:-1].decode("unicode_escape").encode("latin-1") if name.startswith(b'"') else name)
