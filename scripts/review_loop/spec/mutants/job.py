"""One package's share of a plan, and the probes that tell which of its plants the tests reach."""

import contextlib
import math
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from review_loop.core.languages.syntax.mutation import COMPILED
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import Language, language_of
from review_loop.spec.mutants.mutant import PATCH_KIND, Mutant, MutationPlan
from review_loop.spec.mutants.operators.probes import ProbePoint, probe_points, with_probes
from review_loop.spec.runners.packages import Package


class ChosenTests(NamedTuple):
    """Which tests to run. With no files, the project's own."""

    files: Mapping[str, bytes]
    ids: Sequence[str] = ()


class MutationJob:
    def __init__(self, plan: MutationPlan, package: Package, tests: ChosenTests) -> None:
        self.plan, self.package, self.tests = plan, package, tests
        self.paths = [path for path in package.files if path in plan.sources]
        self.plants = [plant for plant in plan.plants if plant.path in self.paths]
        self.probe_of: dict[Mutant, int] = {}  # A plant has none where no statement can go, as in a Go table.
        self._points: dict[str, dict[ProbePoint, int]] = defaultdict(dict)
        numbers: dict[tuple[str, ProbePoint], int] = {}

        def number(path: str, point: ProbePoint) -> int:
            return self._points[path].setdefault(point, numbers.setdefault((path, point), len(numbers)))

        for path, tree in self._trees.items():
            plants = [plant for plant in self.plants if plant.path == path]
            points = zip(plants, probe_points(tree, map(self._span, plants)), strict=True)
            self.probe_of |= {plant: number(path, point) for plant, point in points if point}
            if tree.language not in COMPILED:  # One after the last line shows that the file is loaded at all.
                number(path, ProbePoint(len(tree.text) + 1))

    def probes_in(self, path: str) -> set[int]:
        return set(self._points.get(path, {}).values())

    def probed(self, marks: Path) -> dict[str, str]:
        """The files with their probes, which leave their marks in this folder."""
        return {
            path: with_probes(f"{self._trees[path].text}\n", self._trees[path].language, points, marks.as_posix())
            for path, points in self._points.items()
        }

    def parses(self, plant: Mutant) -> bool:
        """Our own plants always do."""
        tree = self._trees.get(plant.path) if plant.kind == PATCH_KIND else None
        planted = self.plan.planted(plant) if tree else ""
        if tree and tree.language is Language.PYTHON and _compiles(tree.text):  # The tree forgives bad indentation.
            return _compiles(planted)
        return tree is None or _faults(planted, tree.language) <= len(tree.faults)

    @cached_property
    def _trees(self) -> dict[str, Tree]:
        trees = {}
        for path in self.paths:
            if (language := language_of(path)) and language is not Language.SQL:
                with contextlib.suppress(TooComplex):
                    trees[path] = Tree(self.plan.sources[path], language)
        return trees

    def _span(self, plant: Mutant) -> tuple[int, int]:
        old = self.plan.sources[plant.path][plant.begin : plant.stop]
        begin = plant.stop - len(old.lstrip())
        return begin, begin + len(old.strip())


def _faults(source: str, language: Language) -> float:
    try:
        return len(Tree(source, language).faults)
    except TooComplex:
        return math.inf


def _compiles(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source.encode(), "plant", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
