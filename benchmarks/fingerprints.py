"""Pins as `lessons add` writes them. This calls its code, because a thousand runs of the command take minutes."""

import sys
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from clones import Clone
from pins import Pin
from running import SCRIPTS, installed_packages


def fingerprinted(clone: Clone, pins: Sequence[Pin]) -> list[str]:
    _use_the_launchers_packages()
    from review_loop.core.errors import Failure
    from review_loop.core.git.repository import Repository
    from review_loop.core.git.snapshot import Commit
    from review_loop.core.lessons import lesson
    from review_loop.core.lessons.evidence.pinning import make_pin
    from review_loop.core.lessons.evidence.sources import SourceIndex
    from review_loop.core.lessons.values import write_pins

    repository, written = Repository(clone.path), {}
    for commit, group in groupby(sorted(pins), key=lambda pin: pin.commit):
        sources = SourceIndex(Commit(repository, commit))
        for pin in group:
            try:
                written[pin] = write_pins([make_pin(sources, lesson.Pin(pin.path, pin.start, pin.end))])
            except Failure as refusal:
                print(f"No fingerprint, so it will count as stale: {refusal.fault}")
                written[pin] = str(pin)
    return [written[pin] for pin in pins]


@cache
def _use_the_launchers_packages() -> None:
    sys.path[1:1] = [str(SCRIPTS), installed_packages()]
