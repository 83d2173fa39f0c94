"""A lesson's lines as they may be shown. They are cut from the masked file, since half a key does not look like one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from review_loop.git.snapshot import Commit, Snapshot, Unreadable
from review_loop.lessons.evidence import Evidence
from review_loop.lessons.health import Checked
from review_loop.lessons.model import State
from review_loop.lessons.origins import Origins
from review_loop.lessons.sources import LARGEST_SOURCE
from review_loop.masking import mask_lines
from review_loop.syntax.tokens import Source


def with_masked_lines(checked: Checked, now: Snapshot, history: str | None, *, only_stale: bool = False) -> Checked:
    """`history` is the commit whose lessons file the pins come from. Most reports show no active lesson's lines."""

    def masked(each: Evidence) -> Evidence:
        if only_stale and each.state.is_fresh and checked.state is State.ACTIVE:
            return each
        versions = _when_pinned(checked.lesson.id, each, now, history)
        return each._replace(
            then=_masked(each.then, each.pin.path, versions), now=_masked(each.now, each.path, iter([now]))
        )

    return checked._replace(evidence=tuple(map(masked, checked.evidence)))


def _when_pinned(identity: str, evidence: Evidence, now: Snapshot, history: str | None) -> Iterator[Snapshot]:
    repository, pin = now.repository, evidence.pin
    if pin.commit and (found := repository.info(f"{pin.commit}^{{commit}}")):
        yield Commit(repository, found.oid)
    with suppress(Unreadable):
        if origin := Origins(repository, history).commit_of(identity, pin):
            yield Commit(repository, origin)


def _masked(lines: Sequence[str], path: str, versions: Iterator[Snapshot]) -> tuple[str, ...]:
    """Nothing, if no version of the file has these lines."""
    for version in versions if lines else ():
        with suppress(Unreadable):
            whole = [x.decode(errors="replace") for x in Source(path, version.read(path, LARGEST_SOURCE) or b"").lines]
            for at in (at for at, line in enumerate(whole) if line == lines[0]):
                if whole[at : at + len(lines)] == list(lines):
                    return tuple(mask_lines(whole, path)[at : at + len(lines)])
    return ()
