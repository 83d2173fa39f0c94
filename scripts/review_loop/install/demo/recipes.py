"""One commit of a test repo, stored as text. test-repos/README.md describes the form.

The parts of a stored lesson that are only known when the repository is built.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.text import decode, split_lines

_HEADER = re.compile(r"Author: (.+ <.+>)\nDate: (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d)\n\n(.+(?:\n.*)*)")
_SECTION = re.compile(r"^=== (\w+) (.+)\n", re.MULTILINE)


class FileStep(NamedTuple):
    action: str
    path: str
    text: str


@dataclass(frozen=True)
class CommitRecipe:
    source: Path
    author: str
    when: datetime
    message: str
    steps: tuple[FileStep, ...]

    def apply(self, files: Mapping[str, str], fill: Callable[[str], str]) -> dict[str, str | None]:
        """What becomes of each file that this commit touches; None if it is deleted. `fill` fills in placeholders."""
        touched: dict[str, str | None] = {}
        for action, path, text in self.steps:
            try:
                touched[path] = _take_step(action, touched.get(path, files.get(path)), fill(text))
            except ValueError as error:
                raise _broken(self.source, f"cannot {action} {path}: {error}") from None
        return touched


def read_recipe(source: Path) -> CommitRecipe:
    top, steps = _read(source)
    header = _HEADER.fullmatch(top.strip())
    if not header or not steps:
        raise _broken(source, "it needs an author, a date, a message and at least one file")
    return CommitRecipe(source, header[1], datetime.fromisoformat(header[2]), header[3] + "\n", steps)


def read_steps(source: Path) -> tuple[FileStep, ...]:
    return _read(source)[1]


def _read(source: Path) -> tuple[str, tuple[FileStep, ...]]:
    text = "".join(f"{line}\n" for line in split_lines(decode(source.read_bytes(), str(source))))
    top, *parts = _SECTION.split(text)
    bodies = (body.rstrip("\n") + "\n" if body.strip() else "" for body in parts[2::3])
    return top, tuple(map(FileStep, parts[0::3], parts[1::3], bodies))


def _take_step(action: str, before: str | None, text: str) -> str | None:
    match action, before:
        case "write", _:
            return text
        case "append", _:
            return before + text if before else text.lstrip("\n")
        case "edit", str(content):
            return _edit(content, split_lines(text))
        case "delete", str():
            return None
        case "edit" | "delete", None:
            raise ValueError("there is no such file")
    raise ValueError("the actions are write, append, edit and delete")


def _edit(content: str, lines: list[str]) -> str:
    if any(line[:1] not in ("", " ", "+", "-") for line in lines):
        raise ValueError("each line must start with a space, + or -")
    old, new = ("\n" + "".join(f"{line[1:]}\n" for line in lines if not line.startswith(sign)) for sign in "+-")
    content = "\n" + content  # So that only whole lines match.
    if content.count(old) != 1:
        raise ValueError(f"the lines to replace are there {content.count(old)} times, not once")
    return content.replace(old, new)[1:]


def _broken(source: Path, fault: str) -> Failure:
    return Failure(f"{source}: {fault}.", "correct that file; test-repos/README.md describes its form")


LESSONS_FILE = "REVIEW-LESSONS.md"
_PIN = re.compile(r'\{\{pin (\S+) from "(.+?)" to "(.+?)"\}\}')


def fill_placeholders(text: str, files: Mapping[str, str], commit: str, today: date) -> str:
    """`files` and `commit` are those of the parent, which is what a person writing a lesson has checked out."""
    lessons = len(re.findall(r"^## L-\d", files.get(LESSONS_FILE, ""), re.MULTILINE))
    text = text.replace("{{next id}}", f"L-{lessons + 1:03}").replace("{{next year}}", str(today.year + 1))
    return _PIN.sub(lambda pin: f"{find_lines(files, *pin.groups())} @ {commit[:7]}", text)


def find_lines(files: Mapping[str, str], path: str, first: str, last: str) -> str:
    """`path:A-B`, from the first line that holds `first` to the next that holds `last`."""
    lines = list(enumerate(split_lines(files.get(path, "")), 1))
    start = next((number for number, line in lines if first in line), len(lines) + 1)
    end = next((number for number, line in lines[start - 1 :] if last in line), None)
    if end is None:
        raise ValueError(f'{path} has no lines from "{first}" to "{last}"')
    return f"{path}:{start}-{end}"
