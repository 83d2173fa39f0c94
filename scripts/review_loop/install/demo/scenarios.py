"""The scenarios in `test-repos/`: a repo's history, one change on top of it, and the known answers."""

import difflib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.install.demo.recipes import CommitRecipe, read_recipe, read_sections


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
        return [read_recipe(source) for source in sorted(self.repo.glob("history/*.txt"))]

    def change(self) -> CommitRecipe:
        recipe = read_recipe(self.folder / "change.txt")
        _, twin_steps = read_sections(self.folder / "twin.txt") if self.is_twin else ("", ())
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
    return [each for each in with_twins if not each.is_twin or (each.folder / "twin.txt").exists()]


def find_scenario(name: str) -> Scenario:
    known = {scenario.name: scenario for scenario in all_scenarios()}
    require_known(name, known, "scenario", "review-loop demo --list")
    return known[name]


def require_known(name: str, known: Collection[str], noun: str, list_command: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        fix = f"did you mean {close[0]}?" if close else f"see their names with: {list_command}"
        raise Failure(f"there is no {noun} named {name!r}.", fix)
