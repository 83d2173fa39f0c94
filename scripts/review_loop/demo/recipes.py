"""One commit of a test repo, stored as text. test-repos/README.md describes the form."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from review_loop.errors import Failure
from review_loop.text import decode, split_lines

_HEADER = re.compile(r"Author: (.+ <.+>)\nDate: (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d)\n\n(.+(?:\n.*)*)")
_SECTION = re.compile(r"^=== (\w+) (.+)\n", re.MULTILINE)


class Step(NamedTuple):
    action: str
    path: str
    text: str


@dataclass(frozen=True)
class Recipe:
    source: Path
    author: str
    when: datetime
    message: str
    steps: tuple[Step, ...]

    def apply(self, files: Mapping[str, str], fill: Callable[[str], str]) -> dict[str, str | None]:
        """What becomes of each file that this commit touches; None if it is deleted. `fill` fills in placeholders."""
        touched: dict[str, str | None] = {}
        for action, path, text in self.steps:
            try:
                touched[path] = _take_step(action, touched.get(path, files.get(path)), fill(text))
            except ValueError as error:
                raise _broken(self.source, f"cannot {action} {path}: {error}") from None
        return touched


def read_recipe(source: Path) -> Recipe:
    top, steps = _read(source)
    header = _HEADER.fullmatch(top.strip())
    if not header or not steps:
        raise _broken(source, "it needs an author, a date, a message and at least one file")
    return Recipe(source, header[1], datetime.fromisoformat(header[2]), header[3] + "\n", steps)


def read_steps(source: Path) -> tuple[Step, ...]:
    return _read(source)[1]


def _read(source: Path) -> tuple[str, tuple[Step, ...]]:
    text = "".join(f"{line}\n" for line in split_lines(decode(source.read_bytes(), str(source))))
    top, *parts = _SECTION.split(text)
    bodies = (body.rstrip("\n") + "\n" if body.strip() else "" for body in parts[2::3])
    return top, tuple(map(Step, parts[0::3], parts[1::3], bodies))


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
