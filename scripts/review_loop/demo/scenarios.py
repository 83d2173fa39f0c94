"""Finding the stored scenarios and their known answers."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from review_loop.demo.recipes import Recipe, read_recipe
from review_loop.errors import Failure
from review_loop.resources import pack_folder


@dataclass(frozen=True)
class Scenario:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def repo(self) -> Path:
        return self.folder.parent.parent

    def history(self) -> list[Recipe]:
        return [read_recipe(source) for source in sorted((self.repo / "history").glob("*.txt"))]

    def change(self) -> Recipe:
        return read_recipe(self.folder / "change.txt")

    def expected(self) -> dict[str, Any]:
        return dict(yaml.safe_load((self.folder / "expected.yml").read_bytes()))


def all_scenarios() -> list[Scenario]:
    return [Scenario(change.parent) for change in sorted(pack_folder("test-repos").glob("*/scenarios/*/change.txt"))]


def find_scenario(name: str) -> Scenario:
    known = {scenario.name: scenario for scenario in all_scenarios()}
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        fix = f"did you mean {close[0]}?" if close else "see their names with: review-loop demo --list"
        raise Failure(f"there is no scenario named {name!r}.", fix)
    return known[name]
