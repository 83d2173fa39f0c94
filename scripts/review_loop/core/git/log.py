"""Questions about history: where a line came from, and where a branch left the protected one."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from review_loop.core.git.repository import Repository

_BLAMED = re.compile(rb"(?ms)^([0-9a-f]{40,64}) (\d+) (\d+)[ \n].*?^filename ([^\n]*)\n\t")


class LogEntry(NamedTuple):
    commit: str
    parents: tuple[str, ...]
    message: str

    @property
    def subject(self) -> str:
        return subject_of(self.message)


class BlamedLine(NamedTuple):
    commit: str
    path: str  # Both as they were in that commit.
    line: int


def subject_of(message: str) -> str:
    return message.strip().partition("\n")[0].strip()


def log(repository: Repository, *choice: str) -> list[LogEntry]:
    records = repository.records("log", "-z", "--encoding=UTF-8", "--format=%H %P%n%B", *choice, "--")
    parts = (record.partition("\n") for record in records)
    return [LogEntry(ids.split()[0], tuple(ids.split()[1:]), message) for ids, _, message in parts]


def since_options(day: date | None) -> list[str]:
    """For `log`. With a bare date, git would start at the present time of that day."""
    return [f"--since={day}T00:00:00Z"] if day else []


def is_ancestor(repository: Repository, commit: str, tip: str) -> bool:
    return not repository.attempt("merge-base", "--is-ancestor", commit, tip).status


def before_merge(repository: Repository, commit: str, tip: str) -> str | None:
    """The branch at `tip`, as it was just before it took in `commit`. It is `tip` if it never did."""
    if not is_ancestor(repository, commit, tip):
        return tip
    later = set(repository.run("rev-list", "--ancestry-path", f"{commit}..{tip}").split())
    merges = [each for each in log(repository, "--first-parent", f"{commit}..{tip}") if each.commit in later]
    if merges and merges[-1].parents[0] != commit:
        return merges[-1].parents[0]
    return next(iter(log(repository, "-1", commit)[0].parents), None)


def blame(repository: Repository, commit: str, path: str, lines: Sequence[int]) -> Iterator[BlamedLine]:
    """It sees through spacing, and through lines that moved within a commit's files."""
    spans = [f"-L{line},{line}" for line in lines]
    options = "--line-porcelain", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file"
    found = repository.attempt("-c", "core.quotePath=true", "blame", *options, *spans, commit, "--", path)
    for origin, line, _, name in _BLAMED.findall(found.stdout):
        yield BlamedLine(origin.decode(), unquote_path(name), int(line))


def unquote_path(name: bytes) -> str:
    """A path as git prints it with `core.quotePath`."""
    return os.fsdecode(name[1:-1].decode("unicode_escape").encode("latin-1") if name.startswith(b'"') else name)
