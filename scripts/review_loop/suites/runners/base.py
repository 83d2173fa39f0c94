"""What a runner does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.fence.limits import Ended
from review_loop.suites.results import Case
from review_loop.suites.toolchains.tools import Site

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
