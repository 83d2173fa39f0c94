"""A job: the mutants of one package, and the probes that tell which of them the tests reach."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from review_loop.core.languages.syntax.mutation import ProbePoint
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import parsed_language_of
from review_loop.spec.mutants.mutant import PATCH_KIND, Mutant, MutationPlan
from review_loop.spec.mutants.operators.probes import probe_points, with_probes
from review_loop.spec.runners.base import Package


class MutationJob:
    def __init__(self, plan: MutationPlan, package: Package, checks: Mapping[str, bytes]) -> None:
        """`checks` are test files to add, and to run in place of the project's own."""
        self.plan, self.package, self.checks = plan, package, checks
        self.paths = [path for path in package.files if path in plan.sources]
        self.mutants = [mutant for mutant in plan.mutants if mutant.path in self.paths]
        self.probe_of: dict[Mutant, int] = {}  # No entry where a statement cannot be inserted, as in a Go table.
        self._trees: dict[str, Tree] = {}
        for path in self.paths:
            if language := parsed_language_of(path):
                with contextlib.suppress(TooComplex):
                    self._trees[path] = Tree(plan.sources[path], language)
        self._numbers: dict[tuple[str, ProbePoint], int] = {}

        def number(path: str, point: ProbePoint) -> int:
            return self._numbers.setdefault((path, point), len(self._numbers))

        for path, tree in self._trees.items():
            mutants = [mutant for mutant in self.mutants if mutant.path == path]
            points = zip(mutants, probe_points(tree, map(self._span, mutants)), strict=True)
            self.probe_of |= {mutant: number(path, point) for mutant, point in points if point}
            # A probe after the last line shows whether the file is loaded at all.
            if tree.language.has_probes and not tree.language.is_compiled:
                number(path, ProbePoint(len(tree.text) + 1))

    def probes_in(self, path: str) -> dict[ProbePoint, int]:
        return {point: number for (file, point), number in self._numbers.items() if file == path}

    def sources_with_probes(self, marks: Path) -> dict[str, str]:
        return {
            path: with_probes(f"{tree.text}\n", tree.language, points, marks.as_posix())
            for path, tree in self._trees.items()
            if (points := self.probes_in(path))
        }

    def parses(self, mutant: Mutant) -> bool:
        tree = self._trees.get(mutant.path)
        if tree is None or mutant.kind != PATCH_KIND:
            return True
        mutated, language = self.plan.mutated_source(mutant), tree.language
        if language.compile_error(tree.text) == "":  # Prefer the compiler: the parser accepts bad indentation.
            return not language.compile_error(mutated)
        try:
            return len(Tree(mutated, language).syntax_errors) <= len(tree.syntax_errors)
        except TooComplex:
            return False

    def _span(self, mutant: Mutant) -> tuple[int, int]:
        old = self.plan.sources[mutant.path][mutant.begin : mutant.stop]
        begin = mutant.stop - len(old.lstrip())
        return begin, begin + len(old.strip())
