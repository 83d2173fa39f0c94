"""Reads the scenarios in `test-repos/` (see its README): each is a history, one change and the known answers."""

import difflib
import re
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml

from review_loop.core.errors import Failure
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.resources import pack_folder
from review_loop.core.text import decode, split_lines

T = TypeVar("T")
_HEADER = re.compile(
    r"Author: (?P<name>.+) <(?P<email>.+)>\nDate: (?P<date>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d)\n\n"
    r"(?P<message>.+(?:\n.*)*)"
)
_SECTION = re.compile(r"^=== (\w+) (.+)\n", re.MULTILINE)
_PIN_PLACEHOLDER = re.compile(r'\{\{pin (\S+) from "(.+?)" to "(.+?)"\}\}')


class FileStep(NamedTuple):
    action: str
    path: str
    text: str


class CommitRecipe(NamedTuple):  # One commit, as it is stored in a text file.
    source: Path
    name: str
    email: str
    when: datetime
    message: str
    steps: tuple[FileStep, ...]

    @property
    def paths(self) -> set[str]:
        return {step.path for step in self.steps}

    def apply(self, parent_files: Mapping[str, str], parent_commit: str, today: date) -> dict[str, str]:
        files = dict(parent_files)
        for step in self.steps:
            try:
                _apply_step(step, _fill_placeholders(step.text, parent_files, parent_commit, today), files)
            except ValueError as error:
                raise _invalid(self.source, f"cannot {step.action} {step.path}: {error}") from None
        return files


class Scenario(NamedTuple):
    folder: Path
    is_twin: bool = False  # A twin is the same change without its planted bug.

    @property
    def name(self) -> str:
        return f"{self.folder.name}-clean" if self.is_twin else self.folder.name

    @property
    def repo(self) -> Path:
        return self.folder.parent.parent

    def history(self) -> list[CommitRecipe]:
        return [_read_recipe(source) for source in sorted(self.repo.glob("history/*.txt"))]

    def change(self) -> CommitRecipe:
        recipe = _read_recipe(self.folder / "change.txt")
        _, twin_steps = _read_header_and_steps(self.folder / "twin.txt") if self.is_twin else ("", ())
        return recipe._replace(steps=recipe.steps + twin_steps)

    def stored_text(self) -> str:
        """Return every line and commit message that a built repository can hold."""
        files = [*sorted(self.repo.glob("history/*.txt")), *sorted(self.folder.glob("*.txt"))]
        return "\n".join(file.read_text(encoding="utf-8") for file in files)

    def expected(self) -> dict[str, Any]:
        answers = dict(yaml.load((self.folder / "expected.yml").read_bytes(), yaml.CSafeLoader))
        twin = answers.pop("twin", None)
        if not self.is_twin:
            return answers
        trials = [trial | {"answers": {"sound": True}} for trial in answers.get("trial", [])]
        return answers | {"about": f"The twin of {self.folder.name}, without the fault.", "spec": twin, "trial": trials}


def all_scenarios() -> list[Scenario]:
    folders = [change.parent for change in sorted(pack_folder("test-repos").glob("*/scenarios/*/change.txt"))]
    with_twins = (Scenario(folder, is_twin) for folder in folders for is_twin in (False, True))
    return [scenario for scenario in with_twins if not scenario.is_twin or (scenario.folder / "twin.txt").exists()]


def find_scenario(name: str) -> Scenario:
    return look_up(name, {scenario.name: scenario for scenario in all_scenarios()}, "scenario", "demo --list")


def look_up(name: str, known: Mapping[str, T], noun: str, list_command: str) -> T:
    if name in known:
        return known[name]
    close = difflib.get_close_matches(name, known, 1)
    fix = f"did you mean {close[0]}?" if close else f"see their names with: review-loop {list_command}"
    raise Failure(f"there is no {noun} named {name!r}.", fix)


def _read_recipe(source: Path) -> CommitRecipe:
    top, steps = _read_header_and_steps(source)
    header = _HEADER.fullmatch(top.strip())
    if not header or not steps:
        raise _invalid(source, "it needs an author, a date, a message and at least one file")
    when, message = datetime.fromisoformat(header["date"]), header["message"] + "\n"
    return CommitRecipe(source, name=header["name"], email=header["email"], when=when, message=message, steps=steps)


def find_lines(path: str, text: str, first: str, last: str) -> str:
    """Return `path:A-B`, from the first line of `text` that contains `first` to the next that contains `last`."""
    lines = list(enumerate(split_lines(text), 1))
    start = next((number for number, line in lines if first in line), len(lines) + 1)
    end = next((number for number, line in lines[start - 1 :] if last in line), None)
    if end is None:
        raise ValueError(f'{path} has no lines from "{first}" to "{last}"')
    return f"{path}:{start}-{end}"


def _read_header_and_steps(source: Path) -> tuple[str, tuple[FileStep, ...]]:
    text = "".join(f"{line}\n" for line in split_lines(decode(source.read_bytes(), str(source))))
    top, *parts = _SECTION.split(text)
    bodies = (body.rstrip("\n") + "\n" if body.strip() else "" for body in parts[2::3])
    return top, tuple(map(FileStep, parts[0::3], parts[1::3], bodies))


def _fill_placeholders(text: str, files: Mapping[str, str], commit: str, today: date) -> str:
    """Fill in `{{...}}` from the parent commit, which is what a lesson's author would have checked out."""
    lessons = len(re.findall(r"^## L-\d", files.get(LESSONS_FILE, ""), re.MULTILINE))
    text = text.replace("{{next id}}", f"L-{lessons + 1:03}").replace("{{next year}}", str(today.year + 1))
    return _PIN_PLACEHOLDER.sub(lambda m: f"{find_lines(m[1], files.get(m[1], ''), m[2], m[3])} @ {commit[:7]}", text)


def _apply_step(step: FileStep, text: str, files: dict[str, str]) -> None:
    match step.action, files.get(step.path):
        case "write", _:
            files[step.path] = text
        case "append", old:
            files[step.path] = old + text if old else text.lstrip("\n")
        case "edit", str(old):
            files[step.path] = _apply_hunk(old, split_lines(text))
        case "delete", str():
            del files[step.path]
        case "edit" | "delete", None:
            raise ValueError("there is no such file")
        case _:
            raise ValueError("the actions are write, append, edit and delete")


def _apply_hunk(content: str, lines: list[str]) -> str:
    if any(line[:1] not in ("", " ", "+", "-") for line in lines):
        raise ValueError("each line must start with a space, + or -")
    old, new = ("\n" + "".join(f"{line[1:]}\n" for line in lines if not line.startswith(sign)) for sign in "+-")
    content = "\n" + content  # So that only whole lines match.
    if content.count(old) != 1:
        raise ValueError(f"the lines to replace are there {content.count(old)} times, not once")
    return content.replace(old, new)[1:]


def _invalid(source: Path, error: str) -> Failure:
    return Failure(f"{source}: {error}.", "correct that file; test-repos/README.md describes its format")
