"""The parts of a stored lesson that are only known when the repository is built."""

import re
from collections.abc import Mapping
from datetime import date

from review_loop.text import split_lines

LESSONS_FILE = "REVIEW-LESSONS.md"
_PIN = re.compile(r'\{\{pin (\S+) from "(.+?)" to "(.+?)"\}\}')


def fill(text: str, files: Mapping[str, str], commit: str, today: date) -> str:
    """`files` and `commit` are those of the parent, which is what a person writing a lesson has checked out."""
    lessons = len(re.findall(r"^## L-\d", files.get(LESSONS_FILE, ""), re.MULTILINE))
    text = text.replace("{{next id}}", f"L-{lessons + 1:03}").replace("{{next year}}", str(today.year + 1))
    return _PIN.sub(lambda pin: f"{place(files, *pin.groups())} @ {commit[:7]}", text)


def place(files: Mapping[str, str], path: str, first: str, last: str) -> str:
    """`path:A-B`, from the first line that holds `first` to the next that holds `last`."""
    lines = list(enumerate(split_lines(files.get(path, "")), 1))
    start = next((number for number, line in lines if first in line), len(lines) + 1)
    end = next((number for number, line in lines[start - 1 :] if last in line), None)
    if end is None:
        raise ValueError(f'{path} has no lines from "{first}" to "{last}"')
    return f"{path}:{start}-{end}"
