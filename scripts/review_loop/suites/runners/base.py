"""What a runner does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.fence.limits import Ended
from review_loop.suites.results import Case, Outcome
from review_loop.suites.toolchains.tools import Site
from review_loop.text import without_colour

REPORT = "report"  # The note that a runner writes its results to.


class Selection(NamedTuple):
    files: Sequence[str] = ()
    ids: Sequence[str] = ()
    stop_at_first: bool = False

    @property
    def is_all(self) -> bool:
        return not (self.files or self.ids)


class Reading(NamedTuple):
    cases: list[Case] | None  # None if the exit code is all there is.
    code: int | None  # Zero also where the runner's only complaint is that it found no test.


class Driver(ABC):
    def __init__(self, site: Site) -> None:
        self.site = site
        self.package = site.package

    @abstractmethod
    def base(self) -> list[str]:
        """The whole suite, as the project would run it."""

    @abstractmethod
    def prepare(self, selection: Selection) -> list[str]:
        """The command line for a run that can be read afterwards."""

    @abstractmethod
    def read(self, ended: Ended, selection: Selection) -> Reading: ...

    def readable(self, output: str) -> str:
        """What was printed, as a person would see it."""
        return without_colour(output)

    def options(self, selection: Selection, takes_a_path: Sequence[str] = ()) -> list[str]:
        """The typed arguments. With a selection, less the paths among them, which would add to it."""
        words = self.package.recipe.arguments
        return [
            word
            for before, word in zip(("", *words), words, strict=False)
            if selection.is_all or before in takes_a_path or not self._is_path(word)
        ]

    def _is_path(self, word: str) -> bool:
        path = word.partition("::")[0].removesuffix("...")
        return bool(word) and not word.startswith("-") and (self.site.folder / path).exists()


def narrowed(cases: list[Case], ended: Ended, selection: Selection) -> Reading:
    """For a runner that selects by name, and so also runs a test of the same name in another file."""
    files, ids = set(selection.files), set(selection.ids)

    def is_wanted(case: Case) -> bool:
        is_whole_file = case.outcome in (Outcome.UNBUILT, Outcome.ERROR)
        return selection.is_all or is_whole_file or case.file in files or case.id in ids or case.file in ids

    stray = [case for case in cases if not is_wanted(case) and case.outcome == Outcome.FAILED]
    if stray and selection.stop_at_first:  # The run may have ended before it got to those that were asked for.
        return Reading([*filter(is_wanted, cases), *stray], ended.code)
    return Reading(list(filter(is_wanted, cases)), 0 if stray else ended.code)
