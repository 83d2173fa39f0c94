"""Finding the stored scenarios and their known answers."""

import difflib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.install.demo.recipes import CommitRecipe, read_recipe, read_steps

SPEC_FILE = "SPEC.md"


@dataclass(frozen=True)
class Scenario:
    folder: Path
    is_twin: bool = False  # The same change, with its planted bug taken out.

    @property
    def name(self) -> str:
        return self.folder.name + "-clean" * self.is_twin

    @property
    def repo(self) -> Path:
        return self.folder.parent.parent

    def history(self) -> list[CommitRecipe]:
        return [read_recipe(source) for source in sorted((self.repo / "history").glob("*.txt"))]

    def change(self) -> CommitRecipe:
        recipe = read_recipe(self.folder / "change.txt")
        return replace(recipe, steps=recipe.steps + read_steps(self.folder / "twin.txt")) if self.is_twin else recipe

    def stored_text(self) -> str:
        """Every line and message that a built repo can hold."""
        files = [*sorted((self.repo / "history").glob("*.txt")), *sorted(self.folder.glob("*.txt"))]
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
    both = (Scenario(folder, is_twin) for folder in folders for is_twin in (False, True))
    return [each for each in both if not each.is_twin or (each.folder / "twin.txt").exists()]


def find_scenario(name: str) -> Scenario:
    known = {scenario.name: scenario for scenario in all_scenarios()}
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        fix = f"did you mean {close[0]}?" if close else "see their names with: review-loop demo --list"
        raise Failure(f"there is no scenario named {name!r}.", fix)
    return known[name]
