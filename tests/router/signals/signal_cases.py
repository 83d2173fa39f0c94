"""Changes with known signals, read from `cases/`.

A case is `== title`, then one `> level rule words` for each signal above low, then its files. A file is `@ path`, and
its lines: `-` starts one that only the base has, `+` one that only the change has, and a space one that both have.
A case with no `>` is a near miss, and must give no signal above low. A `> low` line asks for a low signal as well.
"""

import re
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    title: str
    expected: list
    before: dict
    after: dict


def read_cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for text in re.split(r"(?m)^== ", file.read_text(encoding="utf-8"))[1:]:
            heading, *files = re.split(r"(?m)^@ ", text)
            title, *lines = heading.strip().split("\n")
            expected = [(*line.split(" ", 3), "")[1:4] for line in lines]
            yield Case(f"{file.stem}: {title}", expected, _side(files, "-"), _side(files, "+"))


def _side(files, sign):
    side = {}
    for file in files:
        path, *lines = file.rstrip("\n").split("\n")
        assert all(line[:1] in ("", " ", "-", "+") for line in lines), file
        if text := "".join(f"{line[1:]}\n" for line in lines if line[:1] in ("", " ", sign)):
            side[path] = text
    return side


def route_edit(repo, before, after):
    """The route of the work on disk that turns these files into those."""
    repo.commit(before)
    repo.write(dict.fromkeys(before) | after)
    return repo.route()


def signals_of(route, *rules):
    found = [reason for reason in route["reasons"] if reason["source"] == "signal"]
    return [reason for reason in found if not rules or reason["rule"] in rules]
